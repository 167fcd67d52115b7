//! Runs a step that reports on many tests. They share a process until one of them ends it, and a new process then
//! goes on with the rest.

use anyhow::Result;

use super::outcome::Outcome;
use super::runner::{Care, Runner, evidence};
use super::seal::Seal;
use super::second_runs::needs_margin;
use crate::build::Program;
use crate::judge::entries::{self, Entry};
use crate::judge::suite_entries;
use crate::model::judgement::Verdict;
use crate::model::reported::{Reported, Reporter};
use crate::model::step::Step;
use crate::sandbox::{Ending, Limit};

/// As many as this may end their process without being on the list.
const MOST_UNLISTED_PROCESSES: usize = 100;

type Judged = (Entry, Outcome);

impl Runner<'_> {
    pub(super) fn run_tests(
        &self,
        program: &Program,
        step: &Step,
        reported: &Reported,
        care: Care,
        wanted: &[bool],
    ) -> Result<Vec<Option<Outcome>>> {
        let (mut outcomes, mut rest, mut care) = (vec![None::<Outcome>; wanted.len()], reported.clone(), care);
        // Without a listener, a test that the run of the whole file leaves open is run alone, if it can be chosen.
        let (can_choose, mut goes_alone) = match &reported.by {
            Reporter::File { select, is_sealed } => (!select.is_empty(), *is_sealed),
            Reporter::Listener | Reporter::Suite(_) => (false, false),
        };
        let mut processes_left = wanted.len() + MOST_UNLISTED_PROCESSES;
        while let Some(first) = (0..wanted.len()).find(|place| wanted[*place] && outcomes[*place].is_none()) {
            let is_asked = |place: usize| if goes_alone { place == first } else { outcomes[place].is_none() };
            let asked: Vec<usize> = (0..wanted.len()).filter(|place| is_asked(*place)).collect();
            let this = Reported { passed_over: rest.passed_over.clone(), ..reported.keeping(is_asked) };
            let (found, (_, last_word)) = self.one_process(program, step, this, care)?;
            processes_left -= 1;
            let goes_on = match reported.by {
                Reporter::Listener => !found.is_empty() && processes_left > 0,
                _ => can_choose && asked.len() > 1,
            };
            for (entry, outcome) in &found {
                let places = if goes_alone { asked.clone() } else { (0..wanted.len()).collect() };
                let covered: Vec<usize> =
                    places.into_iter().filter(|place| entry.covers(&reported.tests[*place])).collect();
                let is_open = |place: &usize| outcomes[*place].is_none();
                // What fails after the tests of a class have ended, as in its tear-down, is held against all of them.
                let is_afterthought = entry.fails_its_group() && !covered.iter().any(is_open);
                let has_passed =
                    |place: &usize| outcomes[*place].as_ref().is_some_and(|own| own.judgement.has_full_credit());
                let decided: Vec<usize> = covered
                    .into_iter()
                    .filter(|place| is_open(place) || is_afterthought && has_passed(place))
                    .collect();
                decided.into_iter().for_each(|place| outcomes[place] = Some(outcome.clone()));
                rest.passed_over.push(entry.test.key.clone());
            }
            asked
                .into_iter()
                .filter(|_| !goes_on)
                .for_each(|place| _ = outcomes[place].get_or_insert_with(|| last_word.clone()));
            goes_alone = can_choose;
            care.has_margin &= needs_margin(outcomes.iter().flatten());
            let timeouts = outcomes.iter().flatten().filter(|outcome| outcome.judgement.verdict == Verdict::TimeLimit);
            if self.stop_after_timeouts.is_some_and(|most| timeouts.count() >= most.get()) {
                outcomes.iter_mut().for_each(|outcome| _ = outcome.get_or_insert(Outcome::SKIPPED));
            }
        }
        Ok(outcomes)
    }

    /// Everything that the step reports when all its tests are run, and what kept a process from going on with them.
    /// `is_enough` ends the search early, by the number of entries and of those that ended their process.
    pub fn list_tests(
        &self,
        program: &Program,
        step: &Step,
        is_enough: impl Fn(usize, usize) -> bool,
    ) -> Result<Vec<Judged>> {
        let (mut all, Some(mut rest)) = (Vec::new(), step.reported().cloned()) else { return Ok(Vec::new()) };
        loop {
            let (found, last_word) = self.one_process(program, step, rest.clone(), Care::default())?;
            let (is_cut_short, has_news) = (last_word.0.is_cut_short(), !found.is_empty());
            rest.passed_over.extend(found.iter().map(|(entry, _)| entry.test.key.clone()));
            all.extend(found.into_iter().chain((is_cut_short && !has_news).then_some(last_word)));
            let ended = all.iter().filter(|(entry, _): &&Judged| entry.is_cut_short()).count();
            if !is_cut_short || !has_news || is_enough(all.len(), ended) {
                return Ok(all);
            }
        }
    }

    /// What one process reported that is new, and the outcome for any test that it should have reported and did not.
    fn one_process(
        &self,
        program: &Program,
        step: &Step,
        reported: Reported,
        care: Care,
    ) -> Result<(Vec<Judged>, Judged)> {
        let step = step.reporting(reported.clone());
        let run = self.execute(program, &step, care)?;
        let (mut found, last_word) = match &reported.by {
            Reporter::Suite(report) => suite_entries(report, &reported.tests, &run),
            _ => entries::read(&reported, &run, &Seal::new(program, &reported).text),
        };
        // Earlier tests may have used up the memory, the disk or the processes, so this one gets a process of its own.
        let is_shared_limit = matches!(run.ending, Ending::OverLimit(Limit::Memory | Limit::Disk | Limit::Processes));
        if is_shared_limit && found.len() > 1 {
            found.pop_if(|entry| entry.is_cut_short());
        }
        found.retain(|entry| {
            (!entry.is_group && entry.test.key.is_empty()) || !reported.passed_over.contains(&entry.test.key)
        });
        let judged = |mut entry: Entry| {
            // Any test of the process may depend on a call that was refused to an earlier one.
            entry.run.denial.clone_from(&run.denial);
            let evidence = evidence(program, &step, &entry.run);
            let frames = evidence.trace().map(|trace| trace.frames).unwrap_or_default();
            let advice = reported.loading_advice.clone().filter(|_| entry.is_loading).or(entry.misfit.clone());
            let outcome = Outcome {
                frames,
                advice,
                is_final: entry.is_final,

                ..Outcome::new(evidence.judge_test(&reported, &entry), &step, &entry.run)
            };
            (entry, outcome)
        };
        Ok((found.into_iter().map(judged).collect(), judged(last_word)))
    }
}
