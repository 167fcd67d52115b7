// Dialogues and problem sets on the class page.
import assert from "node:assert/strict";
import { after, test } from "node:test";

import { Course, launch, openTab } from "./class.js";

const course = new Course(0, {});
const dialogue = "dialogue = [{ send = '<b>' }, { expect = 'never' }]";
course.write("cases/set/cases.toml", `[[case]]\nname = 'a'\nmain = 'q1.sh'\nexpected = ''\n[[case]]\nname = 'b'\nmain = 'q2.sh'\n${dialogue}\n`);
course.write("grader.toml", `${course.read("grader.toml")}\n[assignments.set]\n`);
course.write("sets/s1/q1.sh", "true");
course.write("sets/s1/q2.sh", "printf 'Name: '; read name; echo Hello $name");
course.run("grade", "set", "sets");
const browser = await launch();
const { problems, texts, sees, visit } = await openTab(browser);

after(async () => {
  await browser.close();
  course.remove();
});

test("shows the screen with what was typed set apart, the steps, and the file that the case starts", async () => {
  await visit(`${course.url("results/set/index.html")}#student=s1&case=b`);
  await sees("#run .screen kbd", ["<b>\n"]);
  const listings = (await texts("#run pre")).map((text) => text.replace(/\s+/g, " ").trim());
  assert.deepEqual(listings, ["Name: <b> Hello <b>", "1. type \"<b>\" 2. expect 'never'"]);
  assert.deepEqual(await texts("#tabs [aria-current=true]"), ["q2.sh"]);
  assert.deepEqual(problems, []);
});
