//! Gives each student a verdict on each fault.

use anyhow::Result;

use super::bench::Bench;
use super::examine::Examiner;
use crate::intake::{HandIn, Opened, Rules};
use crate::model::judgement::{Failure, Judgement, Verdict};
use crate::model::status::Status;
use crate::parallel;
use crate::run::class::ClassRun;
use crate::run::{Outcome, Submission};
use crate::text::phrases::list;

impl Bench<'_> {
    /// Adds the outcomes of its cases, which are the plan's last. `rules` say how a hand-in is read.
    pub fn grade(&self, class: &ClassRun<'_>, rules: &Rules, hand_ins: &[HandIn], submissions: &mut [Submission]) {
        let graded = hand_ins.iter().zip(submissions).filter(|(_, submission)| submission.status == Status::Graded);
        parallel::map(graded, |(hand_in, submission)| {
            let is_unread = class.plan.targets.is_empty();
            let opened = if is_unread { class.read(hand_in, rules, submission) } else { hand_in.open(rules) };
            let outcomes = match opened {
                Ok(Opened { program: Err(refusal), tests, .. }) if is_unread && tests.is_empty() => {
                    return submission.refuse(&refusal);
                }
                opened => opened.and_then(|opened| self.outcomes(&opened, class, submission)),
            };
            match outcomes {
                Ok(outcomes) => submission.outcomes.extend(outcomes),
                Err(error) => return submission.leave_ungraded(format!("{error:#}")),
            }
            submission.explain_deadline(&class.plan.cases);
        });
    }

    fn outcomes(&self, opened: &Opened, class: &ClassRun<'_>, submission: &mut Submission) -> Result<Vec<Outcome>> {
        let or_out_of_time = |outcome: Result<Outcome>| match outcome {
            Err(_) if class.runner.builder.sandbox.is_out_of_time() => Ok(Outcome::out_of_time()),
            outcome => outcome,
        };
        let spent = &Default::default();
        let examiner =
            |(path, files): (&String, _)| Examiner { bench: self, class, spent, file: self.test_file(path, files) };
        let examiners: Vec<Examiner<'_>> = opened.tests.iter().map(examiner).collect();
        let files = match parallel::try_map(&examiners, Examiner::vet) {
            Ok(files) => files,
            Err(error) => return Ok(vec![or_out_of_time(Err(error))?; self.cases.len()]),
        };

        files.iter().flat_map(|file| file.notes.clone()).for_each(|note| submission.note(note));
        let (has_passes, has_failures) =
            (files.iter().any(|file| file.has_passes()), files.iter().any(|file| !file.is_accepted));
        let is_spoilt = self.asked.all_must_pass && has_failures;
        if files.is_empty() {
            let patterns = list(self.asked.rules.tests.own.iter().flat_map(|own| &own.patterns));
            submission.note(format!("No tests of your own were found. Hand in files that are named like {patterns}."));
        } else if is_spoilt {
            submission.note("No fault counts as caught until a right solution passes all your tests.".into());
        } else if !has_passes && !has_failures {
            let (name, paths) = (&self.asked.framework.name, list(opened.tests.keys()));
            submission.note(format!("In {paths}, {name} finds no test to run."));
        }

        let outcome = |place: usize| {
            let failed = |verdict, summary: &str| {
                Ok(Outcome::without_run(Judgement::failed(verdict, Failure::new(verdict, summary.into()))))
            };
            if place == 0 && (is_spoilt || !has_passes) {
                return failed(
                    Verdict::WrongOutput,
                    "the tests do not all pass on a right solution, or there are none",
                );
            }
            for (examiner, file) in examiners.iter().zip(&files).filter(|(_, file)| file.has_passes() && !is_spoilt) {
                if place == 0 || examiner.catches(file, place)? {
                    return Ok(Outcome::without_run(Judgement::PASSED));
                }
            }
            failed(Verdict::NotCaught, "not caught: no test that counts fails on this faulty program")
        };
        parallel::try_map(&self.cases, |(_, place)| or_out_of_time(outcome(*place)))
    }
}
