// The term's page as it opens from disk.
import assert from "node:assert/strict";
import { after, afterEach, beforeEach, test } from "node:test";

import { Course, RIGHT, launch, openTab } from "./class.js";

const HOSTILE = "<img src=x onerror=alert(1)> & #1";
const WEAK = "read n; echo 2";
const NAMES = ["hw1", "hw 2", "hw3"];
const course = new Course(2, {});
const assignments = NAMES.map((name, index) => `[assignments."${name}"]\nsubmissions = "${name}"\nlate = { due = "2026-09-1${index}" }\n`);
const term = "[term]\nlate_days = { budget = 1 }\n[defaults]\ncases = 'cases/double'\narrivals = 'times.csv'\nlate = { zone = 'UTC', per_day = 10 }\n";
course.write("grader.toml", course.read("grader.toml").replace("[assignments.double]\n", term + assignments.join("")));
const programs = { s1: [RIGHT, RIGHT, RIGHT], s2: [RIGHT, WEAK, WEAK], s10: [null, RIGHT, RIGHT], núñez: [RIGHT, RIGHT, RIGHT], [HOSTILE]: [RIGHT, RIGHT, WEAK] };
course.write("times.csv", `student,time\n${Object.keys(programs).map((id) => `${id},2026-09-${id === "núñez" ? 12 : 10} 12:00\n`).join("")}`);
for (const [index, name] of NAMES.entries()) {
  for (const [id, own] of Object.entries(programs)) if (own[index]) course.write(`${name}/${id}.sh`, own[index]);
  course.run("grade", name);
}
course.run("term");
const browser = await launch();
const { page, problems, texts, sees, visit } = await openTab(browser);

const LISTED = "tbody tr:not([hidden]) .id";
/** @param {number} column */
const sortBy = (column) => page.click(`thead th:nth-child(${column}) button`);

beforeEach(() => visit(course.url("results/term/index.html")));
afterEach(() => assert.deepEqual(problems.splice(0), []));
after(async () => {
  await browser.close();
  course.remove();
});

test("shows students by assignments, with what lateness did", async () => {
  await sees(LISTED, [HOSTILE, "núñez", "s1", "s2", "s10"]);
  assert.deepEqual(await texts("thead button"), ["Student", "Standing", ...NAMES, "Total", "Late days left"]);
  assert.deepEqual(await texts("tbody tr:nth-child(2) td"), ["", "90 2 days late, 1\u00a0free", "90 1 day late", "100", "280", "0"]);
  assert.deepEqual(await texts("tbody tr:nth-child(5) td"), ["1 missing", "missing", "100", "100", "200", "1"]);
});

test("narrows to those who are missing work, falling behind or out of days", async () => {
  assert.deepEqual(await texts(".views strong"), ["5", "1", "1", "1"]);
  for (const [view, id] of [["lacking", "s10"], ["behind", "s2"], ["spent", "núñez"]]) {
    await page.click(`.views [value=${view}]`);
    await sees(LISTED, [id]);
  }
  await page.type("input", "NUNEZ");
  await sees(LISTED, ["núñez"]);
  await page.type("input", "x");
  await sees("#nobody:not([hidden])", ["No student fits."]);
});

test("sorts by any column, both ways", async () => {
  await sortBy(6);
  await sees(LISTED, ["s2", "s10", HOSTILE, "núñez", "s1"]);
  await sortBy(6);
  await sees(LISTED, ["s1", "núñez", HOSTILE, "s2", "s10"]);
  await sortBy(2);
  await sees(LISTED, ["s10", "s2", HOSTILE, "núñez", "s1"]);
});

test("a score leads to that student on the class page, and a reload keeps the order", async () => {
  await sortBy(6);
  await page.reload();
  await sees(LISTED, ["s2", "s10", HOSTILE, "núñez", "s1"]);
  await Promise.all([page.waitForNavigation(), page.click("tbody tr:nth-child(3) td:nth-child(4) a")]);
  await page.waitForSelector("dialog[open]");
  assert.match(await page.title(), /hw 2/);
  assert.ok((await texts("dialog h2"))[0]?.includes(HOSTILE));
});

test("a long table shows its first rows until all are asked for, and a search reaches the rest", async () => {
  course.write("roster.csv", `id\n${Array.from({ length: 310 }, (_, number) => `s${number}\n`).join("")}`);
  course.write("long.toml", course.read("grader.toml").replace("[term]\n", "[term]\nroster = 'roster.csv'\n"));
  course.run("term", "--config", "long.toml", "--out", "long");
  await visit(course.url("long/index.html"));
  const drawn = () => page.$$eval("tbody tr", (rows) => rows.filter((row) => row.offsetHeight > 0).length);
  assert.equal(await drawn(), 300);
  await page.type("input", "s309");
  assert.equal(await drawn(), 1);
  await visit(course.url("long/index.html"));
  await page.click("#more");
  assert.equal(await drawn(), 310);
});
