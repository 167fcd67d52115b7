//! Signs that a case may be unfair, which are no reason to stop.

use bstr::ByteSlice;

use super::Oracle;
use crate::course::cases::oddities::odd_line_ends;
use crate::course::cases::{Extras, StoredCase};
use crate::model::comparison::{Compare, Comparison};
use crate::model::data::Data;
use crate::model::step::Stream;
use crate::model::talk::Input;
use crate::parallel;
use crate::text::phrases::{count, indented_list};

pub fn warnings(oracle: &Oracle<'_>, cases: &[StoredCase]) -> Vec<String> {
    let builtin = oracle.assignment.builtin();
    let oversize = |stored: &StoredCase| Some(format!("{}: {}", stored.origin, builtin?.oversize(&stored.step.input)?));
    let mut warnings: Vec<String> = parallel::map(cases, oversize).into_iter().flatten().collect();
    let mut odd = cases
        .iter()
        .filter(|stored| !stored.verbatim && stored.step.run.input != Input::Terminal)
        .filter_map(|stored| Some((stored, odd_line_ends(&stored.step.input)?)));
    if let Some((first, oddity)) = odd.next() {
        let others = Some(odd.count())
            .filter(|others| *others > 0)
            .map(|others| format!(", like {}", count(others, "other input")));
        warnings.push(format!(
            "{} {oddity}{}. Programs get the bytes as they are, and one that reads whole lines may misread them",
            first.origin,
            others.unwrap_or_default()
        ));
    }
    if !oracle.has_reference() {
        warnings.extend(odd_endings(cases));
        warnings.extend(cases.iter().filter(|stored| !stored.verbatim).flat_map(unseen_spaces));
    } else if expect_nothing(cases) {
        warnings.push(
            "the reference's output is empty for every case, so a program that does nothing gets full marks. If the \
             reference reads a file, name that file in `provided`; if it writes one, name it in `outputs`"
                .into(),
        );
    }
    warnings
}

/// Whether outputs are judged, and doing nothing meets every case.
fn expect_nothing(cases: &[StoredCase]) -> bool {
    let mut contents = cases.iter().flat_map(|stored| stored.step.contents()).peekable();
    contents.peek().is_some()
        && contents.all(|(_, expected, _)| expected.trim_ascii().is_empty())
        && cases.iter().all(|StoredCase { step, .. }| {
            step.exit_rule().accepts(0) && matches!(step.run.input, Input::Bytes | Input::Terminal)
        })
}

/// Spaces at the end of a line cannot be seen in a file, and make a search for it fail.
fn unseen_spaces(stored: &StoredCase) -> impl Iterator<Item = String> {
    stored.step.contents().filter(|(.., by)| by.mode.is_search()).filter_map(|(stream, text, _)| {
        let line = text.lines().position(|line| line.ends_with(b" ") || line.ends_with(b"\t"))? + 1;
        let path = stored.home.path(stream).filter(|path| path.exists())?;
        Some(format!(
            "{}, line {line} ends with a space, which must be found too; remove it unless it is meant",
            path.display()
        ))
    })
}

/// An editor adds or drops a last newline unseen, and only the other cases can show that it has.
fn odd_endings(cases: &[StoredCase]) -> Option<String> {
    let newlines = |stored: &StoredCase| {
        let expected = stored.step.expected_output();
        expected[expected.trim_ascii_end().len()..].iter().filter(|&&byte| byte == b'\n').count()
    };
    // A case with keys of its own may well print something else than the others do.
    let is_exact_text = |stored: &&StoredCase| {
        let is_exact = |(of, text, by): (&Stream, &Data, Comparison)| {
            of.is_output() && by.mode == Compare::Exact && !text.is_empty()
        };
        stored.extras == Extras::default() && stored.step.contents().any(is_exact)
    };
    let written: Vec<&StoredCase> = cases.iter().filter(is_exact_text).collect();
    let is_usual =
        |usual: &usize| 2 * written.iter().filter(|stored| newlines(stored) == *usual).count() > written.len();
    let usual = (0..=2).find(is_usual)?;
    let odd = written.iter().filter(|stored| !stored.verbatim && newlines(stored) != usual);
    let odd: Vec<String> = odd.map(|stored| stored.answer_name(&Stream::Stdout)).collect();
    (!odd.is_empty()).then(|| {
        format!(
            "most expected outputs end with {}, but these do not. Mend them, or if that is meant, set verbatim = true \
             in their case.toml:\n{}",
            count(usual, "newline"),
            indented_list(&odd)
        )
    })
}
