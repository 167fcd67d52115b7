import assert from "node:assert/strict";
import { after, afterEach, beforeEach, test } from "node:test";

import { openClass } from "./class.js";

const HOSTILE = "<img src=x onerror=alert(1)>";
const SPACED = 'read n; echo "$((n * 2)) "';
const { page, url, problems, close } = await openClass(3, {
  s1: "read n; echo $((n * 2))",
  s2: SPACED,
  s10: "read n; [ $n = 2 ] && exit 1; echo $((n * 2))",
  núñez: SPACED,
  [HOSTILE]: String.raw`printf '</script><b>x\033\000\377\n' | tee /dev/stderr`,
});

/** @param {string} selector */
const texts = (selector) => page.$$eval(selector, (elements) => elements.map((element) => element.textContent));
const listed = () => texts("#grid tbody th");
const isPanelOpen = () => page.$eval("dialog", (dialog) => dialog.open);

beforeEach(() => page.goto(url));
afterEach(() => assert.deepEqual(problems.splice(0), []));
after(close);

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

test("opens a diff by keyboard, and gives the focus back", async () => {
  await page.focus("#grid tbody button");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  assert.deepEqual(await texts("#panel-title, .diff .expected, .diff .got, .diff mark"), ["núñez", "2↵", "2·↵", "·"]);
  await page.keyboard.press("Escape");
  assert.equal(await isPanelOpen(), false);
  assert.equal(await page.evaluate(() => document.activeElement?.textContent), "núñez");
});

test("a cell opens its own case, and hostile output stays text", async () => {
  await page.click("#grid tbody tr:first-child td:last-child");
  assert.deepEqual(await texts(".diff .expected, .diff .got"), ["6↵", String.raw`</script><b>x\x1b\x00\xff↵`]);
  assert.deepEqual(await texts("img, .diff b, pre b"), []);
});

test("findings, bars and pass rates lead to their students", async () => {
  await page.click("#findings ::-p-text(Show in the grid)");
  assert.deepEqual(await listed(), ["núñez", "s2"]);
  await page.click("#histogram button:last-child");
  assert.deepEqual(await listed(), ["s1"]);
  await page.click("#filter");
  assert.equal((await listed()).length, 5);
  assert.deepEqual(await texts("#rates .number"), ["20%", "40%", "40%"]);
  await page.click("#rates button");
  assert.deepEqual(await texts("#panel-title, #panel summary b"), ["group/case-2", "2 students", "1 student", "1 student"]);
});

test("fits a narrow screen, and follows dark mode", async () => {
  const background = () => page.$eval("body", (body) => getComputedStyle(body).backgroundColor);
  const light = await background();
  await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "dark" }]);
  assert.notEqual(await background(), light);
  await page.setViewport({ width: 360, height: 700 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
});

test("scrolling reaches the last student of a large class, and search does so at once", async (context) => {
  const large = await openClass(1, Object.fromEntries(Array.from({ length: 130 }, (_, id) => [`s${id}`, SPACED])));
  context.after(large.close);
  await large.page.goto(large.url);
  await large.page.type("#search", "s129");
  assert.deepEqual(await large.page.$$eval("#grid tbody th", (cells) => cells.map((cell) => cell.textContent)), ["s129"]);
  await large.page.reload();
  await large.page.waitForFunction(() => {
    document.querySelector("#grid tbody tr:last-child")?.scrollIntoView();
    return document.querySelectorAll("#grid tbody tr").length === 130;
  });
  assert.deepEqual(large.problems, []);
});
