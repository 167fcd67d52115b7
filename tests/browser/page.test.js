// The page as it opens from disk.
import assert from "node:assert/strict";
import { after, afterEach, beforeEach, test } from "node:test";

import { Course, IS_FIREFOX, RIGHT, launch, openTab } from "./class.js";

const HOSTILE = "<img src=x onerror=alert(1)>";
const SPACED = 'read n; echo "$((n * 2)) "';
const course = new Course(3, {
  s1: RIGHT,
  s2: SPACED,
  s10: "# Doubles.\nread n\nif [ $n = 2 ]; then echo 'so far'; exit 1; fi\necho $((n * 2))\n",
  núñez: SPACED,
  [HOSTILE]: String.raw`printf '</script><b>x\033\000\377\n' | tee /dev/stderr`,
});
course.run("grade", "double", "class");
const browser = await launch();
const { page, problems, texts, sees, press, visit, travel } = await openTab(browser);
const url = course.url("results/double/index.html");

const LISTED = "#grid tbody .id";
const listed = () => texts(LISTED);
const isPanelOpen = () => page.$eval("dialog", (dialog) => dialog.open);
const searched = () => page.$eval("input", (input) => input.value);
const focused = () => page.evaluate(() => document.activeElement?.textContent);

beforeEach(() => visit(url));
afterEach(() => assert.deepEqual(problems.splice(0), []));
after(async () => {
  await browser.close();
  course.remove();
});

test("sorts by name, by score and by case", async () => {
  assert.deepEqual(await listed(), [HOSTILE, "núñez", "s1", "s2", "s10"]);
  await page.click("thead .score button");
  assert.deepEqual(await listed(), [HOSTILE, "núñez", "s2", "s10", "s1"]);
  await page.click("thead .score button");
  assert.deepEqual(await listed(), ["s1", "s10", HOSTILE, "núñez", "s2"]);
  await page.click("[title='Sort by group/case-2'] button");
  assert.deepEqual(await listed(), ["s10", HOSTILE, "núñez", "s2", "s1"]);
});

test("searches names without their accents, and verdicts", async () => {
  await page.keyboard.type("/NUNEZ");
  assert.deepEqual(await listed(), ["núñez"]);
  assert.deepEqual(await texts("#shown"), ["1 of 5 students"]);
  await page.locator("#search").fill("crashed");
  assert.deepEqual(await listed(), ["s10"]);
  assert.deepEqual(await texts("#grid tbody td"), ["66.67", "✓", "!", "✓"]);
});

test("Down and Enter in the search box reach the first result", async () => {
  await press("/s1", "ArrowDown");
  assert.equal(await focused(), "s1");
  await press("ArrowUp", "0", "Enter");
  await sees("#panel-title", ["s10"]);
});

test("Back, Forward and reload keep the search, the sort and the student", async () => {
  await page.click("thead .score button");
  await press("/s1", "Enter");
  await page.reload();
  await sees("#panel-title, .pager .number", ["s10", "1 of 2"]);
  await travel(-1);
  assert.deepEqual([await isPanelOpen(), await searched(), await listed()], [false, "s1", ["s10", "s1"]]);
  await travel(-1);
  assert.deepEqual([await searched(), (await listed()).length], ["", 5]);
  await travel(1);
  assert.deepEqual([await searched(), await listed()], ["s1", ["s10", "s1"]]);
});

test("goes through students by keyboard, and gives the focus back", async () => {
  await page.focus("#grid tbody a");
  await press("ArrowDown", "Enter", "t");
  await sees("#panel-title, .sheet > .diff :is(.expected, .got, mark)", ["núñez", "2↵", "2·↵", "·"]);
  await press("ArrowRight");
  await sees("#panel-title, .outcome h3", ["s1", "passed"]);
  await press("Escape");
  assert.deepEqual([await isPanelOpen(), await focused()], [false, "s1"]);
});

test("a link opens a line of code, and a crash shows all that was written", async () => {
  await visit(`${url}#student=s10&file=s10.sh&line=3`);
  await sees(".cursor .word, .cursor .string, .remark", ["# Doubles.", "if", "then", "'so far'", "fi"]);
  await press("t");
  await sees("#pane pre, .whole td", ["2", "1", "4", "1", "so far"]);
  await visit(`${url}#student=nobody`);
  await sees("#panel-head p", ["These results have no such student."]);
});

test("a cell opens its own case, and hostile names, code and output stay text", async () => {
  await page.click("#grid tbody tr:first-child td:last-child");
  await sees(".whole .expected, .whole .got", ["6", String.raw`</script><b>x\x1b\x00\xff`]);
  await sees(".row .string", [String.raw`'</script><b>x\033\000\377\n'`]);
  assert.deepEqual(await texts("img, .sheet b, .code b"), []);
});

test("a case that shares its file with others shows only its own input and answer", async (context) => {
  const many = new Course(20, { late: "read n\nif [ $n = 18 ]; then echo 35; else echo $((n * 2)); fi\n" });
  context.after(() => many.remove());
  many.run("grade", "double", "class");
  await visit(`${many.url("results/double/index.html")}#student=late`);
  await sees("#panel-title", ["late"]);
  await press("t");
  await sees("#pane pre, .whole .expected, .whole .got", ["18", "36", "35"]);
});

test("an open student stays open under the mouse, and the class behind stays still", async () => {
  await page.setViewport({ width: 1400, height: 500 });
  await page.click("#grid tbody tr:last-child th", { count: 2 });
  const scrolled = await page.evaluate(() => scrollY);
  await sees(".remark", ["# Doubles."]);
  await page.click(".remark", { count: 2 });
  await page.mouse.down();
  await page.mouse.move(2, 2);
  await page.mouse.up();
  await press("Home", "PageUp", "ArrowUp", "ArrowUp");
  assert.deepEqual([await isPanelOpen(), await page.evaluate(() => scrollY)], [true, scrolled]);
  await page.setViewport({ width: 1400, height: 900 });
});

test("findings, bars and pass rates lead to their students, and a student back to the case", async () => {
  await page.click("#findings ::-p-text(Show in the grid)");
  await page.reload();
  assert.deepEqual(await listed(), ["núñez", "s2"]);
  await page.click("#histogram button:last-child");
  assert.deepEqual(await listed(), ["s1"]);
  await page.click("#filter");
  assert.equal((await listed()).length, 5);
  assert.deepEqual(await texts("#rates .number"), ["20%", "40%", "40%"]);
  await page.click("#rates a");
  const ways = ["group/case-2", "2 students", "1 student", "1 student"];
  await sees("#panel-title, #pane summary b", ways);
  await page.click("#pane .chip");
  await press("ArrowRight");
  await sees("#panel-title", ["s2"]);
  await press("Escape");
  await sees("#panel-title, #pane summary b", ways);
});

test("follows dark mode, and prints its bars", { skip: IS_FIREFOX && "the driver cannot set its colour scheme" }, async () => {
  const background = () => page.$eval("body", (body) => getComputedStyle(body).backgroundColor);
  const light = await background();
  await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "dark" }]);
  assert.notEqual(await background(), light);
  assert.equal(await page.$eval(".bar", (bar) => getComputedStyle(bar).printColorAdjust), "exact");
});

test("a large class with long ids can be read on a phone, scrolled to its end and searched at once", async (context) => {
  const id = (/** @type {number} */ number) => `computer-science-section-a-${number}`;
  const large = new Course(1, Object.fromEntries(Array.from({ length: 130 }, (_, number) => [id(number), SPACED])));
  context.after(() => large.remove());
  large.write("grader.toml", `${large.read("grader.toml")}hand_in = { required = ["notes.txt"] }\n`);
  large.write("class/Søren/main.sh", "#!/bin/sh\n");
  large.write("class/Søren/notes.txt", "Mine.");
  large.write("class/refused.zip", "PK\x03\x04 cut short");
  large.run("grade", "double", "class");
  await page.setViewport({ width: 360, height: 700 });
  await visit(large.url("results/double/index.html"));
  assert.deepEqual(await page.$eval("html", (root) => [innerWidth, root.scrollWidth - root.clientWidth]), [360, 0]);
  assert.ok(await page.$eval(LISTED, (cell) => cell.scrollWidth <= cell.clientWidth && cell.clientWidth <= 132));
  assert.deepEqual(await texts("#grid tbody tr:first-child .rule"), ["§"]);
  for (const [query, found] of [["a-129", id(129)], ["soren", "Søren"], ["did not build", "refused"]]) {
    await page.locator("#search").fill(query);
    assert.deepEqual(await listed(), [found]);
  }
  await visit(large.url("results/double/index.html"));
  await page.waitForFunction(() => {
    document.querySelector("#grid tbody tr:last-child")?.scrollIntoView();
    return document.querySelectorAll("#grid tbody tr").length === 132;
  });
});

test("a similar pair opens at its first match, and a jump adds nothing to the history", async () => {
  const steps = Array.from({ length: 30 }, (_, step) => `  if (n % ${step + 2} == ${step}) total += n * ${step}; else total -= ${step};`);
  const source = `int main() {\n  int n = 7, total = 0;\n${steps.join("\n")}\n  return total;\n}\n`;
  for (const id of ["one", "other"]) course.write(`copies/${id}.c`, `${"// A preface.\n".repeat(id.length * 30)}${source}`);
  course.run("similarity", "double", "copies", "--out", "similar");
  await visit(course.url("similar/pairs/1.html"));
  const offsets = await page.$$eval(".source", (sides) => sides.map((side) => Number(side.querySelector("[id]")?.getBoundingClientRect().top) - side.getBoundingClientRect().top));
  assert.ok(offsets.length === 2 && offsets.every((offset) => offset > 0 && offset < 300), String(offsets));
  const before = await page.evaluate(() => history.length);
  await page.click(".source a");
  await page.waitForSelector(":target");
  assert.equal(await page.evaluate(() => history.length), before);
});
