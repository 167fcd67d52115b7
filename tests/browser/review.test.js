// Marking through `grader review`. The tests follow one class in order, as a week of marking would.
import assert from "node:assert/strict";
import { after, afterEach, test } from "node:test";

import { Course, RIGHT, launch, openTab } from "./class.js";

const ADDS_TWO = "read n\necho $((n + 2))\n";
const course = new Course(2, { ann: RIGHT, bo: ADDS_TWO, cy: `# Mine.\n${ADDS_TWO}`, di: 'read n\necho "$((n * 2)) "\n' });
const MARKS = "marks/double.csv";
course.write("grader.toml", `${course.read("grader.toml")}marks = "${MARKS}"\n`);
course.run("grade", "double", "class");
let server = await course.review();
const browser = await launch();
const { page, problems, texts, sees, press } = await openTab(browser);

const HEAD = "#panel-title, .figure";
const scores = () => course.scores();
/** @param {string} id */
const feedback = (id) => course.read(`results/double/feedback/${id}.txt`);

afterEach(() => assert.deepEqual(problems.splice(0), []));
after(async () => {
  await server.stop();
  await browser.close();
  course.remove();
});

test("an appeal is answered from a link to the student's run", async () => {
  await page.goto(`${server.address}#student=di&case=group/case-1`);
  await sees(".whole .expected, .whole .got", ["2", "2·"]);
  await press("m", "=Only a <b>space</b>", "Tab", "ninety", "Enter");
  assert.deepEqual([await texts(HEAD), await texts("#status")], [["di", "0 of 100"], [""]]);
  await page.locator("#points").fill("+90");
  assert.deepEqual(await texts("#save-label"), ["Add 90 points"]);
  await press("Enter");
  await sees(HEAD, ["di", "90 of 100"]);
  assert.match(course.read(MARKS), /\ndi,90,'=Only a <b>space<\/b>,/);
  assert.deepEqual(await texts(".mark p"), ["+90=Only a <b>space</b>"]);
  assert.equal(scores().di, "90");
  assert.match(feedback("di"), /=Only a <b>space<\/b>/);
});

test("a line is marked, kept as an item, and given to the next student with one key", async () => {
  await page.goto(`${server.address}#student=ann`);
  await sees(".row code", ["read n", "echo $((n * 2))"]);
  await press("jjc", "Name the factor", "Tab", "-2", "Tab", " ", "Enter");
  await sees(".cursor + .note p", ["−2Name the factor"]);
  assert.match(feedback("ann"), /2 \| echo \$\(\(n \* 2\)\)\n.*Name the factor/);
  await press("d1");
  await sees(HEAD, ["bo", "48 of 100"]);
  await press("1");
  await sees(HEAD, ["bo", "50 of 100"]);
  await press("u");
  await sees(HEAD, ["bo", "48 of 100"]);
});

test("everyone with the same mistake is marked at once, and follows a change of the item", async () => {
  await press("g", "Doubling is not adding two", "Tab", "5", "Enter");
  await sees(HEAD, ["bo", "53 of 100"]);
  assert.deepEqual(scores(), { ann: "98", bo: "53", cy: "55", di: "90" });
  await press("e", "Tab", "7,5", "Enter");
  await sees(HEAD, ["bo", "55.5 of 100"]);
  assert.equal(scores().cy, "57.5");
  assert.match(feedback("cy"), /Doubling is not adding two/);
});

test("the next who is not reviewed comes round, and the grid says who is", async () => {
  await press("d", "ArrowRight", "n");
  await sees("#panel-title", ["cy"]);
  await press("Escape");
  await sees("#grid tbody th:has(.reviewed) .id", ["ann", "bo"]);
  assert.deepEqual(await texts("#grid tbody .score"), ["98*", "55.5*", "57.5*", "90*"]);
});

test("another tab and an edit of the file lose nothing", async () => {
  const other = await openTab(browser);
  await other.page.goto(`${server.address}#student=cy`);
  course.write(MARKS, `${course.read(MARKS)}cy,-1,From the sheet\n`);
  await other.press("m", "From the other tab", "Enter");
  await other.sees(".mark p", ["+7.5Doubling is not adding two", "−1From the sheet", "From the other tab"]);
  await other.page.close();

  await page.bringToFront();
  await page.goto(`${server.address}#student=cy`);
  await sees(HEAD, ["cy", "56.5 of 100"]);
  const oldCopy = course.read(MARKS);
  await press("1");
  await sees(HEAD, ["cy", "54.5 of 100"]);
  course.write(MARKS, oldCopy);
  await sees("#trouble button", ["Put 1 row back", "Dismiss"]);
  assert.match(String(await texts("#trouble p")), /no longer has 1 mark that the results held:\n {2}cy: -2 Name the factor\n.*replaced-1/);
  await page.click("#trouble .primary");
  await sees("#trouble *", []);
  await sees(HEAD, ["cy", "54.5 of 100"]);
});

test("marks outlast a restart and a regrade, and one on an earlier version is flagged", async () => {
  await page.goto("about:blank");
  await server.stop();
  server = await course.review();
  await page.goto(`${server.address}#student=ann`);
  await sees("#panel-head .passed", ["✓ Reviewed"]);
  course.write("class/ann.sh", `# Again.\n${RIGHT}`);
  const reloaded = page.waitForNavigation();
  course.run("grade", "double", "class");
  assert.deepEqual(scores(), { ann: "98", bo: "55.5", cy: "54.5", di: "90" });
  assert.match(feedback("ann"), /earlier version/);
  assert.doesNotMatch(feedback("ann"), /2 \| read n/);
  await reloaded;
  await sees(".mark.stale p:first-child, #panel-head .passed", ["−2Name the factor"]);

  await page.goto(`${course.url("results/double/index.html")}#student=cy`);
  await sees(`${HEAD}, #panel .primary:not(#composer *)`, ["cy", "54.5 of 100"]);
  assert.equal((await texts(".mark")).length, 4);
});
