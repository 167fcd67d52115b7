//! The file that says who works with whom.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Result, bail, ensure};

use crate::intake::download::worksheet::group_key;
use crate::intake::hand_in::{HandIn, id_key};
use crate::text::escape::one_line;
use crate::text::phrases::list;
use crate::text::sheet::Sheet;

/// Each student's team, by the student's id.
pub struct Teams(BTreeMap<String, String>);

impl Teams {
    pub fn parse(sheet: &Sheet) -> Result<Self> {
        let mut rows: HashMap<String, (usize, &str)> = HashMap::new();
        let mut spellings: HashMap<String, &str> = HashMap::new();
        for (line, [team, student]) in sheet.records(["team", "student"])? {
            ensure!(
                !student.is_empty(),
                "line {line}: the student is missing; give each member a row under team,student"
            );
            let shown = one_line(student);
            ensure!(!team.is_empty(), "line {line}: {shown} has no team; write it in every row, or remove the row");
            // Letter case and spaces must not split a team in two.
            let team = *spellings.entry(group_key(team)).or_insert(team);
            match rows.insert(id_key(student), (line, team)) {
                Some((earlier, other)) if other != team => {
                    bail!("line {line}: {shown} is in another team on line {earlier}; keep one")
                }
                _ => {}
            }
        }
        Ok(Self(rows.into_iter().map(|(student, (_, team))| (student, team.into())).collect()))
    }

    /// Marks each entry with its team, and returns those that are a team's own and no member's. They are the ones named
    /// after a team, as a shared repository or a Moodle group is.
    pub fn mark(&self, entries: &mut Vec<HandIn>) -> Vec<HandIn> {
        let by_key: HashMap<String, &String> = self.0.values().map(|team| (group_key(team), team)).collect();
        let named = |name: &str| by_key.get(&group_key(name)).copied();
        let by_name = |entry: &HandIn| named(entry.name.as_deref()?);
        let by_member = |entry: &HandIn| entry.id_keys().find_map(|id| self.0.get(&id));
        // Moodle numbers its groups apart from its participants. Canvas puts a group's name before a member's id.
        let has_group_numbers =
            entries.iter().any(|entry| by_name(entry).is_some_and(|team| by_member(entry) != Some(team)));
        let mut shared = Vec::new();
        for mut entry in std::mem::take(entries) {
            let own = match &entry.name {
                Some(name) if has_group_numbers => named(name),
                None if by_member(&entry).is_none() => named(&entry.id),
                _ => None,
            };
            if let (true, None, Some(name), Some(_)) = (has_group_numbers, own, &entry.name, by_member(&entry)) {
                // This group is not in the file, and its number must not be taken for a member's.
                entry.id = format!("{name} ({})", entry.id);
            } else if by_name(&entry).is_some() {
                entry.name = None;
            }
            entry.team = own.or(by_member(&entry)).cloned().or(entry.team);
            if own.is_some() { &mut shared } else { &mut *entries }.push(entry);
        }
        shared
    }

    /// Gives every member all the attempts of their team, and adds those who handed in nothing. Returns warnings.
    pub fn share(&self, entries: &mut Vec<HandIn>) -> Vec<String> {
        let shared = self.mark(entries);
        let mut attempts: HashMap<String, Vec<HandIn>> = HashMap::new();
        for (index, entry) in shared.iter().chain(entries.iter()).enumerate() {
            let Some(team) = entry.team.as_ref().filter(|&team| self.0.values().any(|listed| listed == team)) else {
                continue;
            };
            let known = attempts.entry(team.clone()).or_default();
            let who = entry.name.as_ref().unwrap_or(&entry.id);
            let by = if index < shared.len() { String::new() } else { format!(", handed in by {who}") };
            for mut attempt in entry.separate_attempts() {
                attempt.notes.push(format!("This is the work of the team \"{team}\"{by}."));
                known.push(attempt);
            }
        }
        let present: BTreeSet<String> = entries.iter().flat_map(HandIn::id_keys).collect();
        let absent = self.0.iter().filter(|(id, team)| !present.contains(*id) && attempts.contains_key(*team));
        entries.extend(absent.map(|(id, team)| HandIn {
            id: id.clone(),
            team: Some(team.clone()),
            ..HandIn::default()
        }));
        let mut alone = Vec::new();
        for entry in entries.iter_mut() {
            match entry.team.as_ref().and_then(|team| attempts.get(team)) {
                Some(attempts) => entry.replace_attempts(attempts.clone()),
                None => alone.push(entry.id.clone()),
            }
        }
        entries.sort_by(|one, other| one.id.cmp(&other.id));
        let idle: BTreeSet<&String> = self.0.values().filter(|team| !attempts.contains_key(*team)).collect();
        let warnings = [
            ("puts these in no team, so each is graded alone", list(alone)),
            ("has teams with no hand-in", list(idle)),
        ];
        warnings.iter().filter(|(_, ids)| !ids.is_empty()).map(|(what, ids)| format!("{what}: {ids}")).collect()
    }
}
