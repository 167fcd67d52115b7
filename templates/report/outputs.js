// What a run was given, what it should have written and what it wrote: round the first difference, and whole.
import { cases, course, failureOf } from "./data.js";
import { NO_DETAILS, linesOf, loadDetails } from "./details.js";
import { button, count, listing, make, section, terms } from "./parts.js";

/** @import { Diff, Failure, Line, Student } from "./data.js" */
/** @import { Text } from "./details.js" */
/** @typedef {[expected: number | null, got: number | null, isSame: boolean]} Pairing Indexes of lines. */

/** Lining up two outputs takes the product of their lengths. Past this, lines are paired by number. */
const MOST_ALIGNED = 2_000_000;
const ROWS_AT_FIRST = 1000;

/** Dims the marks that stand for white space. @param {string} text */
const withMarks = (text) => text.split(/([·↵→]+)/).map((piece, index) => (index % 2 ? make("span.space", piece) : piece));

/** The side of a row that has no line, because the other side has one too many. @param {boolean} isExpected */
const gap = (isExpected) => [make("td.line"), make("td.absent", isExpected ? "extra line ›" : "‹ missing line")];

/** @param {HTMLElement[]} rows @param {string} caption */
function sideBySide(rows, caption) {
  const heading = make("tr", make("th.line"), make("th", "Expected"), make("th.line"), make("th", "Got"));
  return make("table.diff", caption && make("caption", caption), make("thead", heading), make("tbody", ...rows));
}

/** @param {Diff} diff */
function diffTable(diff) {
  /** @param {Line | null} line @param {"expected" | "got"} side @param {boolean} isSame */
  const cells = (line, side, isSame) => {
    if (!line) return gap(side === "expected");
    const [before, marked, after] = line.parts;
    return [make("td.line", String(line.number)), make(isSame ? "td" : `td.${side}`, ...withMarks(before), marked && make("mark", marked), ...withMarks(after))];
  };
  const rows = diff.rows.map(({ same, expected, got }) => make("tr", ...cells(expected, "expected", same), ...cells(got, "got", same)));
  return sideBySide(rows, `· space   → tab   ↵ end of line${diff.more ? "   The outputs go on below these lines." : ""}`);
}

/** @param {Failure} failure */
export const explanation = (failure) => [
  failure.screen && make("div", make("h4", "Screen"), make("pre.screen", ...failure.screen.map(({ text, typed }) => (typed ? make("kbd", text) : text)))),
  failure.diff && diffTable(failure.diff),
  ...(failure.hints ?? []).map((hint) => make("p.hint", hint)),
  listing("Standard error", failure.stderr),
];

/** Pairs lines so that the fewest rows differ. @param {string[]} one @param {string[]} other */
function align(one, other) {
  let start = 0;
  while (start < one.length && one[start] === other[start]) start++;
  const [height, width] = [one.length - start, other.length - start];
  const table = height * width <= MOST_ALIGNED ? new Uint32Array(height * width) : null;
  /** How many rows differ from these two lines on. @param {number} row @param {number} column */
  const cost = (row, column) =>
    row === one.length || column === other.length ? one.length - row + other.length - column : (table?.[(row - start) * width + column - start] ?? 0);
  for (let row = one.length - 1; table && row >= start; row--) {
    for (let column = other.length - 1; column >= start; column--) {
      const paired = cost(row + 1, column + 1) + Number(one[row] !== other[column]);
      table[(row - start) * width + column - start] = Math.min(paired, cost(row + 1, column) + 1, cost(row, column + 1) + 1);
    }
  }
  /** @type {Pairing[]} */
  const pairs = [];
  for (let row = 0, column = 0; row < one.length || column < other.length; ) {
    if (row === one.length) pairs.push([null, column++, false]);
    else if (column === other.length) pairs.push([row++, null, false]);
    else if (one[row] === other[column]) pairs.push([row++, column++, true]);
    else if (!table || cost(row + 1, column + 1) < cost(row, column)) pairs.push([row++, column++, false]);
    else if (cost(row + 1, column) < cost(row, column)) pairs.push([row++, null, false]);
    else pairs.push([null, column++, false]);
  }
  return pairs;
}

/** A line without what the assignment's comparison forgives. @param {string} line */
function comparable(line) {
  if (course.setup.compare === "exact") return line;
  const trimmed = line.replace(/\\x0d$/, "").trimEnd();
  return course.setup.compare === "trim" ? trimmed : trimmed.trim().split(/\s+/).join(" ");
}

/** @param {Text} text @param {string} what */
const cutNote = (text, what) => !text.isWhole && linesOf(text).length > 0 && make("p.faint", `Only the first ${count(linesOf(text).length, "line")} of ${what} are kept.`);

/** @param {Text} expected @param {Text} got */
function wholeTable(expected, got) {
  const sides = { expected: linesOf(expected), got: linesOf(got) };
  const texts = { expected, got };
  /** @param {"expected" | "got"} side @param {number} index */
  const isUnended = (side, index) => texts[side].isWhole && index === texts[side].lines.length - 1;
  /** @param {"expected" | "got"} side */
  const compared = (side) => sides[side].map((line, index) => comparable(line) + (course.setup.compare === "exact" && isUnended(side, index) ? "\n" : ""));
  const pairs = align(compared("expected"), compared("got"));
  // Past the point where one side was cut, nothing is known of what differs.
  while ((!got.isWhole && pairs.at(-1)?.[1] === null) || (!expected.isWhole && pairs.at(-1)?.[0] === null)) pairs.pop();
  /** @param {"expected" | "got"} side @param {number | null} index @param {boolean} isSame */
  const cells = (side, index, isSame) => {
    if (index === null) return gap(side === "expected");
    const line = sides[side][index];
    const body = isSame ? line : line.trimEnd();
    const tail = line.slice(body.length).replaceAll(" ", "·").replaceAll("\t", "→");
    return [make("td.line", String(index + 1)), make(isSame ? "td" : `td.${side}`, body, tail && make("span.space", tail), isUnended(side, index) && make("span.tag", "no line end"))];
  };
  /** @param {Pairing} pairing */
  const row = ([one, other, isSame]) => make("tr", ...cells("expected", one, isSame), ...cells("got", other, isSame));
  const table = sideBySide(pairs.slice(0, ROWS_AT_FIRST).map(row), "");
  const showRest = () => {
    for (const pairing of pairs.slice(ROWS_AT_FIRST)) table.lastElementChild?.append(row(pairing));
    rest.remove();
  };
  const rest = button(".link", showRest, `Show the other ${count(pairs.length - ROWS_AT_FIRST, "line")}`);
  const key = make("p.faint", "Coloured rows differ as text. The verdict above says which difference counted.");
  return make("div.stack.whole", table, key, pairs.length > ROWS_AT_FIRST && rest, cutNote(expected, "the expected output"), cutNote(got, "the output"));
}

/** @param {string} title @param {Text} text */
const wholeListing = (title, text) => section(title, linesOf(text).length ? make("pre", linesOf(text).join("\n")) : make("p.faint", text.isWhole ? "Empty." : "It is not text."), cutNote(text, "this"));

/**
 * A case's command, input and expected output, beside a student's output if one is named.
 * @param {number} index @param {Student} [student]
 */
export async function wholeRun(index, student) {
  const { name, input, command, files, details } = cases[index];
  const failure = student && failureOf(student, index);
  const [ofCases, outputs] = await Promise.all([loadDetails(details), failure && loadDetails(student.outputs)]);
  const facts = terms([
    ["Command", command && make("code", command)],
    ["Files", files.join("\n")],
  ]);
  const start = facts.length > 0 && make("dl.facts", ...facts);
  const ofCase = ofCases?.filter((text) => text.case === index);
  if (!ofCase) return [start, listing("Input", input), make("p.faint", `The whole texts are not here. ${NO_DETAILS}`)];
  const inputs = ofCase.filter((text) => text.role === "input").map((text) => wholeListing(text.name ? `Input file ${text.name}` : "Input", text));
  const [got, ...misplaced] = outputs?.filter((text) => text.name === name) ?? [];
  const wanted = ofCase.filter((text) => text.role === "expected" || text.role === "sought");
  const isOnScreen = got && failure?.screen?.map(({ text }) => text).join("") === got.lines.join("\n");
  const compared = got && wanted.find((text) => text.stream === got.stream && text.role === "expected" && (text.isWhole || linesOf(text).length > 0));
  return [
    start,
    // A dialogue has no input file, and its steps stand in place of one.
    !ofCase.some((text) => text.role === "input" && !text.name) && listing("Input", input),
    ...inputs,
    got && (compared ? section(`The whole ${got.stream}`, wholeTable(compared, got)) : isOnScreen ? null : wholeListing(`The program's ${got.stream}`, got)),
    ...misplaced.map((text) => wholeListing(`Written to ${text.stream} instead`, text)),
    ...wanted.filter((text) => text !== compared).map((text) => wholeListing(text.role === "sought" ? `Sought in the ${text.stream}` : `Expected ${text.stream}`, text)),
  ];
}
