// Marking with two tabs, quick fingers and a server that hangs or ends. Each test has a class of its own.
import assert from "node:assert/strict";
import { after, afterEach, beforeEach, test } from "node:test";

import { Course, RIGHT, launch, openTab } from "./class.js";

const ADDS_TWO = "read n\necho $((n + 2))\n";
const HEAD = "#panel-title, .figure";
const CARDS = "#side .mark p:first-child";
const UNMARKED = { ann: "100", bo: "50", cy: "50" };

const browser = await launch();
/** @type {Course} */
let course;
/** @type {Awaited<ReturnType<Course["review"]>>} */
let server;
/** @type {Awaited<ReturnType<typeof openTab>>[]} */
const tabs = [];

/** @param {string} student */
async function tabOn(student) {
  const tab = await openTab(browser);
  tabs.push(tab);
  await tab.page.goto(`${server.address}#student=${student}`);
  await tab.page.waitForSelector(".row");
  return {
    ...tab,
    typed: () => tab.page.$eval("textarea", (box) => box.value),
    isFormOpen: () => tab.page.$eval("form", (form) => !form.hidden),
    /** @param {string} text */
    warns: (text) => tab.page.waitForSelector(`#trouble ::-p-text(${text})`),
    /** @param {string} text */
    says: (text) => tab.page.waitForSelector(`#status::-p-text(${text})`),
  };
}

beforeEach(async () => {
  course = new Course(2, { ann: RIGHT, bo: ADDS_TWO, cy: `# Mine.\n${ADDS_TWO}` });
  course.run("grade", "double", "class");
  server = await course.review();
});
afterEach(async () => {
  const problems = tabs.flatMap((tab) => tab.problems);
  for (const { page } of tabs.splice(0)) await page.close();
  await server.stop();
  course.remove();
  assert.deepEqual(problems.filter((problem) => !problem.startsWith("Failed to load resource")), []);
});
after(() => browser.close());

test("a mark that another tab corrected stays one mark, and a refused undo takes no older one", async () => {
  const one = await tabOn("ann");
  await one.press("m", "Older", "Tab", "-1", "Enter", "m", "Nmaes", "Tab", "-5", "Enter");
  await one.sees(HEAD, ["ann", "94 of 100"]);
  const other = await tabOn("ann");
  await other.press("e");
  await other.page.locator("#comment").fill("Names");
  await other.press("Enter");
  await other.says("Saved");
  await one.page.bringToFront();
  await one.sees(`${CARDS}, #trouble *`, ["−1Older", "−5Names"]);
  for (let tries = 0; tries < 2; tries++) {
    await one.press("u");
    await one.sees("#status", [""]);
    await one.warns("changed meanwhile");
  }
  assert.equal(course.scores().ann, "94");
  await one.page.click("#trouble button");
  await one.press("u");
  await one.sees(CARDS, ["−5Names"]);
});

test("a mark that was edited in two tabs is refused once, with what it now reads, and can then be saved", async () => {
  const one = await tabOn("ann");
  await one.press("m", "Names", "Tab", "-5", "Enter", "e");
  await one.page.waitForSelector("#composer:not([hidden])");
  await one.press("Tab", "-3");
  const other = await tabOn("ann");
  await other.press("e", "Tab", "-4", "Enter");
  await other.sees(HEAD, ["ann", "96 of 100"]);
  await one.page.bringToFront();
  await one.press("Enter");
  await one.sees("#composer-note", ["It now reads −4 “Names”. Saving replaces that."]);
  await one.press("Enter");
  await one.sees(`${CARDS}, #trouble *`, ["−3Names"]);
});

test("a group is charged once, from a second member and after a lost answer", async () => {
  const { page, press, sees, says, typed, warns } = await tabOn("bo");
  await page.evaluate(() => {
    const realFetch = fetch;
    window.fetch = async (address, options) => {
      const answer = await realFetch(address, options);
      if (options?.method !== "POST") return answer;
      window.fetch = realFetch;
      throw new TypeError("The answer is lost.");
    };
  });
  await press("g", "Adds", "Tab", "-5", "Enter");
  await says("Saved");
  await press("ArrowRight", "g");
  assert.equal(await typed(), "Adds");
  await press("Tab", "-6", "Enter");
  await sees(HEAD, ["cy", "44 of 100"]);
  await press("m", "Adds", "Tab", "-6", "Tab", "Tab", " ", "Enter");
  await warns("given to all of them already");
  assert.deepEqual(course.scores(), { ann: "100", bo: "44", cy: "44" });
});

test("x while a mark is being saved removes that mark, and a double click removes one", async () => {
  const { page, press, sees, says } = await tabOn("ann");
  for (const comment of ["Same", "Same", "Third"]) await press("m", comment, "Tab", "-1", "Enter");
  await sees(HEAD, ["ann", "97 of 100"]);
  server.hang();
  await press("m", "Last", "Enter", "x");
  server.resume();
  await says("“Last” taken from ann");
  await sees(CARDS, ["−1Same", "−1Same", "−1Third"]);
  await page.click("#side .mark ::-p-text(Remove)");
  await sees(CARDS, ["−1Same", "−1Third"]);
  // The second half comes once the first has been saved, and the next mark's button has moved up.
  await page.$eval("#side .mark button:last-child", (button) => button.dispatchEvent(new MouseEvent("click", { bubbles: true, detail: 2 })));
  await press("r");
  await says("ann reviewed");
  assert.equal(course.scores().ann, "98");
});

test("x and u after a mark that is then refused leave the older one alone", async () => {
  const { press, sees, warns, typed } = await tabOn("ann");
  await press("m", "Item", "Tab", "-1", "Tab", " ", "Enter");
  await sees(HEAD, ["ann", "99 of 100"]);
  server.hang();
  await press("r", "m", "Item", "Tab", "-2", "Tab", " ", "Enter", "xu");
  server.resume();
  await warns("The rubric has −1 “Item” already");
  await press("Escape", "r");
  await sees("#status", ["Saved: ann not reviewed"]);
  assert.deepEqual([course.scores().ann, await typed()], ["99", "Item"]);
});

test("a student who is done does not come round again while that is being saved", async () => {
  const { press, texts } = await tabOn("ann");
  server.hang();
  await press("d", "ArrowRight", "n");
  assert.deepEqual(await texts("#panel-title"), ["bo"]);
  server.resume();
});

test("a mark that still holds follows its line, or leaves a line that is gone", async () => {
  const { page, press, sees, says } = await tabOn("ann");
  await press("jc", "Check it", "Enter", "jc", "Name the factor", "Enter");
  await sees(CARDS, ["Check it", "Name the factor"]);
  course.write("class/ann.sh", "# One.\n# Two.\nread -r n\n  echo $((n * 2))\n");
  course.run("grade", "double", "class");
  await sees("#side .stale pre", ["read n", "echo $((n * 2))"]);
  await page.click("#side .stale ::-p-text(Still holds)");
  await says("its line cannot be found");
  await page.click("#side .stale ::-p-text(Still holds)");
  await says("on line 4");
  assert.match(course.read("results/double/feedback/ann.txt"), /On ann.sh:\n +Check it\n\n {2}On ann.sh, line 4:\n +4 \| echo \$\(\(n \* 2\)\)\n +Name the factor/);
});

test("points with a space and an item without words are refused, and a comment may hold code", async () => {
  const { page, press, sees, says, isFormOpen } = await tabOn("ann");
  await press("m", "Tab", "1 5", "Enter");
  assert.deepEqual([await isFormOpen(), await page.$eval("#points", (box) => box.matches(":invalid"))], [true, true]);
  await page.locator("#points").fill("- 1");
  await press("Tab", " ", "Enter");
  await says("Write a comment");
  const code = "Write:\nint a = 1;\nint b = 2;\nreturn a + b;\ninstead";
  await page.$eval("textarea", (box, code) => (box.value = code), code);
  await press("Enter");
  await sees(CARDS, [`−1${code}`]);
});

test("typed text stays with its student, through Esc and a reload", async () => {
  const { page, press, sees, typed, isFormOpen } = await tabOn("ann");
  await press("m", "First", "Tab", "-1", "Enter");
  await sees(CARDS, ["−1First"]);
  for (const [key, line] of [["m", 1], ["e", 2]]) {
    await press(String(key), " for ann");
    await page.click("[aria-label='Next student']");
    await sees("#panel-title, .draft", ["bo"]);
    assert.equal(await isFormOpen(), false);
    await page.locator(`.row i[data-line='${line}']`).click();
    assert.equal(await typed(), "");
    await press("For bo", "Tab", "-2", "Enter");
    await sees(HEAD, ["bo", `${50 - 2 * Number(line)} of 100`]);
    await press("ArrowLeft");
  }
  assert.deepEqual(course.scores(), { ...UNMARKED, ann: "99", bo: "46" });
  await press("m", " only", "Escape");
  await page.reload();
  await sees(".draft .caution", ["A draft, not saved", "A draft, not saved"]);
  await press("m");
  assert.equal(await typed(), " for ann only");
  await press("Enter");
  await sees(`${CARDS}, .draft p:not(.caution)`, ["−1First", "for ann only", "-1 First for ann"]);
  await press("Escape");
  await sees("#warnings a", ["ann"]);
});

test("a server that hangs or ends is named, and the open tab saves when it is back", async () => {
  const { page, press, sees, warns, travel } = await tabOn("ann");
  await press("ArrowRight");
  server.hang();
  await press("m", "While it hung", "Tab", "-1", "Enter");
  await warns("does not answer");
  server.resume();
  await sees(`${HEAD}, #trouble *`, ["bo", "49 of 100"]);

  await server.stop();
  await press("m", "While it was down", "Tab", "-2", "Enter");
  await warns("does not answer");
  const oldAddress = server.address;
  server = await course.review();
  await sees(`${HEAD}, #trouble *`, ["bo", "47 of 100"]);
  assert.notEqual(server.address, oldAddress);
  await travel(-1);
  await page.reload();
  await sees(HEAD, ["ann", "100 of 100"]);
  assert.deepEqual(course.scores(), { ...UNMARKED, bo: "47" });
});
