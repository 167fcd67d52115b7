//! A Kattis problem package, in the legacy format or that of 2025. What bears on a grade is followed, or refused by name.

mod data;
mod flags;
mod scores;
mod validator;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use bytesize::ByteSize;
use yaml_rust2::Yaml;

use self::data::{Data, load, number, only_keys, words};
pub use self::flags::KattisFlags;
use self::scores::{Reader, Scores};
use super::file::{AssignmentKeys, CourseProgram};
use super::keys::CaseKeys;
use super::tree::Tree;
use super::values::LimitKeys;
use super::values::{Size, Time, UpTo};
use crate::model::comparison::Compare;
use crate::model::score_line::{GroupRule, Scoring};

const PROBLEM: &str = "problem.yaml";
/// The keys of `limits`, but for `code`. Those of validators are met by the checker's own limits, or end in `ungraded`.
const LIMITS: &str = "time_limit memory output compilation_time compilation_memory time_multiplier time_multipliers \
    time_safety_margin time_resolution validation_time validation_memory validation_output";
/// The format's codes for the built-in languages.
const LANGUAGES: [(&str, &str); 5] =
    [("c", "c"), ("cpp", "cpp"), ("python3", "python"), ("java", "java"), ("rust", "rust")];

#[derive(Clone, Debug, Default)]
pub struct Package {
    /// The keys of each case that differ from the assignment's, by the case's name.
    pub cases: BTreeMap<String, CaseKeys>,
    pub warnings: Vec<String>,
}

/// Fills in the keys that the teacher has not set. `cases` may be the package or its `data` folder. It is `None` where
/// there is no `problem.yaml`.
pub fn follow(tree: &Tree, cases: &Path, keys: &mut AssignmentKeys) -> Result<Option<Package>> {
    let is_package = |folder: &&Path| {
        tree != &Tree::BuiltIn
            && tree.locate(&folder.join(PROBLEM)).is_file()
            && tree.locate(&folder.join("data")).is_dir()
    };
    let above = cases.parent().filter(|_| cases.ends_with("data"));
    let Some(package) = [cases].into_iter().chain(above).find(is_package) else { return Ok(None) };
    read(tree, package, keys).map(Some).with_context(|| tree.locate(&package.join(PROBLEM)).display().to_string())
}

fn read(tree: &Tree, folder: &Path, keys: &mut AssignmentKeys) -> Result<Package> {
    let problem = load(tree, &folder.join(PROBLEM))?;
    let kinds = [words(&problem["validation"]), words(&problem["type"])].concat();
    let is = |kind: &str| kinds.iter().any(|word| word == kind);
    if let Some(kind) = ["multi-pass", "submit-answer"].into_iter().find(|kind| is(kind)) {
        bail!(
            "the problem is {kind}, and the grader cannot judge such a problem; choose another, or make ordinary cases"
        );
    }
    let has = |name: &str| tree.list(&folder.join(name)).is_ok_and(|files| !files.is_empty());
    ensure!(
        !has("include") || !keys.enforced.is_empty(),
        "the files of include/ are added by language, which the grader cannot do; name those to add as `enforced`"
    );
    ensure!(!has("static_validator"), "the grader cannot run static_validator/; move it away to grade without it");

    let data = Data::read(tree, &folder.join("data"))?;
    let mut package = Package {
        cases: data.cases.iter().map(|case| (case.clone(), CaseKeys::default())).collect(),
        ..Package::default()
    };
    follow_limits(&problem["limits"], &tree.locate(folder), keys, &mut package.warnings)?;
    follow_languages(&words(&problem["languages"]), keys)?;
    let has_validator = is("custom") || is("interactive") || has("output_validator");
    let is_replaced = match is("interactive") {
        true => keys.interactor.is_some(),
        false => keys.checker.is_some() || has_validator && keys.compares(),
    };
    let validator = (has_validator && !is_replaced).then(|| validator::find(tree, folder, &problem)).transpose()?;
    let is_legacy = words(&problem["problem_format_version"]).iter().all(|version| version.starts_with("legacy"));
    let writes_scores = is("scoring")
        && (is("score")
            || !is_legacy && validator.as_ref().is_some_and(|source| validator::mentions(tree, source, "score")));
    if validator.is_some() && !writes_scores {
        keys.out_of.get_or_insert(UpTo(0.0));
    }
    for (name, case) in &mut package.cases {
        case.args =
            data.nearest(name, &["args"]).map(data::arguments).transpose().with_context(|| format!("data/{name}"))?;
        case.description = data.nearest(name, &["description"]).and_then(Yaml::as_str).unwrap_or_default().into();
    }
    if !is_replaced {
        let named = package.follow_flags(&data, &words(&problem["validator_flags"]), validator, keys)?;
        *if is("interactive") { &mut keys.interactor } else { &mut keys.checker } = named;
    }
    if is("scoring") && keys.groups.is_empty() {
        let is_minimised = ["grading", "scoring"].iter().any(|key| words(&problem[*key]["objective"]) == ["min"]);
        let reader = Reader { data: &data, has_partial_credit: writes_scores, out_of: keys.out_of.map(|most| most.0) };
        let scores = reader.read(is_legacy || data.has_legacy_groups, is_minimised);
        let scores =
            scores.map_err(|cause| anyhow!("{cause}. Set `groups` in grader.toml to score it your own way"))?;
        package.follow_scores(scores, writes_scores, keys);
    }
    Ok(package)
}

fn follow_limits(limits: &Yaml, folder: &Path, keys: &mut AssignmentKeys, warnings: &mut Vec<String>) -> Result<()> {
    only_keys(limits, LIMITS).context("`limits`")?;
    let positive = |key: &str| match &limits[key] {
        Yaml::BadValue => Ok(None),
        value => number(value)
            .filter(|value| (0.001..1e6).contains(value))
            .map(Some)
            .with_context(|| format!("`limits.{key}` must be a positive number")),
    };
    let time = |seconds: f64| Time(Duration::from_secs_f64(seconds));
    let size = |key: &str| anyhow::Ok(positive(key)?.map(|mebibytes| Size(ByteSize::mib(mebibytes.ceil() as u64))));
    // Judges keep the time limit that they worked out for a legacy package in this file.
    let worked_out = std::fs::read_to_string(folder.join(".timelimit")).ok().and_then(|text| text.trim().parse().ok());
    let LimitKeys { cpu, memory, output, .. } = &mut keys.limits;
    *cpu = cpu.or(positive("time_limit")?.or(worked_out.filter(|seconds| (0.001..1e6).contains(seconds))).map(time));
    (*memory, *output) = (memory.or(size("memory")?), output.or(size("output")?));
    if cpu.is_none() {
        warnings.push(format!(
            "{} states no time limit, so each run gets 1 s; set `limits.cpu` to change that",
            folder.join(PROBLEM).display()
        ));
    }
    let LimitKeys { cpu, memory, .. } = &mut keys.build_limits;
    (*cpu, *memory) = (cpu.or(positive("compilation_time")?.map(time)), memory.or(size("compilation_memory")?));
    Ok(())
}

fn follow_languages(codes: &[String], keys: &mut AssignmentKeys) -> Result<()> {
    if keys.languages.is_none() && codes.iter().any(|code| code != "all") {
        let allowed = LANGUAGES.iter().filter(|(code, _)| codes.iter().any(|own| own == code));
        let names: Vec<String> = allowed.map(|(_, name)| name.to_string()).collect();
        ensure!(!names.is_empty(), "none of its `languages` is built in; add one to grader.toml, and set `languages`");
        keys.languages = Some(names);
    }
    Ok(())
}

impl Package {
    /// `shared` are the flags that every case has before those of its own. It returns the validator with its flags.
    fn follow_flags(
        &mut self,
        data: &Data,
        shared: &[String],
        validator: Option<PathBuf>,
        keys: &mut AssignmentKeys,
    ) -> Result<Option<CourseProgram>> {
        let stated = |name: &str| {
            let own = data.nearest(name, &["output_validator_flags", "output_validator_args"]);
            own.map(|own| [shared, &words(own)].concat())
        };
        let usual = stated("secret").unwrap_or(shared.into());
        if let Some(source) = validator {
            if let Some(name) = self.cases.keys().find(|name| stated(name).is_some_and(|own| own != usual)) {
                bail!(
                    "data/{name} gives the output validator other flags than data/secret does, and one checker serves \
                     all cases; make them agree"
                );
            }
            return Ok(Some(CourseProgram { source, args: usual }));
        } else if keys.kattis_flags.is_none() {
            let parse = |flags: &[String]| KattisFlags::try_from(flags.join(" ")).map_err(|cause| anyhow!(cause));
            keys.kattis_flags = Some(parse(&usual)?);
            for (name, case) in
                self.cases.iter_mut().filter(|_| keys.compare.is_none_or(|mode| mode == Compare::Tokens))
            {
                let own = Some(stated(name).unwrap_or(shared.into())).filter(|own| *own != usual);
                case.kattis_flags = own.map(|own| parse(&own)).transpose()?;
            }
        }
        Ok(None)
    }

    fn follow_scores(&mut self, scores: Scores, writes_scores: bool, keys: &mut AssignmentKeys) {
        for (name, case) in &mut self.cases {
            let worth = scores.cases.get(name).copied().unwrap_or_default();
            case.weight = Some(UpTo(worth.weight));
            case.out_of = writes_scores.then_some(UpTo(worth.out_of));
        }
        let all_or_nothing = GroupRule { scoring: Scoring::All, ..GroupRule::default() };
        keys.groups = scores.whole_groups.into_iter().map(|group| (group, all_or_nothing)).collect();
    }
}
