// The class at a glance: totals, findings, scores, pass rates and the setup.
import { link } from "./address.js";
import { cases, course, findings, graded, passRate, passes, review, students } from "./data.js";
import { showOnly } from "./grid.js";
import { findingGroup, scoreGroups } from "./groups.js";
import { markGroup } from "./marking.js";
import { button, byId, chips, count, make, mebibytes, showPoints, terms } from "./parts.js";

/** @import { Finding, Student } from "./data.js" */

/** Of each kind, until the rest are asked for. */
const FINDINGS_SHOWN = 3;

function drawTotals() {
  const scores = students.flatMap(({ score }) => score ?? []).sort((one, other) => one - other);
  const mean = scores.reduce((sum, score) => sum + score, 0) / scores.length;
  const median = (scores[scores.length >> 1] + scores[(scores.length - 1) >> 1]) / 2;
  const reviewed = students.filter((student) => student.isReviewed).length;
  const totals = terms([
    ["Students", String(students.length)],
    ["Cases", String(cases.length)],
    ["Mean", scores.length > 0 && showPoints(mean)],
    ["Median", scores.length > 0 && showPoints(median)],
    ["Full marks", String(scores.filter((score) => score >= course.maxScore).length)],
    ["Reviewed", (review !== null || reviewed > 0) && String(reviewed)],
  ]);
  byId("totals").replaceChildren(...totals);
}

/** @param {Finding} finding */
function findingItem(finding) {
  const { kind, title, detail, gains, example } = finding;
  const group = findingGroup(finding);
  /** @param {Student} student */
  const placeOf = (student) => ({ student: student.id, case: example === null ? "" : cases[example].name, among: group.key });
  const actions = make(
    "div.actions",
    example !== null && link(".link", placeOf(group.members[0]), "See an example"),
    button(".link", () => showOnly(group), "Show in the grid"),
    review && kind === "same_mistake" && button(".link", () => markGroup(placeOf(group.members[0])), `Mark all ${group.members.length}`),
  );
  const who = chips(group.members, (student, index) => link(".chip", placeOf(student), student.id, gains.length > 0 && make("b", ` +${gains[index]}`)));
  return make("li", make(`span.kind.${kind}`, group.label), make("div", make("h3", title), detail && make("p.faint", detail), who, actions));
}

let findingsDrawn = "";

function drawFindings() {
  // Most marks change no finding, and drawing them again would fold up what was expanded.
  const now = JSON.stringify(findings);
  if (now === findingsDrawn) return;
  findingsDrawn = now;
  byId("findings").replaceChildren();
  for (const kind of new Set(findings.map((finding) => finding.kind))) {
    const alike = findings.filter((finding) => finding.kind === kind);
    const rest = alike.slice(FINDINGS_SHOWN);
    const expand = () => {
      const items = rest.map(findingItem);
      more.replaceWith(...items);
      items[0].querySelector("a")?.focus();
    };
    const more = make("li", make("span"), make("div", button(".link", expand, `Show ${rest.length} more like these`)));
    byId("findings").append(...alike.slice(0, FINDINGS_SHOWN).map(findingItem), ...(rest.length ? [more] : []));
  }
  byId("no-findings").hidden = findings.length > 0;
}

function drawHistogram() {
  const bins = scoreGroups();
  const tallest = Math.max(1, ...bins.map((bin) => bin.members.length));
  const bars = bins.map((bin) => {
    const size = bin.members.length;
    const bar = make("span.bar");
    bar.style.setProperty("--share", String(size / tallest));
    const column = button("", () => showOnly(bin), make("b", size > 0 && String(size)), bar, make("span.edge", bin.edge));
    column.title = column.ariaLabel = `${bin.label}: ${count(size, "student")}`;
    column.toggleAttribute("disabled", size === 0);
    return column;
  });
  byId("histogram").replaceChildren(...bars);
}

function drawRates() {
  const hardestFirst = [...cases.keys()].sort((one, other) => passes[one] - passes[other]);
  const items = hardestFirst.map((index) => {
    const meter = make("span.meter");
    meter.style.setProperty("--rate", `${passRate(index)}%`);
    const line = link("", { case: cases[index].name }, make("span.name", cases[index].name), meter, make("span.number", `${passRate(index)}%`));
    line.title = `${cases[index].name}: ${passes[index]} of ${graded.length} pass`;
    return make("li", line);
  });
  byId("rates").append(...items);
}

function drawSetup() {
  const { sandbox, compare, tolerance, checker, exit, args, limits, toolchains } = course.setup;
  const times = `${limits.cpu_ms / 1000} s of CPU, ${limits.wall_ms / 1000} s in all`;
  const facts = terms([
    ["Outputs judged by", checker ? `the checker ${checker}` : `${compare}${tolerance === null ? "" : `, within ${tolerance}`}`],
    ["Exit code", { zero: "must be 0", nonzero: "must not be 0", ignore: "ignored" }[exit] ?? `must be ${exit}`],
    ["Arguments", args.join(" ")],
    ["Limits", `${times}, ${mebibytes(limits.memory_bytes)} of memory, ${mebibytes(limits.output_bytes)} of output`],
    ...Object.entries(toolchains).map(([name, { version, flags }]) => /** @type {[string, string]} */ ([name, [version, ...flags].join(" ")])),
    ["Sandbox", sandbox],
    ["Hidden cases", course.releaseHidden ? "released in feedback" : "name and verdict only in feedback"],
    ["Left out of the download", course.ignored.join("\n")],
    ["Grader", course.version],
  ]);
  byId("setup").append(...facts);
}

/** What marks can change. */
export function drawScores() {
  drawTotals();
  drawFindings();
  drawHistogram();
}

export function drawOverview() {
  drawScores();
  drawRates();
  drawSetup();
}
