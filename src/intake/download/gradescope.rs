//! Gradescope's export: numbered folders, and one file that says whose each is.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use yaml_rust2::{Yaml, YamlLoader};

use super::entry::Entry;
use crate::intake::hand_in::{Arrival, HandIn};
use crate::intake::limits::Stop;
use crate::text::dates;
use crate::text::decode::decode;

pub const METADATA: &str = "submission_metadata.yml";

pub fn is_submission(name: &str) -> bool {
    name.strip_prefix("submission_").is_some_and(|rest| rest.starts_with(|digit: char| digit.is_ascii_digit()))
}

/// Indexing YAML never panics: what is missing is a value of its own.
fn text(value: &Yaml) -> Option<String> {
    match value {
        Yaml::String(text) | Yaml::Real(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        Yaml::Integer(number) => Some(number.to_string()),
        _ => None,
    }
}

fn arrival(record: &Yaml) -> Option<Arrival> {
    dates::with_offset(&text(&record[":created_at"])?).map(Arrival::At)
}

/// Each member of a group gets the group's work.
pub fn students(entries: &[Entry]) -> Result<Vec<HandIn>> {
    let file = entries.iter().find(|entry| entry.name == METADATA).and_then(Entry::file);
    let bytes = file.with_context(|| format!("{METADATA} is not a file"))?.read(u64::MAX).map_err(Stop::into_error)?;
    let not_understood = || format!("{METADATA} is not as Gradescope writes it; export the submissions again");
    let documents = YamlLoader::load_from_str(&decode(&bytes).text).with_context(not_understood)?;
    let records = documents.first().and_then(Yaml::as_hash).with_context(not_understood)?;
    let mut folders: BTreeMap<&str, &Entry> =
        entries.iter().filter(|entry| is_submission(&entry.name)).map(|entry| (entry.name.as_str(), entry)).collect();

    let work = |entry: &Entry| entry.items_as(if entry.is_folder { "" } else { &entry.name });
    let mut students: BTreeMap<Vec<String>, Vec<HandIn>> = BTreeMap::new();
    for (folder, record) in records.iter().filter_map(|(key, record)| Some((key.as_str()?, record))) {
        let entry = folders.remove(folder);
        let nobody = vec![Yaml::Null];
        let submitters = record[":submitters"].as_vec().filter(|list| !list.is_empty()).unwrap_or(&nobody);
        for submitter in submitters {
            let mut ids: Vec<String> = [":sid", ":email"].iter().filter_map(|key| text(&submitter[*key])).collect();
            ids.extend(ids.is_empty().then(|| folder.into()));
            // Members of one group who have no id are still different people.
            let name = text(&submitter[":name"]);
            let person = ids.iter().cloned().chain(name.clone().filter(|_| ids == [folder])).collect();
            students.entry(person).or_default().push(HandIn {
                id: ids.remove(0),
                aliases: ids,
                name,
                team: (submitters.len() > 1).then(|| folder.into()),
                arrival: arrival(record).unwrap_or_default(),
                items: entry.map(work).unwrap_or_default(),
                doubt: entry.is_none().then(|| format!("{METADATA} lists {folder}, which is not in the export")),
                ..HandIn::default()
            });
        }
    }
    let unlisted = folders.into_values().map(|entry| HandIn {
        id: entry.name.clone(),
        items: work(entry),
        notes: vec![format!("{METADATA} does not say whose work this is.")],
        ..HandIn::default()
    });
    Ok(students.into_values().filter_map(HandIn::of_attempts).chain(unlisted).collect())
}
