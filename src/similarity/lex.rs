//! Turns a source's tokens into those that are compared, which leave out what a copier can change freely.

use std::collections::HashSet;
use std::iter::Peekable;
use std::sync::LazyLock;

use crate::model::language::Syntax;
use crate::text::source::tokens::{self as source, TokenKind};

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

const C_KEYWORDS: &str = "auto bool break case catch char class continue default delete do double else enum float for \
    goto if int long namespace new operator private protected public return short signed sizeof struct switch template \
    this throw try typedef typename union unsigned using virtual void while";
const JAVA_KEYWORDS: &str = "boolean break byte case catch char class continue default do double else enum extends \
    finally float for if implements import instanceof int interface long new null package return short super switch \
    this throw throws try void while";
const OTHER_KEYWORDS: &str = "and as break case class continue def do elif else end enum except false False finally fn \
    for from func function if impl import in is lambda let loop match mut None not or pass raise return struct switch \
    then trait true True try use var while with yield";

fn keywords(syntax: Syntax) -> &'static HashSet<&'static str> {
    static SETS: LazyLock<[HashSet<&str>; 3]> =
        LazyLock::new(|| [C_KEYWORDS, JAVA_KEYWORDS, OTHER_KEYWORDS].map(|words| words.split(' ').collect()));
    let [c, java, other] = &*SETS;
    match syntax {
        Syntax::C => c,
        Syntax::Java => java,
        _ => other,
    }
}

/// `<<` and `>>` are left as two tokens each, so that `> >` and `>>` close a template alike.
const PAIRS: [&str; 18] =
    ["++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "==", "!=", "<=", ">=", "&&", "||", "->", "::"];

/// The tokens of `text`, without comments and layout. Of C's directives only `#define` is kept, as a statement.
pub fn lex(text: &str, syntax: Syntax) -> impl Iterator<Item = Token<'_>> {
    let tokens = source::tokens(text.as_bytes(), syntax).peekable();
    Lexer { text, syntax, tokens, line: 0, counted: 0, in_define: false }
}

struct Lexer<'a, Tokens: Iterator> {
    text: &'a str,
    syntax: Syntax,
    tokens: Peekable<Tokens>,
    /// The line that the offset `counted` lies in.
    line: u32,
    counted: usize,
    in_define: bool,
}

impl<'a, Tokens: Iterator<Item = source::Token<'a>>> Iterator for Lexer<'a, Tokens> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            if self.in_define && self.tokens.peek().is_none_or(|next| next.starts_line) {
                self.in_define = false;
                return Some(Token { kind: Kind::Symbol, text: ";", line: self.line });
            }
            let first = self.tokens.next()?;
            self.line += self.text.get(self.counted..first.start)?.matches('\n').count() as u32;
            self.counted = first.start;
            // In Python a string in triple quotes is nearly always documentation.
            let is_documentation = self.syntax == Syntax::Python && matches!(first.text, [a, b, _, _, ..] if a == b);
            if first.is("#") && self.syntax == Syntax::C && !self.in_define {
                self.start_directive(first.end());
            } else if !(first.kind == TokenKind::Quoted && is_documentation) {
                let (kind, end) = self.extend(first);
                return Some(Token { kind, text: self.text.get(first.start..end)?, line: self.line });
            }
        }
    }
}

impl<'a, Tokens: Iterator<Item = source::Token<'a>>> Lexer<'a, Tokens> {
    /// The kind and the end of the token that starts with `first`. A number or an operator may take in what touches it.
    fn extend(&mut self, first: source::Token<'a>) -> (Kind, usize) {
        let mut end = first.end();
        let kind = match first.kind {
            TokenKind::Quoted => Kind::Quoted,
            TokenKind::Word if first.text.first().is_some_and(u8::is_ascii_digit) => {
                while let Some(next) = self.tokens.next_if(|next| next.start == end && (next.is(".") || next.is_word()))
                {
                    end = next.end();
                }
                Kind::Number
            }
            TokenKind::Word if keywords(self.syntax).contains(&*first.spelling()) => Kind::Keyword,
            TokenKind::Word => Kind::Name,
            TokenKind::Symbol => {
                if self.text.get(first.start..first.start + 2).is_some_and(|pair| PAIRS.contains(&pair)) {
                    end = self.tokens.next().map_or(end, |second| second.end());
                }
                Kind::Symbol
            }
        };
        (kind, end)
    }

    /// Passes over the directive whose `#` ends at this offset, or only over the word `define`.
    fn start_directive(&mut self, offset: usize) {
        let line = self.text.get(offset..).and_then(|rest| rest.lines().next()).unwrap_or_default();
        // A `#define` without a value is an include guard.
        let has_value = line.split_whitespace().nth(2).is_some();
        self.in_define = has_value && self.tokens.next_if(|next| next.is("define")).is_some();
        while !self.in_define && self.tokens.next_if(|next| !next.starts_line).is_some() {}
    }
}
