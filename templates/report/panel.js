// The panel that shows one student, or one case.
import { cases, course, failures, graded, passes } from "./data.js";
import { button, byId, chips, count, explanation, fold, listing, make, mebibytes, showPoints, sign, terms, words } from "./parts.js";

/** @import { Student } from "./data.js" */
/** @import { Child } from "./parts.js" */

const panel = /** @type {HTMLDialogElement} */ (byId("panel"));
// The panel's children fill it, so only a click on the backdrop has it as its target.
panel.addEventListener("click", (event) => event.target === panel && panel.close());

/** @param {string} title @param {string} subtitle @param {Child} figure @param {Child[]} sections */
function showPanel(title, subtitle, figure, sections) {
  const heading = make("h2", title);
  heading.id = "panel-title";
  const close = button(".chip", () => panel.close(), "Close");
  const top = make("header", make("div", heading, make("p.faint", subtitle)), figure, close);
  panel.replaceChildren(top, make("div.stack.sheet", ...sections));
  if (!panel.open) panel.showModal();
  close.focus();
}

/** @param {string} title @param {Child[]} children */
const section = (title, ...children) => make("section", make("h3", title), ...children);

/** @param {Student} student @param {number | null} [caseIndex] @param {string} [extra] */
export const studentChip = (student, caseIndex, extra = "") =>
  button(".chip", () => showStudent(student, caseIndex), student.id, extra && make("b", extra));

/** @param {Student} student */
function ledger(student) {
  /** @param {string} points @param {string} reason */
  const row = (points, reason) => make("tr", make("td.number", points), make("td", reason));
  const steps = student.adjustments.map(([points, reason]) => row(`${points < 0 ? "" : "+"}${points}`, reason));
  const rows = [row(showPoints(student.rawScore), "from the cases"), ...steps, row(showPoints(student.score), "final score")];
  return section("Score", make("table.ledger", ...rows));
}

/** @param {Student} student */
function huntSection({ counterexample, inputsTried }) {
  if (inputsTried === null) return null;
  if (!counterexample) return section("Generated inputs", make("p", `No fault was found on ${count(inputsTried, "input")}.`));
  const { input, expected, failure } = counterexample;
  const pair = make("div.pair", listing("Input", input), listing("Expected output", expected));
  return section("Fails on a generated input", make("div.stack", make("p", failure.summary), pair, ...explanation(failure)));
}

/** @param {Student} student @param {number} index @param {boolean} isOpen */
function runFold(student, index, isOpen) {
  const [verdict, cpuMs, memoryKib, place] = student.runs[index];
  const { name, description, hidden, input } = cases[index];
  const failure = place === null ? null : failures[place];
  const summary = [
    sign(verdict),
    make("b", name, hidden && make("span.tag", "hidden")),
    make("span.faint.grow", failure?.summary ?? words(verdict)),
    make("span.faint.number", `${cpuMs} ms · ${mebibytes(memoryKib * 1024)}`),
  ];
  const body = () => [description && make("p.faint", description), ...(failure ? explanation(failure) : []), listing("Input", input)];
  return fold(summary, body, isOpen);
}

/** @param {Student} student @param {number | null} [caseIndex] The case to open, in place of the first failure. */
export function showStudent(student, caseIndex) {
  const places = [...student.runs.keys()];
  const failed = places.filter((index) => student.runs[index][0] !== "passed");
  const passed = places.filter((index) => student.runs[index][0] === "passed");
  const folds = places.map((index) => runFold(student, index, index === (caseIndex ?? failed[0])));
  /** @param {string} title @param {number[]} some */
  const runs = (title, some) => some.length > 0 && section(`${title} (${some.length})`, ...some.map((index) => folds[index]));
  const facts = terms([
    ["Feedback", make("code", `feedback/${student.feedbackFile}`)],
    ["Digest of the files", student.digest && make("code", student.digest)],
  ]);
  const outcome = places.length ? `${passed.length} of ${count(places.length, "case")} passed` : words(student.status);
  showPanel(
    student.id,
    [student.name, student.language, outcome].filter(Boolean).join(" · "),
    make("p.figure", showPoints(student.score), make("small", ` of ${course.maxScore}`)),
    [
      student.adjustments.length > 0 && ledger(student),
      student.notes.length > 0 && section("Notes", ...student.notes.map((note) => make("p.hint", note))),
      student.buildLog && section("Build log", make("pre", student.buildLog)),
      huntSection(student),
      runs("Not passed", failed),
      runs("Passed", passed),
      make("dl.facts", ...facts),
    ],
  );
  if (typeof caseIndex === "number") folds[caseIndex]?.scrollIntoView({ block: "nearest" });
}

/** One case, with the ways in which it was failed, commonest first. @param {number} index */
export function showCase(index) {
  const { name, description, hidden, input, weight } = cases[index];
  /** @type {Map<string, Student[]>} */
  const ways = new Map();
  for (const student of graded) {
    const [verdict, , , place] = student.runs[index];
    if (verdict === "passed") continue;
    const key = place === null ? verdict : (failures[place].output_digest ?? failures[place].summary);
    const alike = ways.get(key) ?? [];
    alike.push(student);
    ways.set(key, alike);
  }
  const folds = [...ways.values()]
    .sort((one, other) => other.length - one.length)
    .map((alike, rank) => {
      const [verdict, , , place] = alike[0].runs[index];
      const failure = place === null ? null : failures[place];
      const summary = [sign(verdict), make("b", count(alike.length, "student")), make("span.faint.grow", failure?.summary ?? words(verdict))];
      const body = () => [...(failure ? explanation(failure) : []), chips(alike, (student) => studentChip(student, index))];
      return fold(summary, body, rank === 0);
    });
  showPanel(
    name,
    `${hidden ? "Hidden from" : "Visible to"} students · weight ${weight}`,
    make("p.figure", String(passes[index]), make("small", ` of ${graded.length} pass`)),
    [description && make("p", description), listing("Input", input), folds.length > 0 && section("How it was failed", ...folds)],
  );
}
