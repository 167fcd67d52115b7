// Sets of students that an address can name.
import { place } from "./address.js";
import { cases, course, findings, graded, students } from "./data.js";
import { showPoints, words } from "./parts.js";

/** @import { Finding, Student } from "./data.js" */
/** @typedef {{key: string, label: string, members: Student[], isOneMistake?: boolean}} Group */

const BINS = 10;

const studentsById = new Map(students.map((student) => [student.id, student]));
/** @param {string} id */
export const studentNamed = (id) => studentsById.get(id);
export const openStudent = () => studentNamed(place.student);
/** @param {string} name */
export const caseIndex = (name) => cases.findIndex((one) => one.name === name);

/** Full marks have a bin of their own. */
export function scoreGroups() {
  /** @param {number} index */
  const edge = (index) => showPoints((course.maxScore * index) / BINS);
  const bins = Array.from({ length: BINS + 1 }, (_, index) => ({
    key: `score-${edge(index)}`,
    label: index === BINS ? "Full marks" : `From ${edge(index)} to under ${edge(index + 1)}`,
    edge: edge(index),
    members: /** @type {Student[]} */ ([]),
  }));
  for (const student of students) {
    if (student.score !== null) bins[Math.min(BINS, Math.floor((student.score * BINS) / course.maxScore + 1e-9))].members.push(student);
  }
  return bins;
}

/** @param {Finding} finding @returns {Group} */
export function findingGroup(finding) {
  const { kind } = finding;
  const members = finding.students.map((index) => students[index]);
  const isOneMistake = kind === "same_mistake";
  // A regrade reorders the groups of one mistake, so each is named after a member.
  const name = isOneMistake ? members[0].id : findings.filter((other) => other.kind === kind).indexOf(finding) + 1;
  return { key: `${kind}-${name}`, label: words(kind).replace(/^./, (letter) => letter.toUpperCase()), members, isOneMistake };
}

/** The ways in which a case was failed, commonest first. @param {number} index @returns {Group[]} */
export function waysOfFailing(index) {
  /** @type {Map<number, Group>} */
  const ways = new Map();
  for (const student of graded) {
    const way = student.runs[index][5];
    if (typeof way !== "number") continue;
    const key = `like-${student.id}-on-${cases[index].name}`;
    const group = ways.get(way) ?? { key, label: `Fail ${cases[index].name} alike`, members: [], isOneMistake: true };
    group.members.push(student);
    ways.set(way, group);
  }
  return [...ways.values()].sort((one, other) => other.members.length - one.members.length);
}

/** @returns {Group[]} */
export const reviewGroups = () => [
  { key: "unreviewed", label: "Not reviewed", members: students.filter((student) => !student.isReviewed) },
  { key: "outdated", label: "Marked on an earlier version", members: students.filter(({ marks }) => marks.some((mark) => mark.outdated)) },
];

/** @param {string} key @returns {Group | undefined} */
export function groupNamed(key) {
  if (!key) return undefined;
  const ways = cases.flatMap(({ name }, index) => (key.endsWith(`-on-${name}`) ? waysOfFailing(index) : []));
  return [...ways, ...reviewGroups(), ...scoreGroups(), ...findings.map(findingGroup)].find((group) => group.key === key);
}

/** Those who share the student's mistake: on the case that led here, or else on all cases. @param {Student} student */
export function sameMistake(student) {
  const candidates = [groupNamed(place.among), ...findings.map(findingGroup)];
  return candidates.find((group) => group?.isOneMistake && group.members.length > 1 && group.members.includes(student));
}
