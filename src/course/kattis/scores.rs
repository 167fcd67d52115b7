//! The scores of a scoring problem, as weights of cases and groups that are all or nothing. An error names what has no
//! such form.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use yaml_rust2::Yaml;

use super::data::{Data, number, words};

#[derive(Clone, Copy, Default)]
pub struct Worth {
    pub weight: f64,
    /// The most that a validator may write for the case.
    pub out_of: f64,
}

/// Those of one case, or of a group with all that lies in it.
#[derive(Default)]
pub struct Scores {
    pub cases: BTreeMap<String, Worth>,
    pub whole_groups: Vec<String>,
    /// It scores its most if every case passes, and otherwise nothing.
    is_whole: bool,
    /// It is rejected as soon as one case fails. The legacy format hands that verdict up.
    is_strict: bool,
}

pub struct Reader<'a> {
    pub data: &'a Data,
    /// The validator gives each case a score of its own.
    pub has_partial_credit: bool,
    /// What the teacher says such a score is out of, which the legacy format need not tell.
    pub out_of: Option<f64>,
}

impl Scores {
    fn most(&self) -> f64 {
        self.cases.values().map(|worth| worth.weight).sum()
    }

    fn of_case(name: &str, most: f64, is_whole: bool) -> Self {
        let cases = [(name.into(), Worth { weight: most, out_of: most })].into();
        Self { cases, whole_groups: Vec::new(), is_whole, is_strict: true }
    }

    fn sum(members: Vec<Self>) -> Self {
        let mut sum = Self::default();
        for member in members {
            sum.cases.extend(member.cases);
            sum.whole_groups.extend(member.whole_groups);
        }
        sum
    }

    fn scaled_to(mut self, most: f64) -> Self {
        let (before, count) = (self.most(), self.cases.len() as f64);
        let share = |worth: &Worth| if before > 0.0 { worth.weight / before } else { 1.0 / count };
        self.cases.values_mut().for_each(|worth| worth.weight = most * share(worth));
        self
    }

    /// A group that gives `most` or nothing. With a single member it is that member.
    fn whole(group: &str, mut members: Vec<Self>, most: f64) -> Result<Self> {
        if members.len() == 1 {
            return Ok(members.remove(0).scaled_to(most));
        }
        ensure!(
            members.iter().all(|member| member.is_whole) || most == 0.0,
            "the grader cannot score data/{group}, where partial scores count only together"
        );
        let whole = Self::sum(members).scaled_to(most);
        Ok(Self { whole_groups: vec![group.into()], is_whole: true, is_strict: true, ..whole })
    }
}

impl Reader<'_> {
    pub fn read(&self, is_legacy: bool, is_minimised: bool) -> Result<Scores> {
        ensure!(!is_minimised, "the grader cannot score a problem whose `objective` is min");
        let scores = if is_legacy { self.legacy("") } else { self.current("secret") }?;
        let most = scores.most();
        ensure!((0.001..=1e6).contains(&most), "its full score is {most}, which is out of the grader's range");
        Ok(scores)
    }

    /// The format of 2025, where samples count for nothing.
    fn current(&self, group: &str) -> Result<Scores> {
        let setting = |key: &str| self.data.settings.get(group).map_or(&Yaml::BadValue, |settings| &settings[key]);
        ensure!(words(setting("require_pass")).is_empty(), "the grader cannot follow `require_pass` of data/{group}");
        let is_top = group == "secret";
        let most = number(setting("max_score")).or((is_top && setting("max_score").is_badvalue()).then_some(100.0));
        let most = most.with_context(|| format!("data/{group} has no bounded `max_score` to take a share of"))?;
        let aggregation = setting("score_aggregation").as_str().unwrap_or(if is_top { "sum" } else { "pass-fail" });

        let is_group =
            |name: &&str| is_top && !self.data.cases.contains(*name) && self.data.settings.contains_key(*name);
        let members = if self.data.members(group).iter().any(is_group) {
            self.data.members(group).into_iter().map(|member| self.current(member)).collect::<Result<_>>()?
        } else {
            let cases: Vec<_> = self.data.cases.iter().filter(|case| case.starts_with(&format!("{group}/"))).collect();
            let each = if aggregation == "sum" { most / cases.len() as f64 } else { most };
            let is_whole = !self.has_partial_credit || aggregation == "pass-fail";
            Vec::from_iter(cases.iter().map(|case| Scores::of_case(case, each, is_whole)))
        };
        match (aggregation, least(&members)) {
            ("sum", _) => Ok(Scores::sum(members)),
            ("min", least) => Scores::whole(group, members, least),
            ("pass-fail", _) => Scores::whole(group, members, most),
            _ => bail!("`score_aggregation` of data/{group} must be pass-fail, sum or min"),
        }
    }

    fn legacy(&self, group: &str) -> Result<Scores> {
        let setting = |key: &str| self.data.nearest(group, &[key]).map(words).unwrap_or_default();
        let value =
            |key: &str| setting(key).last().and_then(|word| word.parse().ok()).filter(|value: &f64| value.is_finite());
        ensure!(setting("grading") != ["custom"], "the grader cannot run the custom grader of data/{group}");
        ensure!(value("reject_score").unwrap_or(0.0) == 0.0, "the grader cannot follow `reject_score` of data/{group}");
        let flags = setting("grader_flags");
        let has = |flag: &str| flags.iter().any(|own| own == flag);
        let mode = flags
            .iter()
            .rfind(|flag| ["sum", "avg", "min", "max"].contains(&flag.as_str()))
            .map_or("sum", String::as_str);
        let goes_on = setting("on_reject") == ["continue"];

        let mut names = self.data.members(group);
        if group.is_empty() && has("ignore_sample") && (goes_on || self.always_accepts("sample")) {
            names.remove("sample");
        }
        let each = match (self.has_partial_credit, value("range")) {
            (false, _) => Some(value("accept_score").unwrap_or(1.0)),
            (true, most) => {
                self.out_of.or(most.map(|most| if mode == "sum" { most / names.len() as f64 } else { most }))
            }
        };
        let member = |name: &str| match each {
            _ if !self.data.cases.contains(name) => self.legacy(name),
            Some(each) => Ok(Scores::of_case(name, each, !self.has_partial_credit)),
            None => bail!("data/{group} has no `range` that says what score.txt is out of; add one, or set `out_of`"),
        };
        let mut members = names.into_iter().map(member).collect::<Result<Vec<_>>>()?;
        let sum: f64 = members.iter().map(Scores::most).sum();
        let most = match mode {
            "sum" => sum,
            "avg" => sum / members.len() as f64,
            "min" => least(&members),
            _ => members.iter().map(Scores::most).fold(0.0, f64::max),
        };
        let is_lenient = self.always_accepts(group) || has("accept_if_any_accepted");
        if most == 0.0 {
            return Ok(Scores {
                is_whole: !is_lenient,
                is_strict: !self.always_accepts(group),
                ..Scores::sum(members).scaled_to(0.0)
            });
        }
        // Samples that score nothing and are always accepted change nothing.
        members.retain(|member| member.most() > 0.0 || member.is_strict || !group.is_empty());
        if members.len() > 1 && is_lenient && mode != "min" {
            ensure!(mode != "max", "the grader cannot score data/{group} by its best member");
            ensure!(goes_on, "the grader cannot score data/{group} up to its first failure, as `on_reject` asks");
            return Ok(Scores::sum(members).scaled_to(most));
        }
        ensure!(members.len() == 1 || !group.is_empty(), "the grader cannot make the score depend on the samples");
        let whole = Scores::whole(group, members, most)?;
        Ok(Scores { is_strict: whole.is_strict && !is_lenient, is_whole: whole.is_whole && !is_lenient, ..whole })
    }

    fn always_accepts(&self, group: &str) -> bool {
        let flags = self.data.nearest(group, &["grader_flags"]).map(words).unwrap_or_default();
        let modes = ["worst_error", "first_error", "always_accept"];
        flags.iter().rfind(|flag| modes.contains(&flag.as_str())).is_some_and(|mode| mode == "always_accept")
    }
}

fn least(members: &[Scores]) -> f64 {
    members.iter().map(Scores::most).reduce(f64::min).unwrap_or(0.0)
}
