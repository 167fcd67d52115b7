// The data that src/report/html.rs embeds. It joins these modules into one, so each import stays on one line and
// top-level names differ from file to file.

/**
 * @typedef {keyof typeof VERDICTS} Verdict
 * @typedef {{number: number, parts: [string, string, string]}} Line
 * @typedef {{rows: {same: boolean, expected: Line | null, got: Line | null}[], more: boolean}} Diff
 * @typedef {[verdict: Verdict, cpuMs: number, memoryKib: number, failure: number | null, credit: number | null, way?: number | null]} Run
 *   Students whose runs of one case have the same `way` failed it for the same cause.
 * @typedef {[source: string, label: string, earned: number, possible: number]} ScoreLine
 *
 * @typedef {object} Failure
 * @property {string} summary
 * @property {string[]} [hints]
 * @property {Diff} [diff]
 * @property {string} [stderr]
 * @property {{text: string, typed: boolean}[]} [screen]
 * @property {{exact: Verdict}} verdicts
 * @property {{kind: string, text: string}} [cause]
 * @property {{file: string, line: number}} [location]
 *
 * @typedef {object} Case
 * @property {string} name
 * @property {string} description
 * @property {number} weight
 * @property {boolean} hidden
 * @property {string} input An excerpt.
 * @property {string | null} command
 * @property {string | null} main
 * @property {string[]} files
 * @property {string} details The name of its file in details/.
 *
 * @typedef {object} Mark
 * @property {number | null} points
 * @property {string} comment
 * @property {string} [item]
 * @property {string} [file]
 * @property {number} [line]
 * @property {boolean} [outdated] It was made on an earlier version of the submission.
 *
 * @typedef {object} Standing What marking can change.
 * @property {number | null} score
 * @property {ScoreLine[]} lines
 * @property {Mark[]} marks
 * @property {boolean} isReviewed
 *
 * @typedef {object} Work
 * @property {string} id
 * @property {string} name
 * @property {keyof typeof STATUSES} status
 * @property {number | null} rawScore
 * @property {string[]} brokenRules
 * @property {[file: string, line: number, message: string][]} lineFindings Where the code breaks a rule.
 * @property {string | null} team
 * @property {number | null} attempt
 * @property {boolean} isUnstable
 * @property {string[]} notes
 * @property {string | null} language
 * @property {string | null} digest
 * @property {string} version What a mark records of the submission that it is made on.
 * @property {string} buildLog
 * @property {string} feedbackFile
 * @property {string | null} code The name of a file in details/, as is `outputs`.
 * @property {string | null} outputs
 * @property {number | null} inputsTried
 * @property {{input: string, expected: string, failure: Failure} | null} counterexample
 * @property {Run[]} runs In the order of the cases.
 *
 * @typedef {Work & Standing} Student
 *
 * @typedef {object} Finding
 * @property {string} kind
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
  not_caught: "?",
  crashed: "!",
  time_limit: "T",
  memory_limit: "M",
  output_limit: "O",
  build_failed: "B",
  skipped: "–",
};

export const STATUSES = {
  graded: "graded",
  build_failed: "did not build",
  no_submission: "handed in no program",
  ungraded: "could not be graded",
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
/** Null on a page that was opened from disk. @type {import("./server.js").Review | null} */
export const review = embedded("review")[0] ?? null;
/** @type {Failure[]} */
export const failures = embedded("failures");

/** Partial credit is not a pass. @param {Run | undefined} run */
export const isPass = (run) => run?.[0] === "passed" && run[4] === null;

export const graded = students.filter((student) => student.status === "graded");
/** For each case, how many of the graded students pass it. */
export const passes = cases.map((_, index) => graded.filter((student) => isPass(student.runs[index])).length);

/** In percent. Only everyone makes 100, and only nobody makes 0. @param {number} index */
export function passRate(index) {
  const rate = (100 * passes[index]) / Math.max(graded.length, 1);
  return Number.isInteger(rate) ? rate : Math.min(99, Math.max(1, Math.round(rate)));
}

/** The indexes of the cases that a student did not pass. @param {Student} student */
export const failedCases = (student) => [...student.runs.keys()].filter((index) => !isPass(student.runs[index]));

/** @param {Student} student @param {number} index */
export function failureOf(student, index) {
  const failure = student.runs[index]?.[3] ?? null;
  return failure === null ? null : failures[failure];
}

/** What tells a failure from others with its summary: its cause, or else a hint, or else the first wrong line. @param {Failure} failure */
export function causeOf({ cause, hints, diff, verdicts }) {
  // The hint on a crash only lists what might cause one.
  const hint = ["wrong_output", "no_output", "passed"].includes(verdicts.exact) ? hints?.[0] : undefined;
  const line = diff?.rows.find(({ same }) => !same)?.got;
  return cause?.text ?? hint ?? (line ? `It wrote ${line.parts.join("")}` : "");
}
