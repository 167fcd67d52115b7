//! Turns a submission's files into passages: runs of normalised tokens whose order among themselves does not matter.

use std::collections::HashMap;

use super::idle::take_idle;
use super::lex::{Kind, Token, lex};
use super::parse::parse;
use super::rewrite::plain_words;
use super::statement::Statement;
use super::{File, MAX_TOKENS};
use crate::model::language::Syntax;

/// A function, a function's idle statements, or one declaration outside any function.
pub struct Passage<'a> {
    /// Its index among the submission's files.
    pub file: usize,
    pub tokens: Vec<Token<'a>>,
    /// Nothing calls it, or it has no effect.
    pub idle: bool,
    function: Option<&'a str>,
}

pub struct Passages<'a> {
    pub list: Vec<Passage<'a>>,
    /// There were more than `MAX_TOKENS`.
    pub cut: bool,
}

pub fn passages(files: &[File]) -> Passages<'_> {
    let mut list = Vec::new();
    let mut room = MAX_TOKENS;
    // Smallest first, so that one huge file cannot crowd out the rest.
    let mut by_size: Vec<_> = files.iter().enumerate().collect();
    by_size.sort_by_key(|(_, file)| file.text.len());
    for (index, file) in by_size {
        let syntax = Syntax::of_file(&file.path);
        let tokens = lex(&file.text, syntax).take(room).inspect(|_| room -= 1);
        if matches!(syntax, Syntax::C | Syntax::Java) {
            collect(parse(&plain_words(tokens)), index, &mut list);
        } else {
            let tokens: Vec<_> = tokens.collect();
            let functions = tokens.chunk_by(|_, next| !next.among(&["def", "fn", "func", "function", "class", "impl"]));
            list.extend(functions.map(|tokens| Passage::new(index, tokens.to_vec())));
        }
    }
    list.retain(|passage| !passage.tokens.is_empty());
    mark_uncalled(&mut list);
    Passages { list, cut: room == 0 }
}

impl<'a> Passage<'a> {
    fn new(file: usize, tokens: Vec<Token<'a>>) -> Self {
        Self { file, tokens, idle: false, function: None }
    }
}

fn collect<'a>(statements: Vec<Statement<'a>>, file: usize, list: &mut Vec<Passage<'a>>) {
    for mut statement in statements {
        let parameters = statement.head.iter().position(|token| token.text == "(");
        let name = parameters.and_then(|at| statement.head.get(at.checked_sub(1)?));
        let function = name.filter(|name| name.kind == Kind::Name).map(|name| name.text);
        let is_control = matches!(statement.first_word(), "if" | "while" | "do" | "switch");
        match &mut statement.body {
            // A class or a namespace: its members can come in any order.
            Some(members) if parameters.is_none() && !is_control => collect(std::mem::take(members), file, list),
            Some(body) => {
                let idle = take_idle(body);
                list.push(Passage { function, ..Passage::new(file, flatten(&[statement])) });
                list.push(Passage { idle: true, ..Passage::new(file, flatten(&idle)) });
            }
            // A prototype repeats its function, and is needed or not according to their order.
            None if function.is_some() && function == statement.declares => {}
            None => list.push(Passage::new(file, flatten(&[statement]))),
        }
    }
}

fn flatten<'a>(statements: &[Statement<'a>]) -> Vec<Token<'a>> {
    fn append<'a>(statements: &[Statement<'a>], tokens: &mut Vec<Token<'a>>) {
        for statement in statements {
            let Some(&last) = statement.head.last() else { continue };
            tokens.extend(&statement.head);
            tokens.push(last.respelled(Kind::Symbol, if statement.body.is_some() { "{" } else { ";" }));
            if let Some(body) = &statement.body {
                append(body, tokens);
                tokens.extend(tokens.last().map(|end| end.respelled(Kind::Symbol, "}")));
            }
        }
    }
    let mut tokens = Vec::new();
    append(statements, &mut tokens);
    tokens
}

/// Follows names from `main`, and from whatever is not a named function. Without a `main`, all may be called.
fn mark_uncalled(list: &mut [Passage]) {
    let mut uncalled: HashMap<&str, Vec<usize>> = HashMap::new();
    let mut reached = Vec::new();
    for (index, passage) in list.iter().enumerate() {
        match passage.function {
            Some(name) => uncalled.entry(name).or_default().push(index),
            None => reached.push(index),
        }
    }
    let Some(main) = uncalled.remove("main") else { return };
    reached.retain(|&index| !list[index].idle);
    reached.extend(main);
    while let Some(index) = reached.pop() {
        for name in list[index].tokens.iter().filter(|token| token.kind == Kind::Name) {
            reached.extend(uncalled.remove(name.text).unwrap_or_default());
        }
    }
    for index in uncalled.into_values().flatten() {
        list[index].idle = true;
    }
}
