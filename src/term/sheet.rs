//! `term.csv`, and the same table for the terminal.

use std::io::Write;

use anyhow::Result;
use comfy_table::{CellAlignment, Table, presets};

use super::table::{Cell, Row, Term};
use crate::model::points::Points;
use crate::report::gradebook::Certainty;
use crate::text::escape::{one_line, spreadsheet_cell};
use crate::text::names::label;

fn names(term: &Term) -> impl Iterator<Item = &str> {
    term.assignments.iter().map(|graded| graded.results.assignment.as_str())
}

pub fn write_csv(term: &Term, to: &mut dyn Write) -> Result<()> {
    let mut sheet = csv::Writer::from_writer(to);
    let headings = ["student"].into_iter().chain(names(term)).chain(["total", "late_days_used", "late_days_left"]);
    sheet.write_record(headings.map(spreadsheet_cell))?;
    for row in term.rows() {
        let scores = row.cells.iter().map(|cell| cell.score()).chain([row.total()]);
        let scores = scores.map(|score| score.map(|score| score.to_string()).unwrap_or_default());
        let days = [row.days_used, row.days_left].map(|days| days.to_string());
        sheet.write_record([spreadsheet_cell(&row.who.id)].into_iter().chain(scores).chain(days))?;
    }
    Ok(sheet.flush()?)
}

pub fn text(term: &Term) -> String {
    let shown = |score: Option<Points>| score.map_or("-".into(), |score| format!("{score:.2}"));
    let cell = |cell: &Cell<'_>| match cell {
        Cell::Missing(_) => "missing".into(),
        Cell::Ungraded(_) => "ungraded".into(),
        Cell::Unmatched => "unmatched".into(),
        Cell::Scored(..) if cell.certainty() == Certainty::Provisional => format!("({})", shown(cell.score())),
        Cell::Scored(..) | Cell::Set(_) => shown(cell.score()),
    };
    let line = |row: &Row<'_>| {
        let ends = [shown(row.total())].into_iter().chain(term.budget.map(|_| row.days_left.to_string()));
        let who = one_line(label(&row.who.id, row.who.name()));
        Vec::from_iter([who].into_iter().chain(row.cells.iter().map(cell)).chain(ends))
    };
    let headings = ["Student"].into_iter().chain(names(term)).chain(["Total"]).chain(term.budget.map(|_| "Days left"));
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_header(Vec::from_iter(headings.map(one_line)))
        .add_rows(term.rows().iter().map(line));
    table.column_iter_mut().skip(1).for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    format!("{}\n", table.trim_fmt())
}
