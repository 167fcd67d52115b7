// Turns what the reviewer means into rows of the marks file.
import { review } from "./data.js";
import { loadDetails } from "./details.js";
import { newId } from "./drafts.js";
import { studentNamed } from "./groups.js";
import { folded } from "./listing.js";
import { count, signed } from "./parts.js";
import { isMark, rowsOf, save, say } from "./server.js";
import { WHOLE, followSpot } from "./spots.js";

/** @import { Student } from "./data.js" */
/** @import { Draft } from "./drafts.js" */
/** @import { Item, Row, Step } from "./server.js" */
/** @import { Spot } from "./spots.js" */
/** @typedef {{points: number | null, comment: string}} Wording */

const NO_WORDING = { points: null, comment: "" };

/** @param {Wording} wording */
export const inBrief = ({ points, comment }) => [points !== null && signed(points), comment && `“${comment}”`].filter(Boolean).join(" ");
/** @param {Partial<Row>} cells @returns {Row} */
const newRow = (cells) => ({ student: "", id: newId(), ...NO_WORDING, item: "", ...WHOLE, version: "", reviewed: false, ...cells });
/** @param {Student} student @param {Partial<Row>} cells */
const rowFor = (student, cells) => newRow({ student: student.id, version: student.version, ...cells });
/** @param {Student} student @param {string} name */
export const rowsOfItem = (student, name) => rowsOf(student).filter((row) => row.item === name);
/** @param {string} name */
export const itemNamed = (name) => review?.items.find((item) => item.name === name);
/** @param {string} name */
const definitionOf = (name) => review?.rows.find((row) => !row.student && row.item === name);
/** @param {Row} row @param {Spot} spot */
const isAt = (row, spot) => row.file === spot.file && row.line === spot.line;
/** @param {string[]} ids */
const studentsNamed = (ids) => ids.flatMap((id) => studentNamed(id) ?? []);

/** A group's rows share the id of their item's own row, by which `itemOfGroup` knows them. @param {string[]} ids @param {Row} definition */
const rowsForGroup = (ids, { id, item }) => studentsNamed(ids).filter((member) => !rowsOfItem(member, item).length).map((member) => rowFor(member, { id, item }));

/** The item that was given to these students together, if at least half of them still have it. @param {string[]} ids */
export function itemOfGroup(ids) {
  const rows = studentsNamed(ids).flatMap(rowsOf);
  return review?.items.findLast(({ name }) => {
    const id = definitionOf(name)?.id;
    return ids.length > 0 && 2 * rows.filter((row) => row.id === id).length >= ids.length;
  });
}

/** Made of the comment's first words, so that the file is readable and two reviewers' items rarely clash. @param {string} comment */
function newItemName(comment) {
  const stem = (folded(comment).match(/\p{L}+/gu) ?? ["item"]).slice(0, 4).join("-").normalize().slice(0, 32);
  let name = stem;
  for (let number = 2; itemNamed(name); number++) name = `${stem}-${number}`;
  return name;
}

/** A new mark, or one in the place of the draft's old one. @param {Draft} draft @param {Wording} wording @returns {Step} */
function planMark({ id, student, version, spot, old }, wording) {
  const row = old ? { ...old, ...wording } : newRow({ id, student, version, ...spot, ...wording });
  return { change: { remove: old ? [old] : [], add: [row] }, what: `${inBrief(wording)} for ${student}` };
}

/** The same as a rubric item. A mark for a group is one too, so that it stays one mark. @param {Draft} draft @param {Wording} wording @returns {Step} */
function planMarkAsItem(draft, wording) {
  const known = review?.items.find(({ name, comment }) => comment === wording.comment && definitionOf(name));
  if (known && known.points !== wording.points) throw new Error(`The rubric has ${inBrief(known)} already. Edit that item, or choose other words.`);
  const given = draft.isForGroup ? itemOfGroup(draft.group) : undefined;
  if (given && given !== known && given.name !== draft.given) throw new Error("These students were marked meanwhile.");

  const definition = (known && definitionOf(known.name)) ?? newRow({ ...wording, item: newItemName(wording.comment), ...(draft.isForGroup && { id: draft.id }) });
  const { remove, add } = planMark({ ...draft, id: draft.isForGroup ? definition.id : draft.id }, NO_WORDING).change;
  const held = studentsNamed([draft.student]).flatMap((student) => rowsOfItem(student, definition.item));
  const own = held.some((row) => draft.isForGroup || isAt(row, add[0])) ? [] : [{ ...add[0], item: definition.item }];
  const uses = [...own, ...rowsForGroup(draft.isForGroup ? draft.group.filter((id) => id !== draft.student) : [], definition)];
  if (!uses.length) throw new Error(`${inBrief(wording)} was given to ${draft.isForGroup ? "all of them" : draft.student} already.`);
  return { change: { remove, add: known ? uses : [definition, ...uses] }, what: `${inBrief(wording)} for ${uses.length > 1 ? count(uses.length, "student") : uses[0].student}` };
}

/** Rows of the item that have their own points or comment lose them, so that everyone follows. @param {Draft} draft @param {Item} item @param {Wording} wording @returns {Step} */
function planItem({ isForGroup, group }, item, wording) {
  const rows = review?.rows.filter((row) => row.item === item.name) ?? [];
  const worded = rows.filter((row) => row.student && (row.points !== null || row.comment));
  // The item as it was when the form opened, so that the server refuses to overwrite a change made meanwhile.
  const seen = rows.filter((row) => !row.student).map((row) => ({ ...row, points: item.points, comment: item.comment }));
  const definition = { ...(seen[0] ?? newRow({ item: item.name })), ...wording };
  const add = [...worded.map((row) => ({ ...row, ...NO_WORDING })), definition, ...rowsForGroup(isForGroup ? group : [], definition)];
  return { change: { remove: [...worded, ...seen], add }, what: `${inBrief(wording)} for everyone who has it` };
}

/** @param {Draft} draft @param {Wording} wording */
export const saveDraft = (draft, wording) =>
  save(() => (draft.item ? planItem(draft, draft.item, wording) : (draft.isItem || draft.isForGroup ? planMarkAsItem : planMark)(draft, wording)), { key: draft.id });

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
    if (!item) return say(`The rubric has no item ${index + 1}.`);
    const given = rowsOfItem(student, item.name);
    const here = given.filter((row) => spot.line === null || isAt(row, spot));
    if (here.length) return { change: { remove: here, add: [] }, what: `${inBrief(item)} taken from ${student.id}` };
    const whole = given.filter((row) => row.line === null);
    const row = whole.length ? { ...whole[0], ...spot, version: student.version } : rowFor(student, { ...spot, item: item.name });
    return { change: { remove: whole, add: [row] }, what: `${inBrief(item)} for ${student.id}` };
  });

/** @param {Row} row @param {Wording} wording @returns {Step} */
export const planRemoval = (row, wording) => ({ change: { remove: [row], add: [] }, what: `${inBrief(wording)} taken from ${row.student}` });

/** Says that a mark of an earlier version holds for this one, at `spot` or else where its line is now. @param {Student} student @param {Row} row @param {Spot} [spot] */
export async function keepMark(student, row, spot) {
  const files = await loadDetails(student.code);
  return save(() => {
    if (!files && row.line !== null) throw new Error("The code could not be loaded, so the mark's line cannot be found.");
    const now = spot ?? (row.line === null ? row : followSpot(row, files ?? []));
    const where = now.line !== null ? `, on line ${now.line}` : row.line !== null ? `, on ${now.file || "the whole"} with no line, since its line cannot be found` : "";
    return { change: { remove: [row], add: [{ ...row, ...now, version: student.version }] }, what: `the mark kept for ${student.id}${where}` };
  });
}

/** Without `wanted` it turns to the other. @param {Student} student @param {boolean} [wanted] */
export const setReviewed = (student, wanted) =>
  save(() => {
    const isReviewed = wanted ?? !student.isReviewed;
    const ticks = rowsOf(student).filter((row) => row.reviewed);
    // A row that was typed by hand may be a mark as well, and that part stays.
    const marks = ticks.filter(isMark).map((row) => ({ ...row, reviewed: false }));
    const add = isReviewed ? [...marks, rowFor(student, { reviewed: true })] : marks;
    return { change: { remove: ticks, add }, what: `${student.id} ${isReviewed ? "reviewed" : "not reviewed"}` };
  });
