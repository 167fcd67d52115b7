// One student: the score, marks and cases at the side, and their code or one run beside them.
import { CLOSED, go, link, place, shift } from "./address.js";
import { setReviewed } from "./changes.js";
import { annotateCode, codeView, diagnoses, showCursor } from "./code.js";
import { STATUSES, cases, course, failedCases, failureOf, isPass } from "./data.js";
import { NO_DETAILS, loadDetails } from "./details.js";
import { caseIndex, groupNamed } from "./groups.js";
import { adjustmentsOf, companions } from "./listing.js";
import { finishStudent, marksSection, rubricSection } from "./marking.js";
import { explanation, wholeRun } from "./outputs.js";
import { button, byId, count, fillWith, fold, keyCap, listing, make, mebibytes, section, showPoints, sign, signed, terms, verdictText } from "./parts.js";
import { review } from "./server.js";

/** @import { ScoreLine, Student } from "./data.js" */
/** @import { Text } from "./details.js" */

/** More groups than this are folded, so that the marks stay in view. */
const MOST_GROUPS_OPEN = 4;
/** The side's folds stay as the reviewer left them, from student to student. @type {Map<string, boolean>} */
const foldsOpen = new Map();

/** @param {string} name @param {import("./parts.js").Child[]} summary @param {() => HTMLElement[]} body @param {boolean} isOpenAtFirst */
function keptFold(name, summary, body, isOpenAtFirst) {
  const element = fold(summary, body, foldsOpen.get(name) ?? isOpenAtFirst);
  element.firstElementChild?.addEventListener("click", () => foldsOpen.set(name, !element.hasAttribute("open")));
  return element;
}

/** The case stays open from student to student, to compare how they did on it. @param {Student} student @param {number} step */
export function goToNeighbour(student, step) {
  const some = companions(student);
  const next = some[some.indexOf(student) + step];
  if (next) go({ student: next.id, file: "", line: "" });
}

/** @param {Student} student */
export function studentHead(student) {
  const some = companions(student);
  const at = some.indexOf(student);
  const outcome = student.runs.length ? `${student.runs.length - failedCases(student).length} of ${count(student.runs.length, "case")} passed` : STATUSES[student.status];
  /** @param {number} step @param {string} text @param {string} label */
  const arrow = (step, text, label) => Object.assign(button(".chip", () => goToNeighbour(student, step), text), { disabled: !some[at + step], title: label, ariaLabel: label });
  const among = groupNamed(place.among);
  const position = make("span.faint.number", `${at + 1} of ${some.length}`, among?.members.includes(student) && ` · ${among.label}`);
  const tick = student.isReviewed
    ? Object.assign(button(".chip.passed", () => setReviewed(student, false), "✓ Reviewed"), { disabled: !review, title: "Take this back" })
    : review && button(".chip.primary", () => finishStudent(student), "Done ", keyCap("d"));
  return {
    title: student.id,
    subtitle: [student.name, student.team && `team ${student.team}`, student.attempt && `attempt ${student.attempt}`, student.language, outcome].filter(Boolean).join(" · "),
    tools: [
      make("div.actions.pager", arrow(-1, "←", "Previous student"), position, arrow(1, "→", "Next student")),
      tick,
      make("p.figure", showPoints(student.score), make("small", ` of ${course.maxScore}`)),
    ],
  };
}

/** @param {Student} student */
function scoreSection(student) {
  /** @param {ScoreLine} line */
  const row = ([source, label, earned, possible]) => {
    const points = source === "group" ? [showPoints(earned), make("span.faint", ` of ${possible}`)] : [signed(earned)];
    return make("div.entry", make(source === "mark" ? "span.grow.name" : "span.grow", label), make("span.number", ...points));
  };
  const groups = student.lines.filter(([source]) => source === "group");
  const summary = [make("span.grow", `Cases, in ${count(groups.length, "group")}`), make("span.number", showPoints(student.rawScore))];
  const fromCases = groups.length > MOST_GROUPS_OPEN ? [keptFold("groups", summary, () => groups.map(row), false)] : groups.map(row);
  const total = make("div.entry.total", make("span.grow", "Total"), make("span.number", showPoints(student.score)));
  return student.lines.length > 0 && section("Score", ...fromCases, ...adjustmentsOf(student).map(row), total);
}

/** @param {Student} student */
export function studentSide(student) {
  /** @param {number} index */
  const runLink = (index) => {
    const [run, { name }] = [student.runs[index], cases[index]];
    const element = link(".run", { student: student.id, case: name }, sign(run), make("span.name.grow", name), make("span.faint", !isPass(run) && verdictText(run)));
    element.title = failureOf(student, index)?.summary ?? name;
    element.ariaCurrent = String(name === place.case);
    return element;
  };
  const failed = failedCases(student);
  const passed = [...student.runs.keys()].filter((index) => !failed.includes(index));
  /** @param {string} rule */
  const isUntold = (rule) => !student.notes.some((note) => note.includes(rule)) && !student.lines.some(([, label]) => label === rule);
  const notes = [...(student.isUnstable ? ["This program does not behave the same each time it is run."] : []), ...student.notes, ...student.brokenRules.filter(isUntold)];
  const facts = terms([
    ["Feedback", make("code", `feedback/${student.feedbackFile}`)],
    ["Digest", student.digest && make("code", student.digest)],
  ]);
  return [
    // The rubric comes first, so that its items stay under the pointer while the score gains lines.
    rubricSection(student),
    scoreSection(student),
    notes.length > 0 && section("Notes", ...notes.map((note) => make("p.hint", note))),
    marksSection(student),
    failed.length > 0 && section(`Not passed (${failed.length})`, ...failed.map(runLink)),
    passed.length > 0 && keptFold("passed", [make("h3.grow", `Passed (${passed.length})`)], () => passed.map(runLink), false),
    make("dl.facts", ...facts),
  ];
}

/** What is told above the code: why there is no program, and what a search for faults found. @param {Student} student */
function preamble({ status, notes, buildLog, counterexample, inputsTried }) {
  const isBroken = status !== "graded";
  const found = counterexample && [
    make("p", counterexample.failure.summary),
    make("div.pair", listing("Input", counterexample.input), listing("Expected output", counterexample.expected)),
    ...explanation(counterexample.failure),
  ];
  return [
    isBroken && !buildLog && make("p.warning", notes[0] ?? STATUSES[status]),
    buildLog && fold([make("b.grow", "Build log")], () => [make("pre", buildLog)], isBroken),
    found && fold([make("b.grow", "Fails on a generated input")], () => found, true),
    !found && inputsTried !== null && make("p.faint", `No fault was found on ${count(inputsTried, "generated input")}.`),
  ].filter(Boolean);
}

/** @param {Student} student @param {number} index @param {Text[]} files */
async function runView(student, index, files) {
  const [run, failure, { name, description, hidden }] = [student.runs[index], failureOf(student, index), cases[index]];
  const { file, line } = failure?.location ?? {};
  const heading = make(
    "div.actions",
    sign(run),
    make("h3.grow", failure?.summary ?? verdictText(run)),
    // A unit test fails at a line of the course's own file, which is not among the student's.
    file && (files.some(({ name }) => name === file) ? link(".link", { student: student.id, file, line: String(line) }, `${file}:${line}`) : make("code", `${file}:${line}`)),
    link(".link", { case: name }, "Everyone on this case"),
  );
  const facts = [description, hidden && "hidden", run[4] !== null && verdictText(run), `${run[1]} ms`, mebibytes(run[2] * 1024)];
  const whole = await wholeRun(index, student);
  return make("div.stack.sheet", make("div", heading, make("p.faint", facts.filter(Boolean).join(" · "))), ...(failure ? explanation(failure) : []), ...whole);
}

/** The file of the address, or else the first that a failure was traced to, or else the first. @param {Student} student @param {Text[]} files */
const fileInView = (student, files) => files.find(({ name }) => name === place.file) ?? files.find(({ name }) => diagnoses(student, name).size) ?? files[0];

/** @type {{key: string, files: Text[], file?: Text}} */
let onStage = { key: "", files: [] };
let stageRequests = 0;

export function clearStage() {
  onStage = { key: "", files: [] };
  stageRequests++;
  byId("tabs").replaceChildren();
  byId("pane").replaceChildren();
}

/** @param {Student} student */
export async function drawStage(student) {
  const index = student.runs.length ? caseIndex(place.case) : -1;
  /** @param {Text[]} files */
  const keyOf = (files) => JSON.stringify([student.id, index, index < 0 && fileInView(student, files)?.name]);
  if (keyOf(onStage.files) === onStage.key) return showCursor("nearest");
  clearStage();
  const request = stageRequests;
  const files = (await loadDetails(student.code)) ?? [];
  const run = index >= 0 && (await runView(student, index, files));
  if (request !== stageRequests) return;

  const file = run ? undefined : fileInView(student, files);
  onStage = { key: keyOf(files), files, file };
  /** @param {boolean} isCurrent @param {HTMLElement} element */
  const tab = (isCurrent, element) => Object.assign(element, { ariaCurrent: String(isCurrent) });
  const tabs = files.map((one) => tab(one === file, link("", { student: student.id, file: one.name }, one.name, one.role === "provided" && make("span.tag", "provided"))));
  const shownCase = cases[run ? index : failedCases(student)[0]]?.name;
  fillWith(byId("tabs"), ...tabs, shownCase && tab(Boolean(run), link(".to-case", { student: student.id, case: shownCase }, make("span.faint", "Case "), shownCase)));
  const above = [...preamble(student), student.code && !file && make("p.faint", `The code is not here. ${NO_DETAILS}`)].filter(Boolean);
  if (run) fillWith(byId("pane"), run);
  else fillWith(byId("pane"), above.length > 0 && make("div.stack.sheet", ...above), file && codeView(student, file));
  byId("pane").scrollTop = 0;
  annotateCode();
  if (!place.line && student.status === "graded") byId("pane").querySelector(".diagnosed")?.scrollIntoView({ block: "center" });
  // A mark goes where the address says, so the address must name the file that is in view.
  if (file && place.line && place.file !== file.name) shift({ file: file.name, line: place.file ? "" : place.line });
  showCursor("center");
  // The next student's code is then there before it is asked for.
  const some = companions(student);
  loadDetails(some[some.indexOf(student) + 1]?.code ?? null);
}

/** @param {number} step */
export function cycleFiles(step) {
  const { files, file } = onStage;
  const next = file ? files.at((files.indexOf(file) + step) % files.length) : undefined;
  shift({ case: "", file: next?.name ?? "", line: "" });
}

/** @param {Student} student @param {number} step */
export function cycleFailures(student, step) {
  const failed = failedCases(student);
  const at = failed.indexOf(caseIndex(place.case));
  const next = failed.at((at < 0 && step < 0 ? -1 : at + step) % failed.length);
  if (next !== undefined) shift({ ...CLOSED, student: student.id, among: place.among, case: cases[next].name });
}
