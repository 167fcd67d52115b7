// Who is listed, and in what order: the address's group, search and sort.
import { place } from "./address.js";
import { STATUSES, VERDICTS, causeOf, failures, isPass, students } from "./data.js";
import { caseIndex, groupNamed } from "./groups.js";
import { words } from "./parts.js";

/** @import { Student } from "./data.js" */

/** These letters carry their accent inside, where normalising does not reach it. */
const PLAIN_LETTERS = new Map(Object.entries({ ø: "o", ł: "l", đ: "d", ð: "d", ı: "i", ß: "ss", æ: "ae", œ: "oe", þ: "th" }));
const collator = new Intl.Collator(undefined, { numeric: true });
let rowsListed = students;

/** Without accents or capitals. @param {string} text */
export function folded(text) {
  const bare = text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  return bare.replace(/[^ -~]/g, (letter) => PLAIN_LETTERS.get(letter) ?? letter);
}

/** What a student is flagged with in the grid, and the words that find each flag. */
export const FLAGS = [
  { name: "rule", sign: "§", label: "broken rule", holds: (/** @type {Student} */ one) => one.brokenRules.length > 0 },
  { name: "unstable", sign: "≈", label: "unstable", holds: (/** @type {Student} */ one) => one.isUnstable },
  { name: "outdated", sign: "⚠", label: "marked on an earlier version", holds: (/** @type {Student} */ one) => one.marks.some((mark) => mark.outdated) },
  { name: "marked", sign: "✎", label: "has marks", holds: (/** @type {Student} */ one) => one.marks.length > 0 },
  { name: "reviewed", sign: "✓", label: "reviewed", holds: (/** @type {Student} */ one) => one.isReviewed },
];

/** The lines of a score that do not come from the cases. @param {Student} student */
export const adjustmentsOf = (student) => student.lines.filter(([source]) => source !== "group");

/** @type {string[] | undefined} */
let causesFolded;

/** Whether one of the student's failures is explained in these words. @param {Student} student @param {string} query */
function hasCause(student, query) {
  causesFolded ??= failures.map((failure) => folded([failure.summary, words(failure.cause?.kind ?? ""), causeOf(failure)].join("\n")));
  return student.runs.some(([, , , failure]) => failure !== null && causesFolded?.[failure].includes(query));
}

/** A name's words may come in any order. Anything else is found as a phrase. @param {Student} student @param {string} query */
function matches(student, query) {
  const who = folded(`${student.id} ${student.name} ${student.team ?? ""}`);
  if (query.split(/[\s,]+/).every((word) => who.includes(word))) return true;
  const facts = [
    ...(student.status === "graded" ? [] : [words(student.status), STATUSES[student.status]]),
    ...new Set(student.runs.flatMap((run) => (isPass(run) ? [] : run[4] === null ? words(run[0]) : "partial credit"))),
    ...FLAGS.filter((flag) => flag.holds(student)).map((flag) => flag.label),
    ...(student.runs.some(([verdict]) => verdict === "build_failed") ? [STATUSES.build_failed] : []),
    ...student.brokenRules,
    ...adjustmentsOf(student).map(([source, label]) => `${words(source)} ${label}`),
    ...student.marks.map((mark) => mark.comment),
  ];
  return query === "not reviewed" ? !student.isReviewed : folded(facts.join("\n")).includes(query) || hasCause(student, query);
}

/** The address says `student`, `score` or `case-NAME`, after a minus for the reverse order. */
export const sorting = () => ({ column: place.sort.replace(/^-/, "") || "student", isDescending: place.sort.startsWith("-") });

/** Marks do not call this, so that nobody changes place while they are being gone through. */
export function relist() {
  const query = folded(place.search.trim());
  const { column, isDescending } = sorting();
  const [index, verdicts] = [caseIndex(column.replace(/^case-/, "")), Object.keys(VERDICTS)];
  /** @param {Student} student */
  const rank = (student) => (column === "score" ? (student.score ?? -1) : (student.runs[index]?.[4] ?? 1) - 2 * verdicts.indexOf(student.runs[index]?.[0]));
  /** @param {Student} one @param {Student} other */
  const byName = (one, other) => collator.compare(one.id, other.id);
  /** @type {typeof byName} */
  const order = column === "student" ? byName : (one, other) => rank(one) - rank(other);
  rowsListed = (groupNamed(place.only)?.members ?? students).filter((student) => matches(student, query));
  rowsListed.sort((one, other) => (isDescending ? -1 : 1) * order(one, other) || byName(one, other));
}

export const listed = () => rowsListed;

/** Those whom next and previous go through. @param {Student} student */
export function companions(student) {
  return [groupNamed(place.among)?.members, rowsListed].find((some) => some?.includes(student)) ?? students;
}

/** Those who were said to be done, while that is being saved. @type {Set<Student>} */
export const finishing = new Set();

/** The first who is not reviewed, going round from a student or from the top. @param {Student} [student] */
export function nextUnreviewed(student) {
  const some = student ? companions(student) : rowsListed;
  const at = student ? some.indexOf(student) : -1;
  return [...some.slice(at + 1), ...some.slice(0, Math.max(at, 0))].find((other) => !other.isReviewed && !finishing.has(other));
}
