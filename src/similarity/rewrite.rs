//! Gives one spelling to statements and conditions that mean the same.

use super::lex::{Kind, Token, text_at};
use super::statement::Statement;

pub const ASSIGNMENTS: [&str; 9] = ["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="];
const TYPE_WORDS: [&str; 16] = [
    "auto", "bool", "boolean", "byte", "char", "double", "enum", "float", "int", "long", "short", "signed", "struct",
    "typename", "unsigned", "void",
];
const QUALIFIERS: [&str; 8] = ["const", "constexpr", "final", "inline", "register", "static", "volatile", "noexcept"];

/// Drops the words that can be added at will, and spells each constant and operator one way.
pub fn plain_words<'a>(tokens: impl Iterator<Item = Token<'a>>) -> Vec<Token<'a>> {
    let mut plain: Vec<Token> = Vec::new();
    for token in tokens {
        match token.text {
            "::" if plain.pop_if(|last| last.text == "std").is_some() => {}
            "true" => plain.push(token.respelled(Kind::Number, "1")),
            "false" | "NULL" | "nullptr" => plain.push(token.respelled(Kind::Number, "0")),
            "and" => plain.push(token.respelled(Kind::Symbol, "&&")),
            "or" => plain.push(token.respelled(Kind::Symbol, "||")),
            "not" => plain.push(token.respelled(Kind::Symbol, "!")),
            _ if token.among(&QUALIFIERS) => {}
            _ => plain.push(token),
        }
    }
    plain
}

/// The positions of the tokens that no bracket encloses.
fn outermost<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = (usize, &'t Token<'a>)> {
    let mut depth = 0_usize;
    tokens.iter().enumerate().filter(move |(_, token)| {
        match token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            _ => return depth == 0,
        }
        false
    })
}

/// The parts between outermost separators, each with the separator after it.
fn split<'t, 'a>(tokens: &'t [Token<'a>], separators: &[&str]) -> Vec<(&'t [Token<'a>], Option<Token<'a>>)> {
    let mut parts = Vec::new();
    let mut start = 0;
    for (at, &separator) in outermost(tokens).filter(|(_, token)| token.among(separators)) {
        parts.push((&tokens[start..at], Some(separator)));
        start = at + 1;
    }
    parts.push((&tokens[start..], None));
    parts
}

/// `keyword` and its test, in which `a > b` is turned into `b < a`. No test is a true one.
pub fn condition<'a>(keyword: Token<'a>, test: &[Token<'a>]) -> Vec<Token<'a>> {
    let mut head = vec![keyword];
    if test.is_empty() {
        head.push(keyword.respelled(Kind::Number, "1"));
    }
    for (clause, joint) in split(test, &["&&", "||"]) {
        match split(clause, &["<", ">", "<=", ">="])[..] {
            [(left, Some(sign)), (right, None)] if sign.among(&[">", ">="]) => {
                let turned = sign.respelled(Kind::Symbol, if sign.text == ">" { "<" } else { "<=" });
                head.extend([right, &[turned], left].concat());
            }
            _ => head.extend(clause),
        }
        head.extend(joint);
    }
    head
}

/// Appends what stood before one semicolon: a statement for each variable declared, or each part between commas.
pub fn simple_statements<'a>(tokens: &[Token<'a>], out: &mut Vec<Statement<'a>>) {
    if matches!((text_at(tokens, 0), text_at(tokens, 1)), ("", _) | ("using", "namespace") | ("import", _)) {
        return;
    }
    match type_length(tokens) {
        Some(length) => out.extend(split(&tokens[length..], &[","]).into_iter().map(|(part, _)| declaration(part))),
        None => out.extend(split(tokens, &[","]).into_iter().map(|(part, _)| Statement::simple(assignment(part)))),
    }
}

/// Where the first declarator starts, if this is a declaration.
fn type_length(tokens: &[Token]) -> Option<usize> {
    let mut at = tokens.iter().take_while(|token| token.among(&TYPE_WORDS)).count();
    if at == 0 || matches!(text_at(tokens, at - 1), "struct" | "enum" | "typename") {
        loop {
            tokens.get(at).filter(|token| token.kind == Kind::Name)?;
            at += 1;
            if text_at(tokens, at) == "<" {
                let mut open = 0;
                at += 1 + tokens.iter().skip(at).position(|token| {
                    open += i32::from(token.text == "<") - i32::from(token.text == ">");
                    open == 0
                })?;
            }
            if text_at(tokens, at) != "::" {
                break;
            }
            at += 1;
        }
    }
    let name = tokens.iter().skip(at).find(|token| !token.among(&["*", "&", "&&"]))?;
    (name.kind == Kind::Name).then_some(at)
}

/// Types are left out, and so is a declaration that only names a variable: both can change or move at no cost.
fn declaration<'a>(declarator: &[Token<'a>]) -> Statement<'a> {
    let named: Vec<_> = declarator.iter().skip_while(|token| token.among(&["*", "&", "&&"])).copied().collect();
    let declares = named.first().map(|name| name.text);
    Statement { head: if named.len() > 1 { named } else { Vec::new() }, body: None, declares }
}

/// `i++`, `++i` and `i = i + 1` all become `i += 1`.
fn assignment<'a>(tokens: &[Token<'a>]) -> Vec<Token<'a>> {
    let parts = split(tokens, &ASSIGNMENTS);
    match (tokens, &parts[..]) {
        ([sign, target @ ..] | [target @ .., sign], [_]) if sign.among(&["++", "--"]) => {
            let by = sign.respelled(Kind::Symbol, if sign.text == "++" { "+=" } else { "-=" });
            [target, &[by, sign.respelled(Kind::Number, "1")]].concat()
        }
        (_, [(target, Some(sign)), (value, None)]) if sign.text == "=" => {
            let repeats = target.iter().enumerate().all(|(at, token)| token.text == text_at(value, at));
            let operator = text_at(value, target.len());
            let compound = ASSIGNMENTS.iter().find(|compound| compound.strip_suffix('=') == Some(operator));
            match (compound, value.get(target.len() + 1..)) {
                (Some(compound), Some(rest)) if repeats => {
                    [*target, &[sign.respelled(Kind::Symbol, compound)], rest].concat()
                }
                _ => tokens.to_vec(),
            }
        }
        _ => tokens.to_vec(),
    }
}
