// Prints how long the page of 600 students by 50 cases takes to open. No two students fail with the same output.
import { Course, launch, openTab } from "./class.js";

const STUDENTS = 600;
const program = (/** @type {number} */ id) => `read n; [ $(((n + ${id}) % 4)) = 0 ] && echo ${id} $n || echo $((n * 2))`;
const programs = Array.from({ length: STUDENTS }, (_, id) => [`s${id}`, program(id)]);
const course = new Course(50, Object.fromEntries(programs));
course.run("grade", "double", "class");
const browser = await launch();
const { page } = await openTab(browser);

const session = await page.createCDPSession();
for (let run = 0; run < 5; run++) {
  await page.goto("about:blank");
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  await page.goto(course.url("results/double/index.html"));
  const painted = await page.evaluate(async () => {
    await new Promise(requestAnimationFrame);
    await new Promise((resolve) => setTimeout(resolve));
    return performance.now();
  });
  const { metrics } = await session.send("Performance.getMetrics");
  await session.send("Performance.disable");
  const busy = 1000 * (metrics.find(({ name }) => name === "TaskDuration")?.value ?? NaN);
  console.log(`painted after ${Math.round(painted)} ms, with ${Math.round(busy)} ms of CPU time in the page`);
}
await browser.close();
course.remove();
