// One student: the head of the panel, and the score, marks and cases at its side.
import { go, link, place } from "./address.js";
import { setReviewed } from "./changes.js";
import { STATUSES, cases, course, failedCases, failureOf, isPass, review } from "./data.js";
import { groupNamed } from "./groups.js";
import { adjustmentsOf, companions } from "./listing.js";
import { finishStudent, marksSection, rubricSection } from "./marking.js";
import { button, count, keptFold, keyCap, make, section, showPoints, sign, signed, terms, verdictText } from "./parts.js";

/** @import { ScoreLine, Student } from "./data.js" */

/** More groups than this are folded, so that the marks stay in view. */
const MOST_GROUPS_OPEN = 4;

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
