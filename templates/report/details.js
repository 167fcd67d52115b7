// Loads code, inputs and outputs from details/, which src/report/details writes. A page on disk may not fetch, but it
// may load a script, so each file is one call of `graderDetails` with JSON strings.

/**
 * @typedef {object} Text
 * @property {string} name
 * @property {string[]} lines Printable. The last is empty when the text ends with a line feed.
 * @property {boolean} isWhole
 * @property {"own" | "provided" | "input" | "expected" | "sought" | "output"} role
 * @property {number} [case] The index of the case that it belongs to. Several cases share a file.
 * @property {string} [stream] What an output is, or which one an expected text is for.
 */

/** Enough to go back and forth among neighbours, without keeping a whole class in memory. */
const MOST_DETAILS_KEPT = 40;
/** @type {Map<string, Promise<Text[] | null>>} */
const detailsKept = new Map();
/** @type {Promise<unknown>} */
let lastLoad = Promise.resolve();

/** @param {string} name @returns {Promise<Text[] | null>} */
function loadScript(name) {
  return new Promise((resolve) => {
    const script = Object.assign(document.createElement("script"), { src: `details/${name}.js`, charset: "utf-8" });
    Object.assign(window, { graderDetails: resolve });
    script.onload = script.onerror = () => {
      script.remove();
      resolve(null);
    };
    document.head.append(script);
  });
}

/** Null where the folder does not have the file. @param {string | null} name */
export async function loadDetails(name) {
  if (!name) return null;
  // One at a time, since all files call the same function.
  const loading = detailsKept.get(name) ?? lastLoad.then(() => loadScript(name));
  if (!detailsKept.has(name)) lastLoad = loading;
  detailsKept.set(name, loading);
  if (detailsKept.size > MOST_DETAILS_KEPT) detailsKept.delete([...detailsKept.keys()][0]);
  const texts = await loading;
  if (!texts) detailsKept.delete(name);
  return texts;
}

/** @param {Text} text */
export const linesOf = (text) => (text.lines.at(-1) === "" ? text.lines.slice(0, -1) : text.lines);

export const NO_DETAILS = "Keep this page beside its details/ folder, which `grader grade` writes.";
