// Turns what the reviewer means into rows of the marks file.
import { folded } from "./listing.js";
import { count, signed } from "./parts.js";
import { BLANK_ROW, isMark, review, rowsOf, save, say } from "./server.js";

/** @import { Student } from "./data.js" */
/** @import { Item, Row } from "./server.js" */
/** @typedef {{file: string, line: number | null}} Spot A line of a file, or neither for the whole submission. */
/** @typedef {{points: number | null, comment: string}} Wording */

/** @type {Spot} */
export const WHOLE = { file: "", line: null };

/** @param {Wording} wording */
const inBrief = ({ points, comment }) => [points !== null && signed(points), comment && `“${comment}”`].filter(Boolean).join(" ");
/** @param {Student} student @param {Partial<Row>} cells @returns {Row} */
const rowFor = (student, cells) => ({ ...BLANK_ROW, student: student.id, version: student.version, ...cells });
/** @param {Student} student @param {string} name */
export const rowsOfItem = (student, name) => rowsOf(student).filter((row) => row.item === name);
/** @param {Student[]} group @param {string} item */
const rowsForGroup = (group, item) => group.filter((member) => !rowsOfItem(member, item).length).map((member) => rowFor(member, { item }));

/** Made of the comment's first words, so that the file is readable and two reviewers' items rarely clash. @param {string} comment */
function newItemName(comment) {
  const stem = (folded(comment).match(/\p{L}+/gu) ?? ["item"]).slice(0, 4).join("-").normalize().slice(0, 32);
  let name = stem;
  for (let number = 2; review?.items.some((item) => item.name === name); number++) name = `${stem}-${number}`;
  return name;
}

/**
 * Gives a new mark, or puts one in the place of `old`. A mark for a group is an item, so that it stays one mark.
 * @param {Student} student @param {Spot} spot @param {Wording} wording
 * @param {{old?: Row, isItem: boolean, group: Student[]}} options
 */
export const giveMark = (student, spot, wording, { old, isItem, group }) =>
  save(() => {
    const item = isItem || group.length ? newItemName(wording.comment) : "";
    const own = rowFor(student, { ...spot, ...(item ? { item } : wording), ...(old && { student: old.student, version: old.version }) });
    const others = rowsForGroup(group.filter((member) => member !== student), item);
    const add = item ? [own, { ...BLANK_ROW, ...wording, item }, ...others] : [own];
    return { change: { remove: old ? [old] : [], add }, what: `${inBrief(wording)} for ${group.length ? count(group.length, "student") : student.id}` };
  });

/** Rows of the item that have their own points or comment lose them, so that everyone follows. @param {Item} item @param {Wording} wording @param {Student[]} group */
export const changeItem = (item, wording, group) =>
  save(() => {
    const rows = review?.rows.filter((row) => row.item === item.name) ?? [];
    const worded = rows.filter((row) => row.student && (row.points !== null || row.comment));
    // The item as it was when the form opened, so that the server refuses to overwrite a change made meanwhile.
    const definitions = rows.filter((row) => !row.student).map((row) => ({ ...row, points: item.points, comment: item.comment }));
    const bare = worded.map((row) => ({ ...row, points: null, comment: "" }));
    const add = [...bare, { ...BLANK_ROW, ...wording, item: item.name }, ...rowsForGroup(group, item.name)];
    return { change: { remove: [...worded, ...definitions], add }, what: `${inBrief(wording)} for everyone who has it` };
  });

/** @param {Item} item */
export const removeItem = (item) =>
  save(() => ({ change: { remove: review?.rows.filter((row) => row.item === item.name) ?? [], add: [] }, what: `${inBrief(item)} taken from everyone` }));

/**
 * Gives the item, or takes it back if it is there. On the whole submission "there" is anywhere, and an item that was
 * given on the whole moves to the line, so that one mistake is not charged twice.
 * @param {Student} student @param {Spot} spot @param {number} index
 */
export const toggleItem = (student, spot, index) =>
  save(() => {
    const item = review?.items[index];
    if (!item) return void say(`The rubric has no item ${index + 1}.`);
    const given = rowsOfItem(student, item.name);
    const here = given.filter((row) => spot.line === null || (row.file === spot.file && row.line === spot.line));
    if (here.length) return { change: { remove: here, add: [] }, what: `${inBrief(item)} taken from ${student.id}` };
    const change = { remove: given.filter((row) => row.line === null), add: [rowFor(student, { ...spot, item: item.name })] };
    return { change, what: `${inBrief(item)} for ${student.id}` };
  });

/** @param {Student} student @param {Row} row @param {Wording} wording */
export const removeMark = (student, row, wording) => save(() => ({ change: { remove: [row], add: [] }, what: `${inBrief(wording)} taken from ${student.id}` }));

/** Says that a mark of an earlier version holds for this one. @param {Student} student @param {Row} row */
export const keepMark = (student, row) =>
  save(() => ({ change: { remove: [row], add: [{ ...row, version: student.version }] }, what: `the mark kept for ${student.id}` }));

/** @param {Student} student @param {boolean} isReviewed */
export const setReviewed = (student, isReviewed) =>
  save(() => {
    const ticks = rowsOf(student).filter((row) => row.reviewed);
    // A row that was typed by hand may be a mark as well, and that part stays.
    const marks = ticks.filter(isMark).map((row) => ({ ...row, reviewed: false }));
    const add = isReviewed ? [...marks, rowFor(student, { reviewed: true })] : marks;
    return { change: { remove: ticks, add }, what: `${student.id} ${isReviewed ? "reviewed" : "not reviewed"}` };
  });
