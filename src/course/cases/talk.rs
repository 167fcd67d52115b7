//! Checks cases that talk with a program or share a folder, and puts cases in the order in which they run.

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;

use super::stored::StoredCase;
use crate::model::step::{Step, Stream};
use crate::model::talk::{Input, Turn};
use crate::text::pattern::Pattern;

/// A terminal drops the rest of a longer line.
const LONGEST_LINE: usize = 4000;

pub fn check(Step { input, run, .. }: &Step, has_expected: bool) -> Result<()> {
    ensure!(
        !run.input.is_terminal() || !run.collect.contains(&Stream::Stderr),
        "on a terminal, standard error is part of the screen, so it cannot be judged apart; take its expected text out"
    );
    let can_be_typed = |line: &[u8]| {
        let is_control = |byte: &u8| byte.is_ascii_control() && *byte != b'\t';
        line.len() <= LONGEST_LINE && line.is_utf8() && !line.iter().any(is_control)
    };
    let advice =
        || format!("cannot be typed. A line may have up to {LONGEST_LINE} bytes of UTF-8, and no control character");
    if run.input == Input::Terminal
        && let Some(line) = run.stdin.lines().position(|line| !can_be_typed(line))
    {
        anyhow::bail!("line {} of the input {}", line + 1, advice());
    }
    let Input::Dialogue(turns) = &run.input else { return Ok(()) };
    ensure!(
        input.is_empty() && !has_expected,
        "`dialogue` stands in place of the input and the expected output; leave those out, or use terminal = true"
    );
    for (number, turn) in (1..).zip(turns) {
        match turn {
            Turn::Send(line) => ensure!(can_be_typed(line.as_bytes()), "step {number} of `dialogue` {}", advice()),
            Turn::Expect(pattern) => {
                ensure!(!pattern.is_empty(), "step {number} of `dialogue` expects nothing; write a pattern there");
                Pattern::for_output(pattern, false)
                    .with_context(|| format!("step {number} of `dialogue` is no pattern"))?;
            }
            Turn::Key(_) => {}
        }
    }
    Ok(())
}

/// Cases go by name, except that a sequence stays together in its own order, and so do the cases of one `main`.
/// It returns a warning for each sequence in which a case becomes hidden.
pub fn arrange(cases: &mut [StoredCase]) -> Result<Vec<String>> {
    cases.sort_by_cached_key(|stored| match &stored.sequence {
        Some(sequence) => (format!("{}/", sequence.folder), sequence.place),
        None => (stored.case.name.to_string(), 0),
    });
    let mut warnings = Vec::new();
    for job in cases.chunk_by_mut(StoredCase::shares_folder) {
        let first = job[0].step.run.clone();
        if let Some(odd) =
            job.iter().find(|one| (&one.step.run.main, one.step.run.network) != (&first.main, first.network))
        {
            anyhow::bail!(
                "{}: the cases of a sequence must agree on `main` and `network`; set them at its top",
                odd.origin
            );
        }
        // A program can keep what it read in a hidden step, and print it in a later one.
        let mut later =
            job.iter_mut().skip_while(|stored| !stored.case.hidden).filter(|stored| !stored.case.hidden).peekable();
        warnings.extend(later.peek().map(|stored| {
            format!("{} follows a hidden case in its sequence, so it is hidden too, as are all after it", stored.origin)
        }));
        later.for_each(|stored| stored.case.hidden = true);
    }
    let mains: indexmap::IndexSet<Option<String>> = cases.iter().map(|stored| stored.step.run.main.clone()).collect();
    cases.sort_by_key(|stored| mains.get_index_of(&stored.step.run.main));
    Ok(warnings)
}
