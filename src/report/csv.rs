//! `grades.csv`.

use std::io::Write;

use anyhow::Result;

use crate::model::points::Points;
use crate::results::Results;
use crate::text::escape::spreadsheet_cell;

pub fn write(results: &Results, to: &mut dyn Write) -> Result<()> {
    let mut sheet = csv::Writer::from_writer(to);
    sheet.write_record([
        "student",
        "score",
        "max_score",
        "status",
        "name",
        "raw_score",
        "adjustments",
        "passed",
        "cases",
        "notes",
    ])?;
    let points = |points: Option<Points>| points.map(|points| points.to_string()).unwrap_or_default();
    for student in &results.students {
        let adjustments: Vec<String> =
            student.adjustments.iter().map(|step| format!("{} ({:+})", step.reason, step.points)).collect();
        let provisional =
            student.timing.provisional.iter().map(|reason| format!("The score is provisional: {reason}."));
        let notes: Vec<String> = provisional.chain(student.notes.iter().cloned()).collect();
        sheet.write_record([
            spreadsheet_cell(&student.id),
            points(student.score),
            student.max_score.to_string(),
            student.status.key().into(),
            spreadsheet_cell(student.name.as_deref().unwrap_or_default()),
            points(student.raw_score),
            spreadsheet_cell(&adjustments.join("; ")),
            student.passed().to_string(),
            results.cases.len().to_string(),
            spreadsheet_cell(&notes.join(" ")),
        ])?;
    }
    Ok(sheet.flush()?)
}
