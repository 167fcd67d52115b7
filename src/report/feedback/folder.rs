//! `feedback/`: one file for each student.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;

use super::letter::{OPENING, text};
use crate::model::notice::{Notice, Tell};
use crate::parallel;
use crate::results::{self, Results};
use crate::store::digest::Digest;
use crate::store::output_folder::{self, OutputFolder};
use crate::text::decode::decode;
use crate::text::escape::one_line;
use crate::text::phrases::list;

/// In characters, of up to four bytes each.
const LONGEST_STEM: usize = 56;

/// A plain id is its own name. Any other gains a `~` and a tag that no other name has, so that no way of folding
/// letter case or accents can make two names one.
pub fn file_names(ids: &[&str]) -> Vec<String> {
    let mut spellings: HashMap<String, usize> = HashMap::new();
    ids.iter().for_each(|id| *spellings.entry(id.to_ascii_lowercase()).or_default() += 1);
    let mut tags = HashSet::new();
    let name = |id: &&str| {
        let keep = |(index, character): (usize, char)| {
            let is_safe = character.is_alphanumeric() || (index > 0 && " .-@+".contains(character));
            if is_safe { character } else { '_' }
        };
        let stem: String = id.chars().take(LONGEST_STEM).enumerate().map(keep).collect();
        let is_alone = spellings.get(&id.to_ascii_lowercase()) == Some(&1);
        if stem == *id && id.is_ascii() && !id.is_empty() && is_alone {
            return format!("{stem}.txt");
        }
        let mut tag = Digest::of(id.as_bytes()).number() as u32;
        while !tags.insert(tag) {
            tag = tag.wrapping_add(1);
        }
        format!("{stem}~{tag:08x}.txt")
    };
    ids.iter().map(name).collect()
}

/// The files of those among `earlier_ids` who are no longer in the class go.
pub fn write_all(results: &Results, earlier_ids: &[&str], folder: &OutputFolder) -> Result<()> {
    file_names(earlier_ids).into_iter().for_each(|name| folder.retire(format!("feedback/{name}"), OPENING));
    let students = results.students.iter().zip(file_names(&results.ids()));
    parallel::try_map(students, |(student, name)| {
        folder.write_bytes(&format!("feedback/{name}"), text(results, student).as_bytes())
    })
    .map(drop)
}

/// Each student's feedback, with what staff have edited in its file. An edit of feedback that has changed since would
/// carry the old score, and is left out.
pub fn as_edited(results: &Results, folder: &Path, tell: Tell) -> Vec<String> {
    let written = output_folder::as_written(folder, results::FOLDER_KIND);
    let (mut sent, mut outdated) = (Vec::new(), Vec::new());
    let letter = |(student, name): (_, String)| {
        let (name, current) = (format!("feedback/{name}"), text(results, student));
        let on_disk = std::fs::read(folder.join(&name)).ok().zip(written.get(&name));
        match on_disk.filter(|(bytes, written)| Digest::of(bytes) != **written) {
            Some((bytes, written)) if *written == Digest::of(current.as_bytes()) => {
                sent.push(name);
                return decode(&bytes).text.to_string();
            }
            Some(_) => outdated.push(name),
            None => {}
        }
        current
    };
    let letters = results.students.iter().zip(file_names(&results.ids())).map(letter).collect();
    if !sent.is_empty() {
        tell(Notice::Note(one_line(format!("Using your edits of {}", list(sent)))));
    }
    if !outdated.is_empty() {
        tell(Notice::Warning(one_line(format!(
            "your edits of {} are left out, since that feedback has changed since. Run `grader grade`, and edit it again",
            list(outdated)
        ))));
    }
    letters
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_safe_and_differ_whatever_the_disk_folds() {
        let long = "𝒜".repeat(300);
        let ids =
            ["s01", "Ann", "ann", "a/b", "a_b", "a:b", "..", "", "é", "e\u{301}", "É", "twin", "twin", &long, "-rf"];
        let names = file_names(&ids);
        assert_eq!((names[0].as_str(), names[4].as_str()), ("s01.txt", "a_b.txt"));
        assert_eq!(names.iter().map(|name| name.to_lowercase()).collect::<HashSet<_>>().len(), ids.len());
        for name in &names {
            assert!(name.len() < 255 && !name.contains(['/', ':']) && !name.starts_with(['.', '-']), "{name}");
        }
        assert_eq!(file_names(&[&names[1].replace(".txt", "")])[0].matches('~').count(), 1);
    }
}
