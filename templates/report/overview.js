// The class at a glance: totals, findings, scores, pass rates and the setup.
import { cases, course, findings, graded, passRate, passes, students } from "./data.js";
import { showOnly } from "./grid.js";
import { showCase, showStudent, studentChip } from "./panel.js";
import { button, byId, chips, count, make, mebibytes, showPoints, terms } from "./parts.js";

/** @import { Finding, Student } from "./data.js" */

const KINDS = {
  suspect_case: "Suspect case",
  missed_fault: "Missed fault",
  same_mistake: "Same mistake",
  strictness: "Strictness",
  not_run: "Not run",
};
/** Of each kind, until the rest are asked for. */
const FINDINGS_SHOWN = 3;
const BINS = 10;

function drawTotals() {
  const scores = students.flatMap(({ score }) => score ?? []).sort((one, other) => one - other);
  const mean = scores.reduce((sum, score) => sum + score, 0) / scores.length;
  const median = (scores[scores.length >> 1] + scores[(scores.length - 1) >> 1]) / 2;
  const totals = terms([
    ["Students", String(students.length)],
    ["Cases", String(cases.length)],
    ["Mean", scores.length > 0 && showPoints(mean)],
    ["Median", scores.length > 0 && showPoints(median)],
    ["Full marks", String(scores.filter((score) => score >= course.maxScore).length)],
  ]);
  byId("totals").append(...totals);
}

/** @param {Finding} finding */
function findingItem({ kind, title, detail, students: places, gains, example }) {
  const members = places.map((place) => students[place]);
  const actions = make(
    "div.actions",
    example !== null && button(".link", () => showStudent(members[0], example), "See an example"),
    members.length > 1 && button(".link", () => showOnly(KINDS[kind], members), "Show in the grid"),
  );
  const who = chips(members, (student, index) => studentChip(student, example, gains.length ? ` +${gains[index]}` : ""));
  return make("li", make(`span.kind.${kind}`, KINDS[kind]), make("div", make("h3", title), detail && make("p.faint", detail), who, actions));
}

function drawFindings() {
  for (const kind of Object.keys(KINDS)) {
    const alike = findings.filter((finding) => finding.kind === kind);
    const rest = alike.slice(FINDINGS_SHOWN);
    const expand = () => {
      const items = rest.map(findingItem);
      more.replaceWith(...items);
      items[0].querySelector("button")?.focus();
    };
    const more = make("li", make("span"), make("div", button(".link", expand, `Show ${rest.length} more like these`)));
    byId("findings").append(...alike.slice(0, FINDINGS_SHOWN).map(findingItem), ...(rest.length ? [more] : []));
  }
  if (!findings.length) byId("findings").replaceWith(make("p.faint", "Nothing stands out: no shared mistake, no suspect case, and everyone was run."));
}

/** Full marks have a bar of their own. */
function drawHistogram() {
  /** @type {Student[][]} */
  const bins = Array.from({ length: BINS + 1 }, () => []);
  for (const student of students) {
    if (student.score !== null) bins[Math.min(BINS, Math.floor((student.score * BINS) / course.maxScore + 1e-9))].push(student);
  }
  const tallest = Math.max(1, ...bins.map((bin) => bin.length));
  /** @param {number} index */
  const edge = (index) => showPoints((course.maxScore * index) / BINS);
  const bars = bins.map((bin, index) => {
    const range = index === BINS ? "Full marks" : `From ${edge(index)} to under ${edge(index + 1)}`;
    const bar = make("span.bar");
    bar.style.setProperty("--share", String(bin.length / tallest));
    const column = button("", () => showOnly(range, bin), make("b", bin.length > 0 && String(bin.length)), bar, make("span.edge", edge(index)));
    column.title = column.ariaLabel = `${range}: ${count(bin.length, "student")}`;
    column.toggleAttribute("disabled", bin.length === 0);
    return column;
  });
  byId("histogram").append(...bars);
}

function drawRates() {
  const hardestFirst = [...cases.keys()].sort((one, other) => passes[one] - passes[other]);
  const items = hardestFirst.map((index) => {
    const meter = make("span.meter");
    meter.style.setProperty("--rate", `${passRate(index)}%`);
    const line = button("", () => showCase(index), make("span.name", cases[index].name), meter, make("span.number", `${passRate(index)}%`));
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
    ["Exit code", exit === "zero" ? "must be 0" : "ignored"],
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

export function drawOverview() {
  drawTotals();
  drawFindings();
  drawHistogram();
  drawRates();
  drawSetup();
}
