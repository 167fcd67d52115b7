//! Fills the assignment's defaults into a case. Nothing looks at them again afterwards.

use std::collections::BTreeMap;

use super::placeholders;
use super::stored::Extras;
use crate::course::assignment::Assignment;
use crate::course::keys::RunKeys;
use crate::course::tree::KEEPS_FOLDER;
use crate::model::comparison::{Compare, Comparison, Tolerance};
use crate::model::data::Data;
use crate::model::limits::Limits;
use crate::model::step::{ExitRule, Expectation, RunSpec, Step, Stream};
use crate::model::talk::{Background, Input, Turn};
use crate::store::digest::Digester;
use crate::store::fingerprint::Fingerprint;

#[derive(Clone, Debug, serde::Serialize)]
pub struct Defaults {
    pub keys: RunKeys,
    /// The mode of `--compare`. It stands in for every mode that compares whole outputs.
    pub forced_mode: Option<Compare>,
    has_checker: bool,
    pub(super) program: String,
    limits: Limits,
    sanitize: bool,
}

/// The answers that a case has stored.
#[derive(Clone, Debug, Default)]
pub struct Answers {
    pub output: Option<Data>,
    pub stderr: Option<Data>,
    pub files: BTreeMap<String, Data>,
}

impl Answers {
    pub fn of(&self, stream: &Stream) -> Option<&Data> {
        match stream {
            Stream::Stdout | Stream::OutputFile(_) => self.output.as_ref(),
            Stream::Stderr => self.stderr.as_ref(),
            Stream::File(name) => self.files.get(name),
        }
    }
}

impl Defaults {
    pub fn new(assignment: &Assignment, forced_mode: Option<Compare>) -> Self {
        Self {
            keys: assignment.run_keys.clone(),
            forced_mode,
            has_checker: assignment.checker.is_some(),
            program: assignment.program.clone(),
            limits: assignment.limits,
            sanitize: assignment.sanitize,
        }
    }

    /// How a case with these keys compares its output, leaving a checker aside.
    pub fn comparison(&self, keys: &RunKeys) -> Comparison {
        let kattis = keys.kattis_flags.as_ref().map(|flags| flags.comparison).unwrap_or_default();
        let mode = keys.compare.or(keys.tolerance.map(|_| Compare::Tokens)).unwrap_or(kattis.mode);
        Comparison {
            mode: self.forced_mode.filter(|_| mode.is_in_order()).unwrap_or(mode),
            ignore_case: keys.ignore_case.unwrap_or(kattis.ignore_case && mode == Compare::Tokens),
            strip: keys.strip.unwrap_or_default(),
            tolerance: keys.tolerance.map(|most| Tolerance::of(most.0)).or(kattis.tolerance),
            keep_spaces: kattis.keep_spaces && keys.compare.or(self.forced_mode).is_none(),
        }
    }

    /// The step for the case of this name.
    pub fn step(&self, name: &str, input: Data, extras: &Extras, answers: &Answers, time_factor: f64) -> Step {
        let keys = extras.keys.over(&self.keys);
        // File names are all of one length, so that a program's memory is laid out alike in every case.
        let tag = Digester::new().bytes(name).bytes(&*input).finish().number() as u32;
        let placeholders = placeholders::find(&keys);
        let file_for = |placeholder: &str, stem: &str| {
            placeholders.iter().any(|found| found.name == placeholder).then(|| format!("{stem}-{tag:08x}.txt"))
        };
        let (input_file, output_file) = (file_for("input", "in"), file_for("output", "out"));
        let in_run = |(name, data): (&String, &Data)| {
            (
                name.strip_suffix(KEEPS_FOLDER).filter(|rest| rest.ends_with('/')).unwrap_or(name).to_owned(),
                data.clone(),
            )
        };
        let mut files: BTreeMap<String, Data> = extras.files.iter().map(in_run).collect();
        let mut names: Vec<(&str, String)> = output_file.iter().map(|file| ("output", file.clone())).collect();
        let named = extras.named_inputs.iter().map(|(name, data)| (name.as_str(), file_for(name, name), data));
        for (placeholder, file, data) in named.chain([("input", input_file.clone(), &input)]) {
            files.extend(file.clone().map(|file| (file, data.clone())));
            names.extend(file.map(|file| (placeholder, file)));
        }

        let talk = input_of(&keys);
        let output = output_file.map_or(Stream::Stdout, Stream::OutputFile);
        let contents = self.contents(&keys, &extras.keys, output, answers);
        let run = RunSpec {
            args: keys.args.iter().flatten().map(|word| placeholders::fill(word, false, &names)).collect(),
            command: keys.command.as_ref().map(|line| placeholders::fill(line, true, &names)),
            env: keys.env.clone().unwrap_or_default(),
            main: keys.main.clone(),
            stdin: if input_file.is_some() || talk.interactor().is_some() { Data::default() } else { input.clone() },
            input: talk,
            background: keys.background.clone().map(|line| Background { line, lasts: false }),
            network: keys.network.unwrap_or_default(),
            files,
            collect: contents.iter().map(|(stream, _)| stream.clone()).collect(),
            limits: self.limits.with_time_factor(time_factor),
            ..self.bare_run()
        };
        let exit = keys.exit.filter(|rule| *rule != ExitRule::Code(0)).unwrap_or_default();
        let content =
            |(of, by)| Expectation::Content { expected: answers.of(&of).cloned().unwrap_or_default(), of, by };
        let expect = [Expectation::Exit(exit)].into_iter().chain(contents.into_iter().map(content)).collect();
        Step { input, run, expect, out_of: keys.out_of.map(|most| most.0) }
    }

    /// Files are always compared whole. Where the output is searched or ignored, they take the assignment's mode.
    fn whole_comparison(&self, keys: &RunKeys) -> Comparison {
        let tolerance = keys.tolerance.or(self.keys.tolerance);
        let compare = self.keys.compare.filter(|mode| mode.is_whole() && tolerance.is_none());
        self.comparison(&RunKeys { compare, tolerance, ..keys.clone() })
    }

    /// The streams that are judged, and how.
    fn contents(&self, keys: &RunKeys, own: &RunKeys, output: Stream, answers: &Answers) -> Vec<(Stream, Comparison)> {
        let chosen = self.comparison(keys);
        let whole = if chosen.mode.is_whole() { chosen } else { self.whole_comparison(keys) };
        let is_checked = self.has_checker && own.compare.is_none() && own.tolerance.is_none();
        let searches_stderr_alone = chosen.mode.is_search() && answers.output.is_none() && answers.stderr.is_some();

        let mut contents = Vec::new();
        if keys.interactor.is_some() {
            contents.push((Stream::Stdout, Comparison::plain(Compare::Checker)));
        } else if chosen.mode != Compare::Ignore && !searches_stderr_alone && keys.dialogue.is_none() {
            contents.push((output, if is_checked { Comparison::plain(Compare::Checker) } else { chosen }));
        }
        if answers.stderr.is_some() {
            contents.push((Stream::Stderr, if chosen.mode.is_search() { chosen } else { whole }));
        }
        let mut files: Vec<&String> = answers.files.keys().chain(keys.outputs.iter().flatten()).collect();
        files.sort();
        files.dedup();
        contents.extend(files.into_iter().map(|name| (Stream::File(name.clone()), whole)));
        contents
    }

    /// A run with the assignment's variables and limits, and with no arguments or files.
    pub fn bare_run(&self) -> RunSpec {
        RunSpec {
            args: Vec::new(),
            command: None,
            program: self.program.clone(),
            env: self.keys.env.clone().unwrap_or_default(),
            main: None,
            stdin: Data::default(),
            input: Input::Bytes,
            background: None,
            files: BTreeMap::new(),
            collect: Vec::new(),
            limits: self.limits,
            sanitize: self.sanitize,
            network: self.keys.network.unwrap_or_default(),
        }
    }

    /// The settings that every case has unless it says otherwise, by the names of their keys.
    pub fn fingerprint(&self) -> Fingerprint {
        // An interactor is known by its source, and not by where that lies.
        let mut own = self.clone();
        own.keys.interactor.iter_mut().for_each(|named| named.source.clear());
        let step = own.step("", Data::default(), &Extras::default(), &Answers::default(), 1.0);
        Fingerprint::of(&step.run).and(Fingerprint::of(&own.keys)).and(Fingerprint::of(&self.comparison(&self.keys)))
    }
}

fn input_of(keys: &RunKeys) -> Input {
    let with_case = |turn: &Turn| match turn {
        Turn::Expect(pattern) if keys.ignore_case == Some(true) => Turn::Expect(format!("(?i){pattern}")),
        same => same.clone(),
    };
    match (&keys.interactor, &keys.dialogue, keys.terminal) {
        (Some(named), ..) => Input::Interactor(named.clone()),
        (_, Some(turns), _) => Input::Dialogue(turns.iter().map(with_case).collect()),
        (.., Some(true)) => Input::Terminal,
        _ => Input::Bytes,
    }
}
