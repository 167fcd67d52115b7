// From a case to its causes, from a failure to its source, and back.
import assert from "node:assert/strict";
import { after, afterEach, test } from "node:test";

import { Course, RIGHT, launch, openTab } from "./class.js";

const PADDING = "# Padding.\n".repeat(80);
const RAISING = { zero: "1 // 0", zero2: "2 // 0", index: "[][1]", value: "int('x')" };
const many = Array.from({ length: 70 }, (_, number) => [`wrong${number}`, `echo 1${number}0`]);
const course = new Course(2, { right: RIGHT, unended: "read n; printf $((n * 2))", ...Object.fromEntries(many) });
for (const [id, fault] of Object.entries(RAISING)) {
  course.write(`class/${id}/main.py`, "import work\nwork.run()\n");
  course.write(`class/${id}/work.py`, `${PADDING}def run():\n    print(${fault})\n${PADDING}`);
}
course.run("grade", "double", "class");
const browser = await launch();
const { page, problems, texts, sees, press, visit, travel } = await openTab(browser);
const url = course.url("results/double/index.html");

/** @param {string} selector */
const scrolled = (selector) => page.$eval(selector, (element) => Math.round(element.scrollTop));
/** @param {string} selector */
const isInView = (selector) =>
  page.$eval(selector, (element) => {
    const { left, top, right, bottom } = element.getBoundingClientRect();
    return left >= 0 && right <= innerWidth && element.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2));
  });

afterEach(() => assert.deepEqual(problems.splice(0), []));
after(async () => {
  await browser.close();
  course.remove();
});

test("a case's page has a group for each cause, which names it while closed, and search finds it", async () => {
  await visit(`${url}#case=group/case-1`);
  const groups = await page.$$eval("summary:has(.crashed)", (all) => all.map((group) => [group.querySelector("b")?.textContent, group.querySelector(".cause")?.textContent?.match(/\w+Error/)?.[0]]));
  assert.deepEqual(groups, [["2 students", "ZeroDivisionError"], ["1 student", "IndexError"], ["1 student", "ValueError"]]);
  await press("Escape", "/zerodivision");
  assert.deepEqual(await texts("#grid tbody .id"), ["zero", "zero2"]);
});

test("programs that write no file are told apart by what they did instead", async (context) => {
  const files = new Course(1, { prints: "echo 2", prints2: "echo  2", renames: "echo 2 >fixed.txt" });
  context.after(() => files.remove());
  files.write("grader.toml", `${files.read("grader.toml")}args = ["{input}", "{output}"]\n`);
  files.run("grade", "double", "class");
  await visit(`${files.url("results/double/index.html")}#case=group/case-1`);
  await sees("#run summary b, #run .chip", ["2 students", "prints", "prints2", "1 student"]);
  assert.match(String((await texts(".cause"))[1]), /wrote fixed.txt instead/);
  await page.click("#run .chip");
  await sees("#run section:last-child > *", ["Written to standard output instead", "2"]);
});

test("the source stands beside the case, which another file and Back leave open", async () => {
  await visit(`${url}#student=index`);
  await page.locator("#side .run:last-of-type").click();
  const OPEN = "#panel-title, #run header b, #tabs [aria-current=true]";
  await sees(OPEN, ["index", "group/case-2", "work.py"]);
  assert.deepEqual([await isInView(".outcome h3"), await isInView(".diagnosed")], [true, true]);
  await page.click("#tabs a");
  await sees(OPEN, ["index", "group/case-2", "main.py"]);
  await travel(-1);
  await sees(OPEN, ["index", "group/case-2", "work.py"]);
  await travel(-1);
  await sees(OPEN, ["index", "work.py"]);
});

test("every link keeps the search, the sort and the filter", async () => {
  await visit(url);
  await page.click("#histogram button:first-child");
  await page.click("thead .score button");
  await press("/zero", "Enter", "t");
  await page.waitForSelector(".outcome");
  const addresses = await page.$$eval("a", (links) => links.map((link) => link.hash));
  assert.ok(addresses.length > 10);
  assert.deepEqual(addresses.filter((address) => !address.startsWith("#search=zero&sort=score&only=score-0&")), []);
});

test("going back keeps the scroll and the open group", async () => {
  await visit(`${url}#case=group/case-1`);
  await page.waitForSelector("#run section pre");
  await page.click("#run details:nth-of-type(50) summary");
  for (const goBack of [() => travel(-1), () => press("Escape")]) {
    const chip = await page.waitForSelector("#run details:nth-of-type(50) .chip");
    await chip?.scrollIntoView();
    const before = await scrolled("#run");
    await chip?.click();
    await page.waitForSelector(".outcome");
    await goBack();
    await page.waitForSelector("#run details:nth-of-type(50)[open]");
    await page.waitForFunction((top) => top > 500 && Math.round(Number(document.getElementById("run")?.scrollTop)) === top, {}, before);
  }

  await visit(url);
  await page.$eval("#frame", (frame) => (frame.scrollIntoView(), frame.scrollTo(0, 400)));
  const before = [await scrolled("html"), await scrolled("#frame")];
  for (const selector of ["#grid tbody tr:nth-child(20) a", "thead .score button"]) {
    await page.$eval(selector, (element) => element.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true })));
    await travel(-1);
    assert.deepEqual([await scrolled("html"), await scrolled("#frame")], before);
  }
});

test("the whole output shows a missing final newline, and a finding of one student leads to the grid", async () => {
  await visit(`${url}#student=unended&case=group/case-1`);
  await sees(".whole .expected, .whole .got", ["2", "2no line end"]);
  await press("Escape");
  await page.click("#findings li:has(.strictness) ::-p-text(Show in the grid)");
  assert.deepEqual(await texts("#grid tbody .id"), ["unended"]);
});

test("on a phone a traced failure has its case's name and a wide heading in view", async () => {
  await page.setViewport({ width: 390, height: 800 });
  await visit(`${url}#student=value&case=group/case-2`);
  await sees("#run header b", ["group/case-2"]);
  assert.deepEqual([await isInView("#run header b"), await isInView(".outcome h3")], [true, true]);
  assert.ok(await page.$eval(".outcome h3", (heading) => heading.clientWidth > 300));
});

test("a broken rule is shown on its line, in the file that has it, also where there is no case", async (context) => {
  const rules = new Course(0, {});
  context.after(() => rules.remove());
  rules.write("grader.toml", "[assignments.double]\nforbid = { constructs = ['loop'], penalty = 5 }\n");
  rules.write("class/ann/hw/a.py", "import b\n");
  rules.write("class/ann/hw/b.py", "x = '<b>'\nwhile x: pass\n");
  rules.run("grade", "double", "class");
  await visit(rules.url("results/double/index.html"));
  await sees("#grid tbody .id", ["ann"]);
  await visit(`${rules.url("results/double/index.html")}#student=ann`);
  await sees(".row.diagnosed", ["while x: pass"]);
  assert.deepEqual(await texts(".row.diagnosed + .note"), ["The assignment forbids a loop."]);
});
