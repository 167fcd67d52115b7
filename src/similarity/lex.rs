//! Cuts source text into tokens. Any text will do: what is not understood becomes a symbol.

use std::collections::HashSet;
use std::sync::LazyLock;

use crate::text::escape::is_invisible;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Chosen by the author, so its spelling never counts.
    Name,
    Keyword,
    Number,
    /// A string or character literal.
    Quoted,
    Symbol,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    /// Counted from 0.
    pub line: u32,
}

impl Token<'_> {
    /// A token that a rewrite puts in this one's place.
    pub fn respelled(self, kind: Kind, text: &'static str) -> Token<'static> {
        Token { kind, text, line: self.line }
    }

    /// Whether this is one of `texts`.
    pub fn among(&self, texts: &[&str]) -> bool {
        texts.contains(&self.text)
    }
}

/// The text of the token at `index`, or nothing past the end.
pub fn text_at<'a>(tokens: &[Token<'a>], index: usize) -> &'a str {
    tokens.get(index).map_or("", |token| token.text)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    C,
    Java,
    Python,
    Rust,
    Other,
}

const C_KEYWORDS: &str = "auto bool break case catch char class continue default delete do double else enum float for \
    goto if int long namespace new operator private protected public return short signed sizeof struct switch template \
    this throw try typedef typename union unsigned using virtual void while";
const JAVA_KEYWORDS: &str = "boolean break byte case catch char class continue default do double else enum extends \
    finally float for if implements import instanceof int interface long new null package return short super switch \
    this throw throws try void while";
const OTHER_KEYWORDS: &str = "and as break case class continue def do elif else end enum except false False finally fn \
    for from func function if impl import in is lambda let loop match mut None not or pass raise return struct switch \
    then trait true True try use var while with yield";

impl Dialect {
    pub fn of(path: &str) -> Self {
        match path.rsplit_once('.').map_or("", |(_, extension)| extension).to_ascii_lowercase().as_str() {
            "c" | "h" | "cpp" | "cc" | "cxx" | "c++" | "hpp" | "hh" | "hxx" | "tpp" | "ipp" | "inl" | "inc" => Self::C,
            "java" => Self::Java,
            "py" => Self::Python,
            "rs" => Self::Rust,
            _ => Self::Other,
        }
    }

    fn keywords(self) -> &'static HashSet<&'static str> {
        static SETS: LazyLock<[HashSet<&str>; 3]> =
            LazyLock::new(|| [C_KEYWORDS, JAVA_KEYWORDS, OTHER_KEYWORDS].map(|words| words.split(' ').collect()));
        let [c, java, other] = &*SETS;
        match self {
            Self::C => c,
            Self::Java => java,
            _ => other,
        }
    }
}

/// `<<` and `>>` are left as two tokens each, so that `> >` and `>>` close a template alike.
const PAIRS: [&str; 18] =
    ["++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "==", "!=", "<=", ">=", "&&", "||", "->", "::"];

/// The tokens of `text`, without comments and layout. Of C's directives only `#define` is kept, as a statement.
pub fn lex(text: &str, dialect: Dialect) -> impl Iterator<Item = Token<'_>> {
    Lexer { rest: text, dialect, line: 0, in_define: false }
}

struct Lexer<'a> {
    rest: &'a str,
    dialect: Dialect,
    line: u32,
    in_define: bool,
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            let first = self.rest.chars().next()?;
            if self.in_define && first == '\n' {
                self.in_define = false;
                return Some(Token { kind: Kind::Symbol, text: ";", line: self.line });
            }
            let line = self.line;
            let (kind, length) = self.measure(first);
            let (text, rest) = self.rest.split_at_checked(length).unwrap_or((self.rest, ""));
            self.rest = rest;
            self.line += text.bytes().filter(|&byte| byte == b'\n').count() as u32;
            if let Some(kind) = kind {
                return Some(Token { kind, text, line });
            }
        }
    }
}

impl Lexer<'_> {
    /// The kind and the length of what comes next; no kind for what is skipped.
    fn measure(&mut self, first: char) -> (Option<Kind>, usize) {
        let rest = self.rest;
        match first {
            '\\' if rest.starts_with("\\\n") => (None, 2),
            _ if first.is_whitespace() || is_invisible(first) => (None, first.len_utf8()),
            '/' if self.dialect != Dialect::Python && rest.starts_with("//") => (None, line_length(rest)),
            '/' if self.dialect != Dialect::Python && rest.starts_with("/*") => (None, through(rest, 2, "*/")),
            '#' if self.dialect == Dialect::C && !self.in_define => self.directive(),
            '#' if matches!(self.dialect, Dialect::Python | Dialect::Other) => (None, line_length(rest)),
            // In Python these are nearly always documentation.
            '"' if self.dialect == Dialect::Python && rest.starts_with("\"\"\"") => (None, through(rest, 3, "\"\"\"")),
            '\'' if self.dialect == Dialect::Python && rest.starts_with("'''") => (None, through(rest, 3, "'''")),
            '"' | '\'' => match quoted_length(rest, first) {
                Some(length) if !self.is_lifetime(length) => (Some(Kind::Quoted), length),
                _ => (Some(Kind::Symbol), 1),
            },
            '0'..='9' => (Some(Kind::Number), run(rest, |next| next.is_ascii_alphanumeric() || next == '.')),
            _ if is_letter(first) => {
                let length = run(rest, is_letter);
                let known = rest.get(..length).is_some_and(|word| self.dialect.keywords().contains(word));
                (Some(if known { Kind::Keyword } else { Kind::Name }), length)
            }
            _ if rest.get(..2).is_some_and(|pair| PAIRS.contains(&pair)) => (Some(Kind::Symbol), 2),
            _ => (Some(Kind::Symbol), first.len_utf8()),
        }
    }

    fn directive(&mut self) -> (Option<Kind>, usize) {
        let after = self.rest.trim_start_matches(['#', ' ', '\t']);
        let start = self.rest.len() - after.len();
        // A `#define` without a value is an include guard.
        let defines = after.get(..line_length(after)).is_some_and(|line| line.split_whitespace().nth(2).is_some());
        if after.starts_with("define") && defines {
            self.in_define = true;
            (None, start + "define".len())
        } else {
            let line = after.get(..line_length(after)).unwrap_or(after);
            (None, start + line.find("/*").unwrap_or(line.len()))
        }
    }

    fn is_lifetime(&self, length: usize) -> bool {
        self.dialect == Dialect::Rust && self.rest.starts_with('\'') && !self.rest.starts_with("'\\") && length > 3
    }
}

fn is_letter(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

fn run(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|character| !belongs(character)).unwrap_or(text.len())
}

fn line_length(text: &str) -> usize {
    text.find('\n').unwrap_or(text.len())
}

/// The length up to and with `closer`. A comment that never closes ends with its line, so it hides no code.
fn through(text: &str, opener: usize, closer: &str) -> usize {
    let found = text.get(opener..).and_then(|body| body.find(closer));
    found.map_or_else(|| line_length(text), |at| opener + at + closer.len())
}

/// None when the quote does not close on its line.
fn quoted_length(text: &str, quote: char) -> Option<usize> {
    let mut characters = text.char_indices().skip(1);
    while let Some((at, character)) = characters.next() {
        match character {
            '\\' => drop(characters.next()),
            '\n' => return None,
            _ if character == quote => return Some(at + 1),
            _ => {}
        }
    }
    None
}
