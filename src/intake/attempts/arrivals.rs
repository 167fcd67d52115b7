//! Times of arrival for a download that has none, from Moodle's worksheet or from a plain CSV file.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::intake::download::worksheet::{Worksheet, group_key, participant};
use crate::intake::hand_in::{Arrival, HandIn, id_key};
use crate::text::dates;
use crate::text::escape::one_line;
use crate::text::names::{self, Likeness};
use crate::text::phrases::list;
use crate::text::sheet::{Row, Sheet};

/// Gives a time to each entry that has none and that the sheet names. Returns warnings.
pub fn apply(sheet: &Sheet, entries: &mut [HandIn]) -> Result<Vec<String>> {
    let worksheet = (0..sheet.rows.len().min(20)).find_map(|index| {
        let (headings, rows) = sheet.rows[index..].split_first()?;
        Some((Worksheet::of(headings, rows)?, rows))
    });
    let (times, unknown) = match worksheet {
        Some((worksheet, rows)) => (from_worksheet(worksheet, rows, entries)?, Vec::new()),
        None => from_list(sheet, entries)?,
    };
    let mut missing = Vec::new();
    for (entry, time) in entries.iter_mut().zip(times).filter(|(entry, _)| entry.arrival.time().is_none()) {
        match time.filter(|_| entry.other_attempts.is_empty()) {
            Some(time) => entry.arrival = time,
            None => missing.push(entry.id.clone()),
        }
    }
    let warn = |what: &str, ids: Vec<String>| (!ids.is_empty()).then(|| format!("{what} {}", list(ids)));
    Ok([warn("gives no time for", missing), warn("names students who are not in this class:", unknown)]
        .into_iter()
        .flatten()
        .collect())
}

/// Each entry's time, and the ids that are nobody's.
fn from_list(sheet: &Sheet, entries: &[HandIn]) -> Result<(Vec<Option<Arrival>>, Vec<String>)> {
    let mut times = BTreeMap::new();
    for (line, [student, time]) in sheet.records(["student", "time"])? {
        let Some(time) = arrival(time, line)? else { continue };
        ensure!(!student.is_empty(), "line {line}: the student is missing; write the id that the results show");
        if let Some((earlier, _)) = times.insert(id_key(student), (line, time)) {
            bail!("line {line}: {} has a time on line {earlier} too; keep one", one_line(student));
        }
    }
    ensure!(
        !times.is_empty(),
        "it gives no time; make its first line student,time and put a row for each student below"
    );
    let found = entries.iter().map(|entry| entry.id_keys().find_map(|id| Some(times.get(&id)?.1))).collect();
    for id in entries.iter().flat_map(HandIn::id_keys) {
        times.remove(&id);
    }
    Ok((found, times.into_keys().collect()))
}

fn from_worksheet(worksheet: Worksheet, rows: &[Row], entries: &[HandIn]) -> Result<Vec<Option<Arrival>>> {
    let column = worksheet.handed_in.context("it has no column \"Last modified (submission)\"; download it again")?;
    let groups = worksheet.group(rows, entries.iter().filter_map(|entry| entry.name.as_deref()));
    let mut by_owner: HashMap<String, Vec<&Row>> = HashMap::new();
    for row in rows {
        let number = participant(row.get(worksheet.participant)).map(|(_, number)| number.to_owned());
        let group = groups.map(|column| format!("group {}", group_key(row.get(column))));
        number.into_iter().chain(group).for_each(|owner| by_owner.entry(owner).or_default().push(row));
    }
    let time_of = |entry: &HandIn| {
        let name = entry.name.as_deref().unwrap_or_default();
        let of_group = by_owner.get(&format!("group {}", group_key(name))).filter(|_| !name.is_empty());
        // A group's number may be a participant's too, which the name gives away.
        let is_theirs = |row: &&&Row| {
            let likeness = worksheet.name.map(|column| names::compare(row.get(column), name));
            of_group.is_some() || likeness != Some(Likeness::Different)
        };
        let rows = of_group.or(by_owner.get(&entry.id)).into_iter().flatten().filter(is_theirs);
        let times = rows.map(|row| arrival(row.get(column), row.line)).collect::<Result<Vec<_>>>()?;
        Ok(times.into_iter().flatten().max())
    };
    entries.iter().map(time_of).collect()
}

/// A time with an offset is exact, and any other goes by the course's clock. Moodle writes a dash for no time.
fn arrival(text: &str, line: usize) -> Result<Option<Arrival>> {
    if ["", "-"].contains(&text) {
        return Ok(None);
    } else if let Some(exact) = dates::with_offset(text) {
        return Ok(Some(Arrival::At(exact)));
    }
    let why = match dates::parse(text) {
        Ok((date, Some(time))) => return Ok(Some(Arrival::AtLocal(date.to_datetime(time)))),
        Ok((_, None)) => "has no time of day",
        Err(why) => why,
    };
    Err(anyhow!("line {line}: \"{}\" {why}; write it like 2026-10-31 20:00", one_line(text)))
}
