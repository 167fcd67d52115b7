//! One case, or one failed build, as text.

use super::style::{BAD, CAUTION, FAINT, GOOD, MARKED};
use crate::model::judgement::{Diff, Failure, Line, Verdict};
use crate::model::talk::Piece;
use crate::results::CaseInfo;
use crate::text::build_log::from_first_error;
use crate::text::escape::{one_line, printable, shell_word};
use crate::text::phrases::count;

const INDENT: &str = "      ";
/// An input with more is not short enough to print.
const MOST_INPUT_LINES: usize = 24;
const MOST_INPUT_BYTES: usize = 600;
const MOST_FILES: usize = 4;

/// `width` is that of the longest name, so that the lines make a column.
pub fn headline(name: &str, width: usize, verdict: Verdict, failure: Option<&Failure>, cpu_ms: u32) -> String {
    let name = one_line(name);
    match verdict {
        Verdict::Passed if let Some(failure) = failure => {
            format!("{CAUTION}PART{CAUTION:#}  {name:width$}  {}", one_line(&failure.summary))
        }
        Verdict::Passed => format!("{GOOD}PASS{GOOD:#}  {name:width$}  {FAINT}{cpu_ms} ms{FAINT:#}"),
        Verdict::Skipped => format!("{CAUTION}SKIP{CAUTION:#}  {name:width$}  skipped after too many timeouts"),
        _ => format!(
            "{BAD}FAIL{BAD:#}  {name:width$}  {}",
            failure.map_or(verdict.to_string(), |failure| one_line(&failure.summary))
        ),
    }
}

/// `text` beside `label`, with its later lines under its first.
pub fn labelled(label: &str, text: &str) -> String {
    let text = printable(text);
    let labels = [label].into_iter().chain(std::iter::repeat(""));
    labels.zip(text.lines()).map(|(label, line)| format!("{INDENT}{FAINT}{label:9}{FAINT:#} {line}\n")).collect()
}

/// The input, if it is short enough to help.
pub fn short_input(case: &CaseInfo) -> String {
    let is_short = case.input.len() <= MOST_INPUT_BYTES && case.input.lines().count() <= MOST_INPUT_LINES;
    if is_short && case.input_is_whole { labelled("input", &case.input) } else { String::new() }
}

/// The command line and the files of a case that has its own.
pub fn how_it_is_run(case: &CaseInfo) -> String {
    let mut text = labelled("starts", case.main.as_deref().unwrap_or_default());
    text += &labelled("command", case.command.as_deref().unwrap_or_default());
    for file in case.files.iter().take(MOST_FILES) {
        let content =
            file.text.iter().filter(|text| text.lines().count() <= MOST_INPUT_LINES).flat_map(|text| text.lines());
        let heading = format!("{} ({})", file.name, count(file.bytes, "byte"));
        text += &labelled("file", &content.fold(heading, |all, line| format!("{all}\n  {line}")));
    }
    if case.files.len() > MOST_FILES {
        text += &labelled("", &format!("and {}", count(case.files.len() - MOST_FILES, "more file")));
    }
    text
}

/// What goes under the headline and the input.
pub fn explanation(failure: &Failure) -> String {
    let diff = failure.diff().map(diff_lines).unwrap_or_default();
    let hints: String = failure.all_hints().map(|hint| sentence(hint)).collect();
    format!("{}{diff}{}{hints}", labelled("screen", &screen(&failure.screen)), labelled("stderr", &failure.stderr))
}

/// Colours are lost in a file, so what was typed stands between « and ».
fn screen(pieces: &[Piece]) -> String {
    let typed = |line: &str| line.strip_suffix('\n').map_or_else(|| format!("«{line}»"), |line| format!("«{line}»\n"));
    let shown = |piece: &Piece| {
        if piece.typed { piece.text.split_inclusive('\n').map(typed).collect() } else { piece.text.clone() }
    };
    pieces.iter().map(shown).collect()
}

pub fn sentence(text: &str) -> String {
    printable(text).lines().map(|line| format!("{INDENT}{line}\n")).collect()
}

fn diff_lines(diff: &Diff) -> String {
    let numbers = diff.rows.iter().flat_map(|row| [&row.expected, &row.got]).flatten().map(|line| line.number);
    let width = numbers.max().unwrap_or(0).to_string().len();
    let side = |label: &str, line: Option<&Line>, gap: &str| match line {
        Some(Line { number, parts }) => {
            let [before, marked, after] = parts.each_ref().map(one_line);
            format!("{INDENT}{label:9} {FAINT}{number:width$} │{FAINT:#} {before}{MARKED}{marked}{MARKED:#}{after}\n")
        }
        None => format!("{INDENT}{label:9} {FAINT}{:width$} │ {gap}{FAINT:#}\n", ""),
    };
    let rows = diff.rows.iter().map(|row| match row.same {
        true => side("", row.got.as_ref(), ""),
        false => {
            side("expected", row.expected.as_ref(), "(nothing here: the line below is extra)")
                + &side("got", row.got.as_ref(), "(nothing here: the line above is missing)")
        }
    });
    rows.collect()
}

/// The command that runs one case again.
pub fn repeat_command(assignment: &str, path: &str, case: &str) -> String {
    one_line(format!("grader check {} {} --case {}", shell_word(assignment), shell_word(path), shell_word(case)))
}

pub fn first_errors(log: &str) -> String {
    sentence(&from_first_error(log))
}
