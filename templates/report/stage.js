// What stands beside a student's score: their code, and next to it the run of the case that is open.
import { go, link, place, scrollKept, shift } from "./address.js";
import { annotateCode, codeView, diagnoses, showCursor } from "./code.js";
import { STATUSES, cases, failedCases, failureOf } from "./data.js";
import { NO_DETAILS, loadDetails } from "./details.js";
import { caseIndex } from "./groups.js";
import { companions } from "./listing.js";
import { explanation, wholeRun } from "./outputs.js";
import { byId, count, fillWith, fold, listing, make, mebibytes, sign, verdictText } from "./parts.js";
import { noteFileShown } from "./spots.js";

/** @import { Student } from "./data.js" */
/** @import { Text } from "./details.js" */

/** @type {{student?: Student, index: number, files: Text[], file?: Text}} */
let onStage = { index: -1, files: [] };
let stageRequests = 0;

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
  ];
}

/** @param {Student} student @param {number} index @param {Text[]} files */
async function runView(student, index, files) {
  const [run, failure, { name, description, hidden }] = [student.runs[index], failureOf(student, index), cases[index]];
  const { file, line } = failure?.location ?? {};
  const facts = [description, hidden && "hidden", run[4] !== null && verdictText(run), `${run[1]} ms`, mebibytes(run[2] * 1024)];
  const links = make(
    "div.actions",
    // A unit test fails at a line of the course's own file, which is not among the student's.
    file && (files.some(({ name }) => name === file) ? link(".link", { student: student.id, case: name, file, line: String(line) }, `${file}:${line}`) : make("code", `${file}:${line}`)),
    link(".link", { case: name }, "Everyone on this case"),
  );
  const heading = make("div.outcome", make("h3", failure?.summary ?? verdictText(run)), make("p.faint", facts.filter(Boolean).join(" · ")), links);
  return [
    make("header", sign(run), make("b.grow", name), link(".link", { student: student.id }, "Close the case")),
    make("div.stack.sheet", heading, ...(failure ? explanation(failure) : []), ...(await wholeRun(index, student))),
  ];
}

/** The file of the address, or else the one that the open case was traced to or starts, or one that any was traced to, or else that of the first finding, or else the first. @param {Student} student @param {number} index @param {Text[]} files */
function fileInView(student, index, files) {
  const named = [place.file, failureOf(student, index)?.location?.file].flatMap((wanted) => files.find(({ name }) => name === wanted) ?? []);
  const withFinding = files.find(({ name }) => name === student.lineFindings[0]?.[0]);
  const started = files.find(({ name }) => `/${name}`.toLowerCase().endsWith(`/${cases[index]?.main}`.toLowerCase()));
  return named[0] ?? started ?? files.find(({ name }) => diagnoses(student, name).size) ?? withFinding ?? files[0];
}

export function clearStage() {
  onStage = { index: -1, files: [] };
  stageRequests++;
  noteFileShown();
  for (const id of ["run", "tabs", "listing"]) byId(id).replaceChildren();
}

/** A look at another file leaves the case open. @param {Student} student */
function drawTabs(student) {
  const { index, files, file } = onStage;
  /** @param {Text} one */
  const tab = (one) => link("", { student: student.id, case: place.case, file: one.name }, one.name, one.role === "provided" && make("span.tag", "provided"));
  const firstFailed = index < 0 ? cases[failedCases(student)[0]]?.name : "";
  const toCase = firstFailed && link(".to-case", { student: student.id, case: firstFailed }, make("span.faint", "Case "), firstFailed);
  fillWith(byId("tabs"), ...files.map((one) => Object.assign(tab(one), { ariaCurrent: String(one === file) })), toCase);
}

/** Brings the line that the open case, or else any, was traced to into view, and scrolls nothing but the code. @param {Student} student */
function showDiagnosis(student) {
  const [code, { file, line } = { file: "", line: 0 }] = [byId("listing"), failureOf(student, onStage.index)?.location];
  const row = (file === onStage.file?.name && code.querySelectorAll(".row")[line - 1]) || code.querySelector(".diagnosed");
  if (row && student.status === "graded") code.scrollTop += row.getBoundingClientRect().top - code.getBoundingClientRect().top - code.clientHeight / 3;
}

/** Draws only the half that has changed, so that the other keeps its place. @param {Student} student */
export async function drawStage(student) {
  if (onStage.student !== student) clearStage();
  const [index, request] = [student.runs.length ? caseIndex(place.case) : -1, ++stageRequests];
  const files = onStage.files.length ? onStage.files : ((await loadDetails(student.code)) ?? []);
  const file = fileInView(student, index, files);
  const [isNewCase, isNewFile] = [index !== onStage.index, !onStage.student || file !== onStage.file];
  const run = isNewCase && index >= 0 ? await runView(student, index, files) : [];
  if (request !== stageRequests) return;

  onStage = { student, index, files, file };
  noteFileShown(file);
  if (isNewCase) fillWith(byId("run"), ...run);
  if (isNewCase) byId("run").scrollTop = 0;
  if (isNewFile) {
    const above = [...preamble(student), student.code !== null && !file && make("p.faint", `The code is not here. ${NO_DETAILS}`)].flatMap((part) => part || []);
    fillWith(byId("listing"), above.length > 0 && make("div.stack.sheet", ...above), file && codeView(student, file));
    byId("listing").scrollTop = 0;
    annotateCode();
  }
  const isNew = isNewCase || isNewFile;
  if (isNew) drawTabs(student);
  if (isNew && !place.line) showDiagnosis(student);
  showCursor(isNew ? "center" : "nearest");
  for (const id of ["run", "listing", "side", "panel-body"]) byId(id).scrollTop = scrollKept(id) ?? byId(id).scrollTop;
  // A mark goes where the address says, so the address must name the file that is in view.
  if (file && place.line && place.file !== file.name) shift({ file: file.name, line: place.file ? "" : place.line });
  // The next student's code is then there before it is asked for.
  const some = isNew ? companions(student) : [];
  loadDetails(some[some.indexOf(student) + 1]?.code ?? null);
}

/** @param {number} step */
export function cycleFiles(step) {
  const { files, file } = onStage;
  const next = file && files.at((files.indexOf(file) + step) % files.length);
  if (next && next !== file) go({ file: next.name, line: "" });
}

/** Only the first step is one that Back returns from. @param {Student} student @param {number} step */
export function cycleFailures(student, step) {
  const failed = failedCases(student);
  const at = failed.indexOf(caseIndex(place.case));
  const next = failed.at((at < 0 && step < 0 ? -1 : at + step) % failed.length);
  if (next !== undefined) (place.case ? shift : go)({ case: cases[next].name, file: "", line: "" });
}
