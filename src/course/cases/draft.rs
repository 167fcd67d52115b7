//! A case as one of the layouts gives it, and the checks that it passes on its way to being a [`StoredCase`].

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, ensure};
use bstr::ByteSlice;

use super::keys_origin::KeysOrigin;
use super::placeholders;
use super::resolve::{Answers, Defaults};
use super::stored::{Extras, Home, Sequence, StoredCase, is_sample};
use super::talk;
use crate::course::keys::{CaseKeys, RunKeys, check_path};
use crate::model::case::Case;
use crate::model::comparison::Compare;
use crate::model::data::Data;
use crate::model::step::{ExitRule, Stream};
use crate::model::talk::Background;
use crate::store::files::has_room_for;
use crate::text::decode::decode;

#[derive(Default)]
pub struct Draft {
    pub name: String,
    pub keys: CaseKeys,
    /// The keys at the top of the list that holds it, if that has any.
    pub shared_keys: Option<RunKeys>,
    pub sequence: Option<Sequence>,
    pub input: Data,
    /// Its `keys` are filled in when the draft is finished.
    pub extras: Extras,
    pub answers: Answers,
    pub origin: String,
    pub keys_origin: KeysOrigin,
    pub home: Home,
}

impl Draft {
    pub fn own_keys(&self) -> RunKeys {
        let own = self.keys.run_keys_or(&RunKeys::default());
        self.shared_keys.as_ref().map(|shared| own.over(shared)).unwrap_or(own)
    }

    /// The placeholders of further input files, each with whether its file must exist.
    pub fn placeholders(&self, defaults: &Defaults) -> Vec<(String, bool)> {
        let keys = self.own_keys().over(&defaults.keys);
        let further = placeholders::find(&keys).into_iter().filter(|found| !["input", "output"].contains(&found.name));
        // The likes of `{a1}` in an assignment's `args` may be meant for the program as they are written.
        let may_be_literal =
            |name: &str| self.keys.args.is_none() && keys.args.is_some() && !name.chars().all(char::is_alphabetic);
        further.map(|found| (found.name.into(), found.needs_file && !may_be_literal(found.name))).collect()
    }

    pub fn finish(self, defaults: &Defaults) -> Result<StoredCase> {
        let extras = Extras { keys: self.own_keys(), ..self.extras };
        let Self { name, keys, input, answers, origin, keys_origin, home, sequence, .. } = self;
        let time_factor = keys.time_factor.map_or(1.0, |factor| factor.0);
        ensure!(time_factor > 0.0, "{keys_origin}: `time_factor` must be more than 0");
        let paths = extras.files.keys().chain(answers.files.keys()).try_for_each(|path| check_path(path));
        extras.keys.check().and(paths).and_then(|()| check_files(&extras)).context(keys_origin.clone())?;
        let case = Case {
            description: keys.description,
            weight: keys.weight.map_or(1.0, |weight| weight.0),
            hidden: keys.hidden.unwrap_or(!is_sample(&name)),
            name: name.as_str().into(),
        };
        let mut step = defaults.step(&name, input, &extras, &answers, time_factor);
        talk::check(&step, answers.output.is_some()).context(keys_origin.clone())?;
        if let Some(line) = sequence.as_ref().and_then(|sequence| sequence.background.clone()) {
            ensure!(
                extras.keys.background.is_none(),
                "{keys_origin}: the case has a `background`, and so has its whole sequence; keep one of the two"
            );
            step.run.background = Some(Background { line, lasts: true });
        }
        ensure!(
            step.contents().next().is_some()
                || step.exit_rule() != ExitRule::Ignore
                || !step.run.input.turns().is_empty(),
            "{keys_origin}: the case judges neither an output nor the exit code, so no program could fail it"
        );
        // An interactor may do without an answer, and no reference could write one for it.
        let needs_answer = |stream: &&Stream| !stream.is_output() || step.run.input.interactor().is_none();
        let missing = step.run.collect.iter().filter(needs_answer).filter(|stream| answers.of(stream).is_none());
        let missing = missing.cloned().collect();
        let mut stored =
            StoredCase { case, step, time_factor, extras, missing, verbatim: keys.verbatim, origin, home, sequence };
        let searches: Vec<_> =
            stored.step.contents().filter(|(.., by)| by.mode.is_search()).map(|(of, ..)| of.clone()).collect();
        searches.iter().try_for_each(|stream| prepare_search(&mut stored, stream))?;
        Ok(stored)
    }
}

fn check_files(extras: &Extras) -> Result<()> {
    let mut placed = BTreeMap::new();
    for name in extras.files.keys() {
        ensure!(
            has_room_for(&placed, name),
            "{name} lies in a folder that is also one of the case's files; rename one"
        );
        placed.insert(name.clone(), ());
    }
    Ok(())
}

/// Takes what an editor added out of a file that holds a text or a pattern to find, and checks what is left.
fn prepare_search(stored: &mut StoredCase, stream: &Stream) -> Result<()> {
    let (place, Some((_, text, by))) =
        (stored.answer_name(stream), stored.step.contents().find(|(of, ..)| *of == stream))
    else {
        return Ok(());
    };
    let is_in_file = stored.home.path(stream).is_some_and(|path| path.exists());
    let decoded = decode(text);
    let text: Vec<u8> = match is_in_file && !stored.verbatim && !decoded.assumed_windows_1252 {
        true => without_closing_lines(&decoded.text.replace("\r\n", "\n").replace('\r', "\n")).into(),
        false => text.to_vec(),
    };
    ensure!(
        stored.verbatim || !is_in_file || (text.is_utf8() && !text.contains(&0)),
        "{place} is not UTF-8, so it would not be found in a right output. Save it as UTF-8, or set verbatim = true"
    );
    ensure!(!text.is_empty(), "{place} is missing or empty, and `{}` needs something to find; write it there", by.mode);
    if by.mode == Compare::Regex {
        let line = text.lines().position(|line| by.pattern(line).is_err()).unwrap_or(0) + 1;
        by.pattern(&text).map_err(|cause| match is_in_file {
            true => anyhow!("{place}, line {line}: the pattern cannot be used: {cause}"),
            false => anyhow!("{place} is a pattern that cannot be used: {cause}"),
        })?;
    }
    stored.step.set_expected(stream, text.into());
    Ok(())
}

/// The text up to the end of its last line that is not blank.
fn without_closing_lines(text: &str) -> &str {
    let last = text.trim_end_matches(|letter: char| letter.is_whitespace() || letter == '\x1a').len();
    &text[..text[last..].find(['\n', '\x1a']).map_or(text.len(), |at| last + at)]
}
