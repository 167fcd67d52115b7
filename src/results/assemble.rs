//! Puts what became of each hand-in into the document, and has it scored.

use std::collections::BTreeMap;

use bstr::ByteSlice;

use super::document::{
    CaseInfo, CaseResult, FileInfo, NOT_GRADED, Results, SCHEMA, Setup, Status, Student, ToolchainInfo,
};
use crate::course::Assignment;
use crate::course::cases::{Defaults, StoredCase};
use crate::intake::{BrokenRule, HandIn};
use crate::judge::is_binary;
use crate::model::case::Case;
use crate::model::data::Data;
use crate::model::judgement::Verdict;
use crate::model::score_line::{Deduction, Source};
use crate::model::step::{RunSpec, Step};
use crate::plan::Plan;
use crate::run::{Outcome, Runner, Submission};
use crate::score::policy::{Policy, Timing};
use crate::score::{self, Scheme};
use crate::store::digest::Digester;
use crate::store::fingerprint::Fingerprint;
use crate::text::escape::{excerpt, one_line, printable, shell_word};

const INPUT_KEPT: usize = 1500;
/// A case's file is quoted when it is a text of at most this many bytes.
const FILE_KEPT: usize = 600;

pub struct Assembly<'a> {
    pub assignment: &'a Assignment,
    pub defaults: &'a Defaults,
    /// The plan's first cases, as the course stores them.
    pub stored: &'a [StoredCase],
    pub plan: &'a Plan,
    pub runner: &'a Runner<'a>,
    pub policy: &'a Policy,
}

impl Assembly<'_> {
    /// `submissions` are in the order of `hand_ins`.
    pub fn results(&self, hand_ins: &[HandIn], submissions: Vec<Submission>) -> Results {
        let assignment = self.assignment;
        let scheme = assignment.scheme(&self.plan.cases);
        let student = |(hand_in, submission)| self.student(hand_in, submission, &scheme);
        let students: Vec<Student> = hand_ins.iter().zip(submissions).map(student).collect();
        let tests = self.plan.cases.iter().zip(self.plan.origins()).skip(self.stored.len());
        let tests = tests.map(|(case, origin)| self.test_info(case, origin.step));
        let faults = assignment.student_tests.iter().flat_map(|own| &own.cases);
        let faults = faults.filter(|(case, ..)| self.plan.cases.iter().any(|planned| planned.name == case.name));
        let tests = tests.chain(faults.map(|(case, _, digest)| CaseInfo::new(case, *digest)));
        let mut groups = assignment.groups.clone();
        groups.retain(|name, _| !scheme.unused_groups().contains(name));
        Results {
            schema: SCHEMA,
            assignment: assignment.name.clone(),
            grader_version: env!("CARGO_PKG_VERSION").into(),
            max_score: scheme.full_points(),
            release_hidden: assignment.release_hidden,
            setup: self.setup(&students),
            groups,
            cases: self.stored.iter().map(case_info).chain(tests).collect(),
            ignored: Vec::new(),
            students,
            shard: None,
        }
    }

    /// A unit test's digest is that of its file and its support. That of a suite's test covers the project too.
    fn test_info(&self, case: &Case, step: &Step) -> CaseInfo {
        let (mut digest, path) = (Digester::new(), step.reported().map(|reported| &reported.file));
        digest.bytes("").bytes("");
        if let Some(project) = &self.assignment.project {
            let RunSpec { command, env, files, .. } = &step.run;
            digest.value(&(project, command, env, files, step.reported().map(|reported| &reported.by)));
        }
        let files = self.assignment.tests.iter().flat_map(|tests| &tests.files);
        files.filter(|file| Some(&file.path) == path).for_each(|file| _ = digest.digest(file.digest));
        let command = step.run.command.as_ref().filter(|_| !case.hidden).map(|_| command_line(&step.run));
        CaseInfo { command, ..CaseInfo::new(case, digest.finish()) }
    }

    fn student(&self, hand_in: &HandIn, submission: Submission, scheme: &Scheme) -> Student {
        let Submission {
            status,
            cause,
            mut notes,
            broken_rules,
            deductions,
            version,
            digest,
            language,
            build_log,
            outcomes,
            is_unstable,
            ..
        } = submission;
        if let Some(cause) = &cause {
            let opening = if status == Status::Ungraded { NOT_GRADED } else { "" };
            notes.insert(0, format!("{opening}{cause}"));
        }
        let assignment = self.assignment;
        let deduction = |rule: &BrokenRule| match rule {
            BrokenRule::Code(deduction) => deduction.clone(),
            _ => Deduction {
                kind: Source::HandIn,
                penalty: assignment.rule_penalty,
                reason: rule.to_string(),
                findings: Vec::new(),
            },
        };
        let mut student = Student {
            id: hand_in.id.clone(),
            name: hand_in.name.clone(),
            aliases: hand_in.aliases.clone(),
            status,
            score: None,
            raw_score: None,
            max_score: scheme.full_points(),
            adjustments: Vec::new(),
            lines: Vec::new(),
            broken_rules: broken_rules.iter().map(deduction).chain(deductions).collect(),
            arrival: Some(hand_in.arrival),
            timing: Timing::default(),
            attempt: hand_in.attempt,
            team: hand_in.team.clone(),
            reply_to: hand_in.reply_to.clone(),
            cause,
            unstable: is_unstable,
            notes,
            digest,
            language,
            version,
            marks: Vec::new(),
            reviewed: false,
            build_log,
            cases: self.plan.cases.iter().zip(outcomes).map(case_result).collect(),
            hunt: None,
            other_attempts: Vec::new(),
        };
        student.rescore(scheme, self.policy);
        student
    }

    fn setup(&self, students: &[Student]) -> Setup {
        let (assignment, builder, keys) = (self.assignment, self.runner.builder, &self.defaults.keys);
        let is_used = |name: &String| students.iter().any(|student| student.language.as_ref() == Some(name));
        let mut toolchains = BTreeMap::new();
        let languages = self
            .plan
            .targets
            .iter()
            .flat_map(|target| target.rules.languages.iter().map(move |language| (target, language)));
        for (target, language) in languages.filter(|(_, language)| is_used(&language.name)) {
            let tools = target
                .driver
                .as_ref()
                .map_or_else(|| language.commands().tools, |driver| driver.commands.tools.clone());
            let Ok(toolchain) = builder.toolchain(&tools) else { continue };
            let (version, flags) = (toolchain.version.clone(), language.flags.clone());
            toolchains
                .insert(language.name.clone(), ToolchainInfo { version, flags, settings: Fingerprint::of(language) });
        }
        let comparison = self.defaults.comparison(keys);
        Setup {
            sandbox: builder.sandbox.level(),
            compare: comparison.mode,
            tolerance: comparison.tolerance.map(|tolerance| tolerance.absolute.max(tolerance.relative)),
            ignore_case: comparison.ignore_case,
            follows_problem_yaml: assignment.package.is_some(),
            checker: (self.runner.checker.iter().chain(self.runner.interactors.values()))
                .map(|judge| judge.source_digest)
                .reduce(|all, next| Digester::new().digest(all).digest(next).finish()),
            provided: assignment.rules.provided_digest(),
            exit: keys.exit.unwrap_or_default(),
            args: keys.args.clone().unwrap_or_default(),
            limits: assignment.limits,
            build_limits: assignment.build_limits,
            stop_after_timeouts: assignment.stop_after_timeouts,
            settings: self.defaults.fingerprint(),
            toolchains,
        }
    }
}

impl Results {
    pub fn rescore(&mut self, policy: &Policy) {
        let scheme = self.scheme();
        self.students.iter_mut().for_each(|student| student.rescore(&scheme, policy));
    }
}

impl Student {
    /// Works out the score from what is stored, and runs nothing. A student who has no stored arrival must be graded
    /// again first.
    pub fn rescore(&mut self, scheme: &Scheme, policy: &Policy) {
        let who = self.hand_in(self.arrival.unwrap_or_default());
        (self.marks, self.reviewed) = policy.marks.of(self.ids(), &self.version_tag());
        let score = score::score(scheme, self.credits().as_deref(), &self.broken_rules, &self.marks, &who, policy);
        (self.raw_score, self.score, self.lines, self.adjustments, self.timing) =
            (score.raw, score.total, score.lines, score.adjustments, score.timing);
    }
}

fn case_result((case, outcome): (&Case, Outcome)) -> CaseResult {
    let Outcome { judgement, cpu_ms, memory_kib, .. } = outcome;
    let is_partial = judgement.verdict == Verdict::Passed && !judgement.has_full_credit();
    CaseResult {
        name: case.name.clone(),
        verdict: judgement.verdict,
        credit: is_partial.then_some(judgement.credit),
        cpu_ms,
        memory_kib,
        failure: judgement.failure,
    }
}

fn case_info(stored: &StoredCase) -> CaseInfo {
    let (step, keys) = (&stored.step, &stored.extras.keys);
    let is_own_line = keys.args.is_some()
        || keys.env.is_some()
        || step.run.shell_lines().next().is_some()
        || !stored.extras.named_inputs.is_empty();
    let file = |(name, data): (&String, &Data)| {
        let text = (data.len() <= FILE_KEPT && !is_binary(data)).then(|| printable(data.replace("\r\n", "\n")));
        FileInfo { name: one_line(name), bytes: data.len(), text }
    };
    let is_input = |name: &str, data: &Data| {
        *data == step.input && name.starts_with("in-") && !stored.extras.files.contains_key(name)
    };
    let turns: String = (1..).zip(step.run.input.turns()).map(|(number, turn)| format!("{number}. {turn}\n")).collect();
    // Only both ends of a long input are kept, so only they are copied.
    let ends = match step.input.len() {
        0 => turns.into_bytes(),
        length if length > 4 * INPUT_KEPT => {
            [&step.input[..2 * INPUT_KEPT], &step.input[length - 2 * INPUT_KEPT..]].concat()
        }
        _ => step.input.to_vec(),
    };
    CaseInfo {
        time_factor: stored.time_factor,
        input: excerpt(&ends.replace("\r\n", "\n"), INPUT_KEPT),
        input_is_whole: ends.len() <= INPUT_KEPT,
        main: step.run.main.as_ref().map(one_line),
        command: is_own_line.then(|| command_line(&step.run)),
        files: step.run.files.iter().filter(|(name, data)| !is_input(name, data)).map(file).collect(),
        also_judged: step
            .run
            .collect
            .iter()
            .filter(|stream| !stream.is_output())
            .map(|stream| one_line(stream.to_string()))
            .collect(),
        ..CaseInfo::new(&stored.case, stored.digest())
    }
}

/// The run as one would type it.
fn command_line(run: &RunSpec) -> String {
    let variables = run.env.iter().map(|(name, value)| format!("{name}={} ", shell_word(value))).collect::<String>();
    let background = run.background.as_ref().map(|background| format!("{} &\n", background.line)).unwrap_or_default();
    printable(
        background
            + &match &run.command {
                Some(line) if variables.is_empty() => line.clone(),
                Some(line) => format!("export {}; {line}", variables.trim_end()),
                None => run
                    .args
                    .iter()
                    .fold(format!("{variables}./{}", run.program), |line, word| line + " " + &shell_word(word)),
            },
    )
}
