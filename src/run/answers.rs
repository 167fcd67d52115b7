//! Holds every stored case against the validator and the reference, before it can cost anyone a point.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::Oracle;
use crate::course::cases::{Case, StoredCase, odd_encoding, odd_line_ends};
use crate::judge::explain;
use crate::model::fault;
use crate::text::phrases::{count, indented_list};

/// A reference that seeds itself with the time in seconds agrees with itself on any two runs that are closer.
const BETWEEN_RUNS: Duration = Duration::from_millis(1010);
const VARIES: &str =
    "the reference's output varies from run to run; take the clock, random numbers and uninitialised memory out of it";

#[derive(Debug)]
pub enum Finding {
    Sound,
    /// There is no answer file. Holds the reference's answer.
    Missing(Vec<u8>),
    Stale {
        answer: Vec<u8>,
        cause: String,
    },
    /// It cannot be a case as it is. The cause names the file.
    Unusable(String),
}

/// One finding for each case, in order.
pub fn examine(oracle: &Oracle<'_>, cases: &[StoredCase]) -> Result<Vec<Finding>> {
    let cache = &oracle.runner.builder.cache;
    let first_run = |stored: &StoredCase| -> Result<(Finding, Option<Vec<u8>>)> {
        let input = &stored.case.input;
        if let Some(cause) = input_fault(oracle, stored)? {
            return Ok((Finding::Unusable(cause), None));
        } else if !oracle.has_reference() {
            return Ok((without_reference(oracle, stored), None));
        } else if let Some(answer) = oracle.answer_key(input).and_then(|key| cache.get(key)) {
            return Ok((against_reference(oracle, stored, answer)?, None));
        }
        Ok(match answer(oracle, stored)? {
            Ok(answer) => (against_reference(oracle, stored, answer.clone())?, oracle.can_vary().then_some(answer)),
            Err(finding) => (finding, None),
        })
    };
    let firsts: Vec<_> = cases.par_iter().with_max_len(1).map(first_run).collect::<Result<_>>()?;
    let ended = Instant::now();

    let second_run = |(stored, (finding, unconfirmed)): (&StoredCase, (Finding, Option<Vec<u8>>))| {
        let Some(first) = unconfirmed else { return Ok(finding) };
        // An answer that is already stored and agrees was the other run.
        if !matches!(finding, Finding::Sound) {
            std::thread::sleep(BETWEEN_RUNS.saturating_sub(ended.elapsed()));
            match answer(oracle, stored)? {
                Ok(second) if second == first => {}
                Ok(_) => return Ok(Finding::Unusable(format!("{}: {VARIES}", stored.input_path.display()))),
                Err(finding) => return Ok(finding),
            }
        }
        if let Some(key) = oracle.answer_key(&stored.case.input) {
            cache.put(key, &first);
        }
        Ok(finding)
    };
    cases.par_iter().zip(firsts).with_max_len(1).map(second_run).collect()
}

/// Fails unless the reference, asked again, gives the answers that it gave for these new cases.
pub fn require_steady(oracle: &Oracle<'_>, cases: &[Case]) -> Result<()> {
    if !oracle.can_vary() {
        return Ok(());
    }
    std::thread::sleep(BETWEEN_RUNS);
    cases.par_iter().try_for_each(|case| {
        ensure!(oracle.answer(&case.input)? == case.expected, VARIES);
        Ok(())
    })
}

/// The reference's failure on an input is a finding about that case. Only ours stops everything.
fn answer(oracle: &Oracle<'_>, stored: &StoredCase) -> Result<Result<Vec<u8>, Finding>> {
    match oracle.answer(&stored.case.input) {
        Err(error) if fault::is_ours(&error) => Err(error),
        answer => Ok(answer.map_err(|error| Finding::Unusable(format!("{}: {error:#}", stored.input_path.display())))),
    }
}

fn input_fault(oracle: &Oracle<'_>, stored: &StoredCase) -> Result<Option<String>> {
    let path = stored.input_path.display();
    if let Some(oddity) = odd_encoding(&stored.case.input).filter(|_| !stored.verbatim) {
        return Ok(Some(format!(
            "{path} {oddity}, which students' programs would misread; save it as UTF-8 without a BOM"
        )));
    }
    Ok(oracle.remembered_objection(&stored.case.input)?.map(|objection| format!("{path} is {objection}")))
}

fn too_long(oracle: &Oracle<'_>, stored: &StoredCase, answer: &[u8]) -> Option<Finding> {
    let limit = oracle.runner.assignment.limits.output;
    let cause = || {
        format!(
            "{}: the expected output is longer than the output limit of {limit}; raise `limits.output`",
            stored.input_path.display()
        )
    };
    (answer.len() as u64 > limit.as_u64()).then(|| Finding::Unusable(cause()))
}

fn without_reference(oracle: &Oracle<'_>, stored: &StoredCase) -> Finding {
    let (path, expected) = (stored.answer_path.display(), &stored.case.expected);
    if !stored.has_answer {
        Finding::Unusable(format!("{path} is missing, and there is no `reference` to make it; add one or the other"))
    } else if let Some(oddity) = odd_encoding(expected).filter(|_| !stored.verbatim) {
        Finding::Unusable(format!("{path} {oddity}, which would fail right programs; save it as UTF-8 without a BOM"))
    } else if let Some(oddity) =
        odd_line_ends(expected).filter(|_| oracle.runner.minds_every_byte() && !stored.verbatim)
    {
        Finding::Unusable(format!(
            "{path} {oddity}, which would fail right programs; save it with LF, or set compare = \"trim\""
        ))
    } else {
        too_long(oracle, stored, expected).unwrap_or(Finding::Sound)
    }
}

fn against_reference(oracle: &Oracle<'_>, stored: &StoredCase, answer: Vec<u8>) -> Result<Finding> {
    let Case { input, expected, .. } = &stored.case;
    if let Some(finding) = too_long(oracle, stored, &answer) {
        return Ok(finding);
    } else if !stored.has_answer {
        return Ok(Finding::Missing(answer));
    } else if oracle.runner.accepts(input, expected, &answer)? {
        return Ok(Finding::Sound);
    }
    let path = stored.answer_path.display();
    let oddity = odd_encoding(expected).or(odd_line_ends(expected).filter(|_| odd_line_ends(&answer).is_none()));
    let cause = match (oddity, explain::near_miss(&answer, expected).filter(|hint| hint.starts_with("Only"))) {
        (Some(oddity), _) => format!("{path} {oddity}, unlike the reference's output"),
        (None, Some(hint)) => format!("{path} differs from the reference's output. {hint}"),
        (None, None) => format!("{path} differs from the reference's output"),
    };
    Ok(Finding::Stale { answer, cause })
}

/// What may be unfair, though it is no reason to stop.
pub fn warnings(oracle: &Oracle<'_>, cases: &[StoredCase]) -> Vec<String> {
    let builtin = oracle.runner.assignment.builtin();
    let oversize = |stored: &StoredCase| {
        Some(format!("{}: {}", stored.input_path.display(), builtin?.oversize(&stored.case.input)?))
    };
    let mut warnings: Vec<String> = cases.par_iter().filter_map(oversize).collect();
    let mut odd = cases
        .iter()
        .filter(|stored| !stored.verbatim)
        .filter_map(|stored| Some((stored, odd_line_ends(&stored.case.input)?)));
    if let Some((first, oddity)) = odd.next() {
        let others = Some(odd.count())
            .filter(|others| *others > 0)
            .map(|others| format!(", like {}", count(others, "other input")));
        warnings.push(format!(
            "{} {oddity}{}. Programs get the bytes as they are, and one that reads whole lines may misread them",
            first.input_path.display(),
            others.unwrap_or_default()
        ));
    }
    if !oracle.has_reference() && oracle.runner.minds_every_byte() {
        warnings.extend(odd_endings(cases));
    }
    warnings
}

/// An editor adds or drops a last newline unseen, and only the other cases can show that it has.
fn odd_endings(cases: &[StoredCase]) -> Option<String> {
    let newlines = |stored: &StoredCase| {
        let expected = &stored.case.expected;
        expected[expected.trim_ascii_end().len()..].iter().filter(|&&byte| byte == b'\n').count()
    };
    let written: Vec<&StoredCase> = cases.iter().filter(|stored| !stored.case.expected.is_empty()).collect();
    let is_usual =
        |usual: &usize| 2 * written.iter().filter(|stored| newlines(stored) == *usual).count() > written.len();
    let usual = (0..=2).find(is_usual)?;
    let odd = written.iter().filter(|stored| !stored.verbatim && newlines(stored) != usual);
    let odd: Vec<String> = odd.map(|stored| stored.answer_path.display().to_string()).collect();
    (!odd.is_empty()).then(|| {
        format!(
            "most expected outputs end with {}, but these do not. Mend them, or if that is meant, set verbatim = true \
             in their case.toml:\n{}",
            count(usual, "newline"),
            indented_list(&odd)
        )
    })
}

/// The cases with their answers, or an error that names each one that could give a wrong grade.
pub fn settle(oracle: &Oracle<'_>, stored: Vec<StoredCase>) -> Result<Vec<Case>> {
    let findings = examine(oracle, &stored)?;
    let (mut cases, mut problems, mut any_stale) = (Vec::new(), Vec::new(), false);
    for (stored, finding) in stored.into_iter().zip(findings) {
        any_stale |= matches!(finding, Finding::Stale { .. });
        match finding {
            Finding::Sound => cases.push(stored.case),
            Finding::Missing(expected) => cases.push(Case { expected, ..stored.case }),
            Finding::Stale { cause, .. } | Finding::Unusable(cause) => problems.push(cause),
        }
    }
    let name = &oracle.runner.assignment.name;
    let advice = match any_stale {
        true => format!("If the reference is right, `grader expect {name} --update` replaces the stale ones."),
        false => "Mend or remove each, then run this again.".into(),
    };
    ensure!(
        problems.is_empty(),
        "{} could give wrong grades:\n{}\n{advice}",
        count(problems.len(), "case"),
        indented_list(&problems)
    );
    Ok(cases)
}
