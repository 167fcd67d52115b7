// Colours source code by its comments, strings, numbers and keywords. It only ever splits text, so a language that it
// misreads is coloured wrongly and still shown whole.

/** @typedef {[kind: string, text: string]} Token */

const C_WORDS =
  "auto bool break case catch char class const constexpr continue default delete do double else enum explicit extern false float for " +
  "friend goto if inline int long namespace new nullptr operator override private protected public return short signed sizeof static " +
  "struct switch template this throw true try typedef typename union unsigned using virtual void volatile while";
const JAVA_WORDS = `${C_WORDS} abstract boolean byte extends final finally implements import instanceof interface null package record super throws var`;
const QUOTED = String.raw`"(?:\\[^]|[^"\\\n])*"|'(?:\\[^]|[^'\\\n])*'`;
const SLASHES = String.raw`//.*|/\*[^]*?(?:\*/|$(?![^]))`;

/** @param {string} names @param {string} comment @param {string} string @param {string} keywords */
const syntax = (names, comment, string, keywords) => ({
  names: new RegExp(`(?:^|[./])(?:${names})$`, "i"),
  keywords: new Set(keywords.split(" ")),
  pattern: new RegExp(
    String.raw`(?<remark>${comment})|(?<string>${string})|(?<directive>^[ \t]*#[ \t]*\w+|@\w+)|(?<numeral>\b\d[\w.]*)|(?<word>[\p{L}_][\p{L}\w]*)`,
    "gmu",
  ),
});

const SYNTAXES = [
  syntax("c|h|cc|cpp|cxx|c\\+\\+|hh|hpp|hxx|tpp", SLASHES, `${QUOTED}|(?<=include ?)<[\\w./+]+>`, C_WORDS),
  syntax("java|cs|kt|scala", SLASHES, `"""[^]*?"""|${QUOTED}`, `${JAVA_WORDS} def fun object val when`),
  syntax("js|mjs|ts|go", SLASHES, `${QUOTED}|\`[^\`]*\``, `${JAVA_WORDS} async await defer export func function let of range type`),
  syntax(
    "rs",
    SLASHES,
    String.raw`"(?:\\[^]|[^"\\])*"|'(?:\\.|[^'\\])'`,
    "as break const continue else enum false fn for if impl in let loop match mod move mut pub ref return self static struct trait true type use where while",
  ),
  syntax(
    "py|rb",
    "#.*",
    `"""[^]*?"""|'''[^]*?'''|${QUOTED}`,
    "False None True and as assert async await break class continue def del elif else end except finally for from global if import in is " +
      "lambda nonlocal not or pass raise return try while with yield",
  ),
  syntax("sh|bash|mk|makefile", String.raw`(?<!\S)#.*`, QUOTED, "case do done elif else esac fi for function if in then until while"),
];

/** Each line as its tokens. Plain text has the kind "". @param {string} fileName @param {string[]} lines */
export function highlight(fileName, lines) {
  const [text, language] = [lines.join("\n"), SYNTAXES.find(({ names }) => names.test(fileName))];
  /** @type {Token[][]} */
  const rows = [[]];
  /** @param {string} kind @param {string} piece */
  const add = (kind, piece) =>
    piece.split("\n").forEach((part, index) => {
      if (index > 0) rows.push([]);
      if (part) rows[rows.length - 1].push([kind, part]);
    });
  let done = 0;
  for (const match of language ? text.matchAll(language.pattern) : []) {
    const [kind] = Object.entries(match.groups ?? {}).find(([, value]) => value !== undefined) ?? ["word"];
    if (kind === "word" && !language?.keywords.has(match[0])) continue;
    add("", text.slice(done, match.index));
    add(kind, match[0]);
    done = match.index + match[0].length;
  }
  add("", text.slice(done));
  return lines.length ? rows : [];
}
