//! Holds every stored case against the validator and the reference, before it can cost anyone a point.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::{Oracle, Written};
use crate::course::cases::StoredCase;
use crate::course::cases::oddities::{odd_encoding, odd_line_ends};
use crate::judge::{explain, fitting, is_binary};
use crate::model::comparison::{Compare, Comparison};
use crate::model::data::Data;
use crate::model::fault;
use crate::model::step::{Step, Stream, shell_words};
use crate::parallel;
use crate::sandbox::{Collect, Limits, Request};
use crate::text::phrases::{count, indented_list};

/// A reference that seeds itself with the time in seconds agrees with itself on any two runs that are closer.
const BETWEEN_RUNS: Duration = Duration::from_millis(1010);
const VARIES: &str =
    "the reference's output varies from run to run; take the clock, random numbers and uninitialised memory out of it";

/// The answers that a case needs from the reference, or why it cannot be a case as it is. The cause names the file.
pub type Examined = Result<Vec<Correction>, String>;

/// What the reference's first run of a job showed of each case, and its answers if they have yet to be seen again.
type FirstRun = (Vec<Examined>, Option<Vec<Written>>);

/// The reference's answer for one stream, which the case lacks or has wrong.
pub struct Correction {
    pub stream: Stream,
    pub answer: Data,
    /// How the stored answer differs. It is `None` when none is stored.
    pub staleness: Option<String>,
}

/// Takes the answers that a case's own command writes in place of the stored ones.
pub fn remake(oracle: &Oracle<'_>, cases: &mut [StoredCase]) -> Result<()> {
    for StoredCase { home, step, origin, .. } in cases {
        let Some((command, files)) = &home.made else { continue };
        let request = Request {
            files: step.run.files.iter().map(|(name, data)| (name.as_str(), &**data)).collect(),
            environment: step.run.env.iter().map(|(name, value)| format!("{name}={value}")).collect(),
            collect: Collect::Everything,
            ..Request::new(shell_words(command), Limits::TOOL)
        };
        let mut run = oracle.runner.builder.sandbox.run(&request)?;
        for (stream, name) in files {
            let advice =
                || format!("{origin}: the lines that come before it name its answer {name}, but do not write it");
            step.set_expected(stream, run.collected.remove(name).with_context(advice)?.into());
        }
    }
    Ok(())
}

/// One for each case, in order.
pub fn examine(oracle: &Oracle<'_>, cases: &[StoredCase]) -> Result<Vec<Examined>> {
    let cache = &oracle.runner.builder.cache;
    let steps_of = |job: &[StoredCase]| -> Vec<Step> { job.iter().map(|stored| stored.step.clone()).collect() };
    let first_run = |job: &[StoredCase]| -> Result<FirstRun> {
        let faults = job.iter().map(|stored| input_fault(oracle, stored)).collect::<Result<Vec<_>>>()?;
        if faults.iter().any(Option::is_some) {
            return Ok((faults.into_iter().map(|fault| fault.map_or(Ok(Vec::new()), Err)).collect(), None));
        }
        let remembered = || postcard::from_bytes(&cache.get(oracle.answer_key(&steps_of(job))?)?).ok();
        let known: Option<Vec<Written>> =
            if oracle.has_reference() { remembered() } else { Some(vec![Written::new(); job.len()]) };
        let is_unconfirmed = known.is_none() && oracle.can_vary();
        let answers = known.map_or_else(|| ask(oracle, job), |known| Ok(known.into_iter().map(Ok).collect()))?;
        let examined = |(stored, answers): (&StoredCase, &Result<Written, String>)| match answers {
            Ok(answers) => corrections(oracle, stored, answers),
            Err(cause) => Ok(Err(cause.clone())),
        };
        let examined = job.iter().zip(&answers).map(examined).collect::<Result<_>>()?;
        Ok((examined, answers.into_iter().map(|answers| answers.ok().filter(|_| is_unconfirmed)).collect()))
    };
    let jobs: Vec<&[StoredCase]> = cases.chunk_by(StoredCase::shares_folder).collect();
    let firsts = parallel::try_map(jobs.iter().copied(), first_run)?;
    let ended = Instant::now();

    let second_run = |(job, (mut examined, unconfirmed)): (&[StoredCase], FirstRun)| {
        let Some(firsts) = unconfirmed.filter(|_| examined.iter().all(Result::is_ok)) else { return Ok(examined) };
        // An answer that is already stored and agrees was the other run.
        if examined.iter().flatten().any(|corrections| !corrections.is_empty()) {
            std::thread::sleep(BETWEEN_RUNS.saturating_sub(ended.elapsed()));
            for (((stored, examined), first), second) in
                job.iter().zip(&mut examined).zip(&firsts).zip(ask(oracle, job)?)
            {
                let repeats = |second: &Written| {
                    examined.iter().flatten().all(|new| second.get(&new.stream) == first.get(&new.stream))
                };
                match second {
                    Ok(second) if repeats(&second) => {}
                    Ok(_) => *examined = Err(format!("{}: {VARIES}", stored.origin)),
                    Err(cause) => *examined = Err(cause),
                }
            }
        }
        if let Some(key) = oracle.answer_key(&steps_of(job)).filter(|_| examined.iter().all(Result::is_ok)) {
            cache.put(key, &postcard::to_stdvec(&firsts)?);
        }
        Ok(examined)
    };
    Ok(parallel::try_map(jobs.into_iter().zip(firsts), second_run)?.into_iter().flatten().collect())
}

/// Fails unless the reference, asked again, gives the answers that it gave for these new cases.
pub fn require_steady(oracle: &Oracle<'_>, cases: &[StoredCase]) -> Result<()> {
    if !oracle.can_vary() {
        return Ok(());
    }
    std::thread::sleep(BETWEEN_RUNS);
    parallel::try_map(cases, |StoredCase { step, .. }| {
        ensure!(oracle.answered(step.clone())?.contents().eq(step.contents()), VARIES);
        Ok(())
    })
    .map(drop)
}

/// The reference's failure on an input is that case's fault. Only a failure of ours stops everything.
fn ask(oracle: &Oracle<'_>, job: &[StoredCase]) -> Result<Vec<Result<Written, String>>> {
    let answers = oracle.answers(&Vec::from_iter(job.iter().map(|stored| stored.step.clone())))?;
    let blamed = |(stored, answers): (&StoredCase, Result<Written>)| match answers {
        Err(error) if fault::is_ours(&error) => Err(error),
        answers => Ok(answers.map_err(|error| format!("{}: {error:#}", stored.origin))),
    };
    job.iter().zip(answers).map(blamed).collect()
}

fn input_fault(oracle: &Oracle<'_>, stored: &StoredCase) -> Result<Option<String>> {
    let (origin, input) = (&stored.origin, &stored.step.input);
    if let Some(oddity) = odd_encoding(input).filter(|_| !stored.verbatim) {
        return Ok(Some(format!(
            "{origin} {oddity}, which students' programs would misread; save it as UTF-8 without a BOM"
        )));
    }
    Ok(oracle.remembered_objection(input)?.map(|objection| format!("{origin} is {objection}")))
}

/// A stream that `answers` lacks has no reference to go by.
fn corrections(oracle: &Oracle<'_>, stored: &StoredCase, answers: &Written) -> Result<Examined> {
    let (mut corrections, limit) = (Vec::new(), stored.step.run.limits.output);
    for (stream, expected, by) in stored.step.contents() {
        let (name, by) = (stored.answer_name(stream), fitting(by, stream, expected));
        if answers.get(stream).map_or(expected.len(), Vec::len) as u64 > limit.as_u64() {
            let origin = &stored.origin;
            return Ok(Err(format!(
                "{origin}: the expected {stream} is longer than the output limit of {limit}; raise `limits.output`"
            )));
        }
        let Some(answer) = answers.get(stream) else {
            match fault_without_reference(stored, stream, expected, by) {
                Some(cause) => return Ok(Err(format!("{name} {cause}"))),
                None => continue,
            }
        };
        let staleness = if stored.missing.contains(stream) {
            None
        } else if agrees(oracle, &stored.step, expected, answer, by)? {
            continue;
        } else if by.mode.is_search() {
            return Ok(Err(format!("{name} is not found in the reference's {stream}; mend one of the two")));
        } else {
            Some(format!("{name} {}", difference(stream, expected, answer)))
        };
        corrections.push(Correction { stream: stream.clone(), answer: answer.clone().into(), staleness });
    }
    Ok(Ok(corrections))
}

fn agrees(oracle: &Oracle<'_>, step: &Step, expected: &[u8], answer: &[u8], by: Comparison) -> Result<bool> {
    if by.mode != Compare::Checker {
        return Ok(by.accepts(expected, answer));
    }
    Ok(oracle.runner.ask_checker(step, answer)?.is_some_and(|ruling| ruling.credit.is_some()))
}

fn difference(stream: &Stream, expected: &[u8], answer: &[u8]) -> String {
    let oddity = odd_encoding(expected).or(odd_line_ends(expected).filter(|_| odd_line_ends(answer).is_none()));
    match (oddity, explain::slip(answer, expected)) {
        (Some(oddity), _) => format!("{oddity}, unlike the reference's {stream}"),
        (None, Some(hint)) => format!("differs from the reference's {stream}. {hint}"),
        (None, None) => format!("differs from the reference's {stream}"),
    }
}

/// The words follow the answer's name.
fn fault_without_reference(stored: &StoredCase, stream: &Stream, expected: &[u8], by: Comparison) -> Option<String> {
    // A text written out in a list, and a binary answer, are as they are meant.
    let is_meant =
        stored.verbatim || by.mode.is_search() || !stored.home.path(stream).is_some_and(|path| path.exists());
    if stored.missing.contains(stream) {
        let advice =
            if stream.is_output() { ", or set compare = \"ignore\" if the output does not matter" } else { "" };
        Some(format!("is missing, and there is no `reference` to make it; add one or the other{advice}"))
    } else if is_meant || (is_binary(expected) && (!stream.is_output() || stored.step.run.command.is_some())) {
        None
    } else if let Some(oddity) = odd_encoding(expected) {
        Some(format!("{oddity}, which would fail right programs; save it as UTF-8 without a BOM"))
    } else {
        let oddity = odd_line_ends(expected).filter(|_| by.mode == Compare::Exact && !is_binary(expected))?;
        Some(format!(
            "{oddity}, which would fail right programs; save it with LF, or set compare = \"trim\". If they are meant, set verbatim = true"
        ))
    }
}

/// Fills in the missing answers, or fails and names each case that could give a wrong grade.
pub fn settle(oracle: &Oracle<'_>, cases: &mut [StoredCase]) -> Result<()> {
    remake(oracle, cases)?;
    let (examined, mut problems, mut any_stale) = (examine(oracle, cases)?, Vec::new(), false);
    for (stored, examined) in cases.iter_mut().zip(examined) {
        let corrections = examined.map_err(|cause| problems.push(cause)).unwrap_or_default();
        let stale: Vec<&str> = corrections.iter().filter_map(|correction| correction.staleness.as_deref()).collect();
        any_stale |= !stale.is_empty();
        problems.extend((!stale.is_empty()).then(|| stale.join("\n")));
        corrections.into_iter().for_each(|correction| stored.step.set_expected(&correction.stream, correction.answer));
    }
    let name = &oracle.assignment.name;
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
    Ok(())
}
