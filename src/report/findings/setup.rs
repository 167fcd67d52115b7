//! Failures whose cause may be the course's limits or the grading machine, and not the students.

use std::collections::BTreeMap;

use super::finding::{Finding, Kind};
use crate::judge::{SlowCase, slow_cases};
use crate::model::judgement::Detail;
use crate::results::{Results, Student};
use crate::text::phrases::count;

/// A limit should leave this much room above the slowest right program, for a busier machine.
const HEADROOM: f64 = 2.0;

pub fn low_limits(results: &Results) -> Vec<Finding> {
    let class =
        results.students.iter().map(|student| student.cases.iter().map(|run| (run.verdict, run.failure.as_deref())));
    let finding = |SlowCase { case, slow, sound }| {
        let (info, limit) = (results.cases.get(case)?, results.setup.limits.cpu.as_secs_f64());
        let title = format!(
            "The time limit of {} may be too low, since it stops {} of the {sound} programs that pass everything else",
            info.name,
            slow.len()
        );
        let needed = |student: &Student| match student.cases.get(case)?.failure.as_ref()?.detail {
            Detail::Slow { needed_cpu_ms } => Some(needed_cpu_ms),
            _ => None,
        };
        let detail = match results.students.iter().filter_map(needed).max().map(|ms| f64::from(ms) / 1000.0) {
            Some(seconds) => format!(
                "Given more time, a sample of them passed within {seconds:.1} s. `time_factor = {}` in its case.toml would do.",
                (seconds * HEADROOM / limit).max(info.time_factor * HEADROOM).ceil()
            ),
            None => format!(
                "None was seen to pass with more time. Unless the case is meant to be that hard, make it smaller, or try `time_factor = {}` in its case.toml.",
                (info.time_factor * 20.0).ceil()
            ),
        };
        Some(Finding { example: Some(case), ..Finding::new(Kind::LowLimit, title, detail, slow) })
    };
    slow_cases(class, results.cases.len()).into_iter().filter_map(finding).collect()
}

pub fn missing_modules(results: &Results) -> Vec<Finding> {
    let mut by_module = BTreeMap::<&str, (usize, Vec<usize>)>::new();
    for (index, student) in results.students.iter().enumerate() {
        let module_at =
            |case: usize| Some((case, student.cases[case].failure.as_ref()?.cause.as_ref()?.module.as_deref()?));
        if let Some((case, module)) = (0..student.cases.len()).find_map(module_at) {
            by_module.entry(module).or_insert((case, Vec::new())).1.push(index);
        }
    }
    let finding = |(module, (case, students)): (&str, (usize, Vec<usize>))| {
        let title =
            format!("The module {module} is missing on this machine, which stops {}", count(students.len(), "program"));
        let detail = "If students may use it, install it or list it in `provided`, and grade again.".into();
        Finding { example: Some(case), ..Finding::new(Kind::MissingModule, title, detail, students) }
    };
    by_module.into_iter().map(finding).collect()
}
