//! The class as a table.

use std::collections::BTreeMap;

use comfy_table::{CellAlignment, Table, presets};

use crate::model::judgement::Verdict;
use crate::results::{Results, Status, Student};
use crate::text::escape::one_line;
use crate::text::pattern::pattern;
use crate::text::phrases::count;

const WIDEST_REMARK: usize = 90;

pub fn class_table(results: &Results) -> String {
    let has_names = results.students.iter().any(|student| student.name.is_some());
    let mut table = Table::new();
    let headings = ["Student"].into_iter().chain(has_names.then_some("Name")).chain(["Score", "Passed", "Remarks"]);
    table.load_style(presets::NOTHING).set_header(headings.collect::<Vec<_>>());
    for student in &results.students {
        let name = has_names.then(|| one_line(student.name.as_deref().unwrap_or_default()));
        let score = student.score.map_or("-".into(), |score| format!("{score:.2}"));
        let passed = if student.status == Status::Graded {
            format!("{}/{}", student.passed(), student.cases.len())
        } else {
            "-".into()
        };
        table.add_row(
            [one_line(&student.id)]
                .into_iter()
                .chain(name)
                .chain([score, passed, remarks(student)])
                .collect::<Vec<_>>(),
        );
    }
    for column in table.column_iter_mut().skip(1 + usize::from(has_names)).take(2) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    format!("{}\n\n{}\n", table.trim_fmt(), totals(results))
}

fn remarks(student: &Student) -> String {
    let mut failures: BTreeMap<Verdict, usize> = BTreeMap::new();
    for case in student.cases.iter().filter(|case| !case.has_full_credit()) {
        *failures.entry(case.verdict).or_default() += 1;
    }
    let tally = |(verdict, count): (&Verdict, &usize)| match verdict {
        Verdict::Passed => format!("{count} partial credit"),
        _ => format!("{count} {verdict}"),
    };
    let mut remarks: Vec<String> = failures.iter().map(tally).collect();
    remarks.extend(student.unstable.then(|| "unstable".into()));
    if student.status != Status::Graded {
        let first_error = student.build_log.lines().find(|line| crate::text::build_log::is_error(line));
        let cause = student.cause.as_deref().or(first_error).or(student.build_log.lines().last()).unwrap_or_default();
        remarks.push(format!("{}: {}", student.status, cause.lines().next().unwrap_or_default().trim_end_matches('.')));
    }
    remarks.extend(student.adjustments.iter().map(|step| format!("{:+} {}", step.points, step.reason)));
    let mut text = one_line(remarks.join(", "));
    if text.chars().count() > WIDEST_REMARK {
        // The dates of lateness go first, since they would push out what an extension or late days gave back.
        text = pattern!(r": handed in [-\d :]+, due [-\d :]+[\w/+-]*").replace_all(&text, "").into();
    }
    match text.char_indices().nth(WIDEST_REMARK) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

fn totals(results: &Results) -> String {
    let mut scores: Vec<f64> = results.students.iter().filter_map(|student| Some(student.score?.as_f64())).collect();
    scores.sort_by(f64::total_cmp);
    let class = format!("{}, {}", count(results.students.len(), "student"), count(results.cases.len(), "case"));
    if scores.is_empty() {
        return format!("{class}.");
    }
    let mean = scores.iter().sum::<f64>() / scores.len() as f64;
    let median = (scores[scores.len() / 2] + scores[(scores.len() - 1) / 2]) / 2.0;
    format!("{class}. Mean {mean:.2}, median {median:.2}, out of {}.", results.max_score)
}
