// The data that src/report/html.rs embeds. It joins these modules into one, so each import stays on one line and
// top-level names differ from file to file.

/**
 * @typedef {keyof typeof VERDICTS} Verdict
 * @typedef {{number: number, parts: [string, string, string]}} Line
 * @typedef {{rows: {same: boolean, expected: Line | null, got: Line | null}[], more: boolean}} Diff
 * @typedef {{summary: string, hints?: string[], diff?: Diff, stderr?: string, output_digest?: string}} Failure
 * @typedef {[verdict: Verdict, cpuMs: number, memoryKib: number, failure: number | null]} Run
 * @typedef {{name: string, description: string, weight: number, hidden: boolean, input: string}} Case
 *
 * @typedef {object} Student
 * @property {string} id
 * @property {string} name
 * @property {"graded" | "build_failed" | "no_submission" | "ungraded"} status
 * @property {number | null} score
 * @property {number | null} rawScore
 * @property {[points: number, reason: string][]} adjustments
 * @property {string[]} notes
 * @property {string | null} language
 * @property {string | null} digest
 * @property {string} buildLog
 * @property {string} feedbackFile
 * @property {number | null} inputsTried
 * @property {{input: string, expected: string, failure: Failure} | null} counterexample
 * @property {Run[]} runs In the order of the cases.
 *
 * @typedef {object} Finding
 * @property {"suspect_case" | "missed_fault" | "same_mistake" | "strictness" | "not_run"} kind
 * @property {string} title
 * @property {string} detail
 * @property {number[]} students
 * @property {number[]} gains
 * @property {number | null} example
 *
 * @typedef {object} Setup
 * @property {string} sandbox
 * @property {string} compare
 * @property {number | null} tolerance
 * @property {string | null} checker
 * @property {string} exit
 * @property {string[]} args
 * @property {{cpu_ms: number, wall_ms: number, memory_bytes: number, output_bytes: number}} limits
 * @property {Record<string, {version: string, flags: string[]}>} toolchains
 */

/** Each verdict's sign, which tells it apart without colour. */
export const VERDICTS = {
  passed: "✓",
  wrong_output: "✕",
  no_output: "∅",
  crashed: "!",
  time_limit: "T",
  memory_limit: "M",
  output_limit: "O",
  skipped: "–",
};

/** @param {string} name */
const embedded = (name) => JSON.parse(document.getElementById(`data-${name}`)?.textContent ?? "[]");

/** @type {{assignment: string, version: string, maxScore: number, releaseHidden: boolean, setup: Setup, ignored: string[]}} */
export const course = embedded("class")[0];
/** @type {Case[]} */
export const cases = embedded("cases");
/** @type {Student[]} */
export const students = embedded("students");
/** @type {Finding[]} */
export const findings = embedded("findings");
/** @type {Failure[]} */
export const failures = embedded("failures");

export const graded = students.filter((student) => student.status === "graded");
/** For each case, how many of the graded students pass it. */
export const passes = cases.map((_, index) => graded.filter((student) => student.runs[index]?.[0] === "passed").length);

/** In percent. Only everyone makes 100, and only nobody makes 0. @param {number} index */
export function passRate(index) {
  const rate = (100 * passes[index]) / Math.max(graded.length, 1);
  return Number.isInteger(rate) ? rate : Math.min(99, Math.max(1, Math.round(rate)));
}
