// Sorts the term's table, and narrows it to a view or a search. The address holds both, so that Back keeps them.
const body = /** @type {HTMLElement} */ (document.querySelector("tbody"));
const search = /** @type {HTMLInputElement} */ (document.querySelector("input"));
const nobody = /** @type {HTMLElement} */ (document.getElementById("nobody"));
const more = /** @type {HTMLElement} */ (document.getElementById("more"));
const views = /** @type {HTMLButtonElement[]} */ ([...document.querySelectorAll(".views button")]);
const headings = [...document.querySelectorAll("thead th")];
const rows = [...body.querySelectorAll("tr")];
/** Thousands of rows take seconds to lay out, so the rest wait until they are asked for. */
const FIRST_ROWS = 300;
const place = new URLSearchParams(location.hash.slice(1));
const collator = new Intl.Collator(undefined, { numeric: true });

/** Text without accents or capitals. @param {string} text */
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
/** @param {HTMLTableRowElement} row */
const who = (row) => row.cells[0].textContent ?? "";

function narrow() {
  const [only, sought] = [place.get("only") ?? "", plain(search.value.trim())];
  for (const view of views) view.setAttribute("aria-pressed", String(view.value === only));
  for (const row of rows) row.hidden = (only !== "" && !row.classList.contains(only)) || !plain(who(row)).includes(sought);
  const shown = [...body.querySelectorAll("tr:not([hidden])")];
  const most = place.get("all") ? shown.length : FIRST_ROWS;
  for (const [index, row] of shown.entries()) row.classList.toggle("beyond", index >= most);
  nobody.hidden = shown.length > 0;
  more.hidden = shown.length <= most;
  more.textContent = `Show all ${shown.length}`;
}

/** Columns are counted from 1, and a minus sign turns the order round. */
const order = () => (headings[Math.abs(Number(place.get("sort"))) - 1] ? Number(place.get("sort")) : 1);

function sort() {
  const [column, direction] = [Math.abs(order()) - 1, Math.sign(order())];
  for (const heading of headings) heading.removeAttribute("aria-sort");
  headings[column].setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  const keyed = rows.map((row) => ({ row, name: who(row), value: Number(row.cells[column].dataset.sort ?? 0) }));
  const byName = column === 0 ? direction : 1;
  keyed.sort((one, other) => direction * (one.value - other.value) || byName * collator.compare(one.name, other.name));
  // Moving rows within a long table is far slower than filling an empty one.
  body.replaceChildren();
  body.append(...keyed.map(({ row }) => row));
  narrow();
}

/** @param {string} key @param {string} value @param {() => void} draw */
function choose(key, value, draw) {
  place.set(key, value);
  draw();
  history.replaceState(null, "", `#${place}`);
}

for (const view of views) view.addEventListener("click", () => choose("only", view.value, narrow));
for (const [index, heading] of headings.entries()) {
  heading.querySelector("button")?.addEventListener("click", () => choose("sort", String(order() === index + 1 ? -order() : index + 1), sort));
}
search.addEventListener("input", () => choose("search", search.value, narrow));
more.addEventListener("click", () => choose("all", "yes", narrow));
search.value = place.get("search") ?? "";
sort();
document.querySelector(".frame")?.classList.add("ready");
