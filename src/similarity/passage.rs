//! Turns a submission's files into passages: runs of normalised tokens whose order among themselves does not matter.

use std::collections::HashMap;

use super::idle::take_idle;
use super::statement::{Kind, Statement, Token, flatten};
use super::tree::statements;
use super::{File, MAX_TOKENS};
use crate::model::language::Syntax;
use crate::syntax;

/// The members of what these words open can come in any order.
const CLASS_WORDS: [&str; 9] = ["class", "struct", "union", "interface", "namespace", "extern", "impl", "trait", "mod"];

/// A function, a function's idle statements, one declaration outside any function, or all else that is outside.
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
    let (mut room, may_be_cut) = (MAX_TOKENS, files.iter().map(|file| file.text.len()).sum::<usize>() >= MAX_TOKENS);
    // Smallest first, so that one huge file cannot crowd out the rest.
    let mut by_size: Vec<_> = files.iter().enumerate().collect();
    by_size.sort_by_key(|(_, file)| file.text.len());
    for (index, file) in by_size {
        let mut end = file.text.len();
        if may_be_cut {
            let syntax = if Syntax::of_file(&file.path) == Syntax::C { Syntax::C } else { Syntax::Other };
            let tokens = syntax::split(file.text.as_bytes(), syntax).take(room).inspect(|_| room -= 1);
            end = file.text.floor_char_boundary(tokens.last().map_or(0, |last| last.span().end));
        }
        collect(statements(&file.path, &file.text[..end]), index, &mut list);
    }
    list.retain(|passage| !passage.tokens.is_empty());
    mark_uncalled(&mut list);
    Passages { list, cut: room == 0 }
}

impl<'a> Passage<'a> {
    fn new(file: usize, statements: &[Statement<'a>]) -> Self {
        let mut tokens = Vec::new();
        flatten(statements, &mut tokens);
        Self { file, tokens, idle: false, function: None }
    }
}

fn collect<'a>(statements: Vec<Statement<'a>>, file: usize, list: &mut Vec<Passage<'a>>) {
    let mut script = Vec::new();
    for mut statement in statements {
        let is_class = statement.head.iter().any(|token| token.among(&CLASS_WORDS));
        match (&mut statement.body, statement.declares) {
            (Some(body), Some(name)) => {
                let idle = take_idle(body);
                // An operator, a destructor or one of Python's special methods is called without its name.
                let function =
                    Some(name).filter(|name| !["operator", "~", "__"].iter().any(|start| name.starts_with(start)));
                list.push(Passage { function, ..Passage::new(file, &[statement]) });
                list.push(Passage { idle: true, ..Passage::new(file, &idle) });
            }
            (Some(members), None) if is_class => collect(std::mem::take(members), file, list),
            // A prototype repeats its function, and is needed or not according to their order.
            (None, Some(name)) if !name.is_empty() && statement.head.get(1).is_some_and(|next| next.text == "(") => {}
            (None, Some(_)) => list.push(Passage::new(file, &[statement])),
            (_, None) => script.push(statement),
        }
    }
    list.push(Passage::new(file, &script));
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
