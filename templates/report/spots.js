// The place in the code that a mark is on, and how it is found again in a later version of the submission.
import { place } from "./address.js";

/** @import { Text } from "./details.js" */
/** @typedef {{file: string, line: number | null, line_text: string}} Spot A line of a file, or neither for the whole submission. */

const MOST_LINES_KEPT = 8;
const LONGEST_LINE_KEPT = 160;

/** @type {Spot} */
export const WHOLE = { file: "", line: null, line_text: "" };
/** @type {Text | undefined} */
let fileShown;

/** @param {Text} [file] */
export const noteFileShown = (file) => (fileShown = file);

/** The lines that are not blank, without their layout. @param {Text} file */
const bareLines = (file) =>
  file.lines.map((line, index) => ({ number: index + 1, text: line.trim().replace(/\s+/g, " ").slice(0, LONGEST_LINE_KEPT).trim() })).filter(({ text }) => text);

/** The numbers of the lines at which this run of lines ends. @param {Text} file @param {string[]} run */
function endsOf(file, run) {
  const lines = bareLines(file);
  return lines.filter((_, end) => run.every((text, index) => lines[end + 1 - run.length + index]?.text === text)).map(({ number }) => number);
}

/** Its text is the line's, after as many of the lines above as tell it from every other. @param {Text} file @param {number} line @returns {Spot} */
function spotAt(file, line) {
  const above = bareLines(file).filter(({ number }) => number <= line).map(({ text }) => text);
  const runs = Array.from({ length: MOST_LINES_KEPT }, (_, index) => above.slice(-index - 1));
  return { file: file.name, line, line_text: runs.find((run) => String(endsOf(file, run)) === String(line))?.join("\n") ?? "" };
}

/** The line that the cursor is on, or else the whole submission. @returns {Spot} */
export function currentSpot() {
  if (!place.line || !place.file) return WHOLE;
  return fileShown?.name === place.file ? spotAt(fileShown, Number(place.line)) : { ...WHOLE, file: place.file, line: Number(place.line) };
}

/** Where an earlier version's spot is among these files. A line that is gone, or that is there twice, is not guessed at. @param {Spot} spot @param {Text[]} files @returns {Spot} */
export function followSpot(spot, files) {
  const named = files.filter(({ name }) => name === spot.file);
  const searched = !spot.line_text ? [] : named.length ? named : files;
  const found = searched.flatMap((file) => endsOf(file, spot.line_text.split("\n")).map((line) => ({ file, line })));
  return found.length === 1 ? spotAt(found[0].file, found[0].line) : { ...WHOLE, file: named[0]?.name ?? "" };
}
