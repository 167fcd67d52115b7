//! Sets apart the statements of a function that can have no effect, so that padding does not break up a match.

use std::collections::HashSet;

use super::statement::{ASSIGNMENTS, Kind, Statement, Token};

/// A function whose chains of variables are longer than this is left as it is.
const MAX_ROUNDS: usize = 32;

/// Removes the idle statements from `body`, and returns them.
pub fn take_idle<'a>(body: &mut Vec<Statement<'a>>) -> Vec<Statement<'a>> {
    let mut unread = HashSet::new();
    declared(body, &mut unread);
    let mut idle = Vec::new();
    for _ in 0..MAX_ROUNDS {
        let before = unread.len();
        note_reads(body, &mut unread);
        if unread.len() == before {
            move_idle(body, &unread, &mut idle);
            break;
        }
    }
    idle
}

fn declared<'a>(body: &[Statement<'a>], names: &mut HashSet<&'a str>) {
    for statement in body {
        names.extend(statement.declares.filter(|_| statement.body.is_none()));
        declared(statement.body.as_deref().unwrap_or_default(), names);
    }
}

/// Takes from `unread` every name that a statement with an effect uses. Says whether there is such a statement.
fn note_reads<'a>(body: &[Statement<'a>], unread: &mut HashSet<&'a str>) -> bool {
    let mut any = false;
    for statement in body.iter().rev().filter(|statement| !never_runs(statement)) {
        let inner = statement.body.as_ref().is_some_and(|body| note_reads(body, unread));
        if inner || head_acts(statement, unread) {
            any = true;
            for name in statement.head.iter().filter(|token| token.kind == Kind::Name) {
                unread.remove(name.text);
            }
        }
    }
    any
}

fn move_idle<'a>(body: &mut Vec<Statement<'a>>, unread: &HashSet<&str>, idle: &mut Vec<Statement<'a>>) {
    for mut statement in std::mem::take(body) {
        if acts(&statement, unread) {
            if let Some(inner) = &mut statement.body {
                move_idle(inner, unread, idle);
            }
            body.push(statement);
        } else {
            idle.push(statement);
        }
    }
}

fn acts(statement: &Statement, unread: &HashSet<&str>) -> bool {
    !never_runs(statement)
        && (head_acts(statement, unread) || statement.body.iter().flatten().any(|inner| acts(inner, unread)))
}

/// `if (0)` without an `else`, and `while (0)`.
fn never_runs(statement: &Statement) -> bool {
    matches!(&statement.head[..], [keyword, test] if keyword.among(&["if", "while"]) && test.text == "0")
        && statement.body.iter().flatten().last().is_none_or(|last| last.first_word() != "else")
}

fn head_acts(statement: &Statement, unread: &HashSet<&str>) -> bool {
    match &statement.head[..] {
        [] => false,
        [keyword, test @ ..] if statement.body.is_some() => {
            !keyword.among(&["if", "else", "while", "do"]) || may_act(test)
        }
        [open, void, _, _] if open.text == "(" && void.text == "void" => false,
        [target, rest @ ..] if unread.contains(target.text) => {
            let sign = rest.iter().position(|token| token.among(&ASSIGNMENTS));
            match sign {
                Some(at) => may_act(&rest[..at]) || may_act(&rest[at + 1..]),
                None => statement.declares.is_none() || may_act(rest),
            }
        }
        _ => true,
    }
}

/// Whether an expression calls, assigns, or reads or writes a stream.
fn may_act(tokens: &[Token]) -> bool {
    tokens.iter().any(|token| token.among(&ASSIGNMENTS) || token.among(&["++", "--", "<<", ">>"]))
        || tokens.array_windows().any(|[first, second]| first.kind == Kind::Name && second.text == "(")
}
