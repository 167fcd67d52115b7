//! Sorts the entries of a platform's download by student and attempt.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use jiff::civil::DateTime;

use super::entry::Entry;
use super::names;
use crate::intake::hand_in::{Arrival, HandIn, Provenance, ReplyTo};
use crate::intake::{kinds, paths};
use crate::text::decode::decode;

const LONGEST_RECEIPT: u64 = 1 << 20;
const ATTEMPT: &str = "attempt poging versuch tentative intento tentativa tentativo försök forsøk forsøg";
const TYPED_TEXT: &str = "Typed text or a link was handed in, which is not graded. Upload the program as a file.";

fn named(id: &str, name: &str) -> HandIn {
    HandIn { id: id.into(), name: Some(name.to_owned()).filter(|name| !name.is_empty()), ..HandIn::default() }
}

/// Names such as `doe_2026_10_04.c` fit Canvas's pattern too, but give many students one id.
pub fn canvas_ids_are_distinct(entries: &[Entry]) -> bool {
    let parsed = entries.iter().filter_map(|entry| names::canvas(&entry.name));
    let students: HashSet<(&str, &str)> = parsed.map(|parsed| (parsed.id, parsed.name)).collect();
    students.iter().map(|(id, _)| id).collect::<HashSet<_>>().len() * 2 > students.len()
}

pub fn canvas(entries: &[Entry]) -> Vec<HandIn> {
    let mut uploads: Vec<_> = entries.iter().filter_map(|entry| Some((names::canvas(&entry.name)?, entry))).collect();
    uploads.sort_by_key(|(parsed, _)| parsed.upload);
    let mut students = BTreeMap::new();
    for (parsed, entry) in uploads {
        let new =
            || HandIn { provenance: Provenance::Canvas, arrival: Arrival::OnTime, ..named(parsed.id, parsed.name) };
        let student = students.entry((parsed.id, parsed.name)).or_insert_with(new);
        if parsed.is_late {
            student.arrival = Arrival::Late;
        }
        match parsed.upload {
            Some((attachment, file)) => {
                student.items.extend(entry.items_as(file));
                if !matches!(student.reply_to, Some(ReplyTo::Canvas { is_text: true, .. })) {
                    student.reply_to = Some(canvas_reply(&parsed, attachment, file));
                }
            }
            None => student.notes.push(TYPED_TEXT.into()),
        }
    }
    students.into_values().collect()
}

/// Canvas takes the first two numbers in a name for the ids, or else the two parts after `anon`.
fn canvas_reply(parsed: &names::Canvas, attachment: u64, file: &str) -> ReplyTo {
    let name = parsed.name.replace('_', "");
    let name = match &*name {
        "" if parsed.name.is_empty() => "anon",
        name if name == "anon" || !name.contains(char::is_alphabetic) => "student",
        name => name,
    };
    let is_text = kinds::named_like_source(file) || kinds::among("txt md", paths::extension(file));
    ReplyTo::Canvas { prefix: format!("{name}_{}_{attachment}", parsed.id), file: file.into(), is_text }
}

pub fn moodle(entries: &[Entry]) -> Vec<HandIn> {
    let mut students = BTreeMap::new();
    for (parsed, entry) in entries.iter().filter_map(|entry| Some((names::moodle(&entry.name)?, entry))) {
        let name = if parsed.name == "Participant" { "" } else { parsed.name };
        let student = students.entry((parsed.id, parsed.name)).or_insert_with(|| named(parsed.id, name));
        // Moodle splits the name of a returned file at each underscore, and needs the number.
        let prefix = format!("{}_{}", parsed.name.replace('_', " "), parsed.id);
        student.reply_to = (parsed.id != parsed.name).then_some(ReplyTo::Moodle { prefix });
        match parsed.file {
            Some(file) => student.items.extend(entry.items_as(file)),
            None => student.notes.push(TYPED_TEXT.into()),
        }
    }
    students.into_values().collect()
}

fn with_attempts<K, T>(students: BTreeMap<K, BTreeMap<T, HandIn>>) -> Vec<HandIn> {
    students.into_values().filter_map(|attempts| HandIn::of_attempts(attempts.into_values().collect())).collect()
}

pub fn brightspace(entries: &[Entry]) -> Vec<HandIn> {
    let mut students: BTreeMap<_, BTreeMap<&str, HandIn>> = BTreeMap::new();
    for (parsed, entry) in entries.iter().filter_map(|entry| Some((names::brightspace(&entry.name)?, entry))) {
        let arrival = parsed.time.map_or(Arrival::Unknown, Arrival::AtLocal);
        let new = || HandIn { arrival, ..named(parsed.id, &parsed.name) };
        let attempts = students.entry((parsed.id, parsed.name.clone())).or_default();
        attempts.entry(parsed.stamp).or_insert_with(new).items.extend(entry.items_as(&parsed.file));
    }
    with_attempts(students)
}

/// What a Blackboard receipt says, read by its shape because its words follow the course's language.
#[derive(Default)]
struct Receipt {
    /// The full name, which may be missing, and the user name.
    student: Option<(String, String)>,
    /// The name that a file was uploaded under, by its name in the download.
    originals: HashMap<String, String>,
}

impl Receipt {
    fn read(entry: &Entry) -> Option<Self> {
        let text = decode(&entry.file()?.read(LONGEST_RECEIPT).ok()?).text;
        let values: Vec<&str> = text.lines().filter_map(|line| Some(line.split_once([':', '：'])?.1.trim())).collect();
        let student = values.first().and_then(|value| value.strip_suffix([')', '）'])?.rsplit_once(['(', '（']));
        let pairs = values.windows(2).filter(|pair| names::blackboard(pair[1]).is_some());
        Some(Self {
            student: student
                .or(values.first().map(|user| ("", *user)))
                .map(|(name, user)| (name.trim().into(), user.into())),
            originals: pairs.map(|pair| (pair[1].into(), pair[0].into())).collect(),
        })
    }
}

/// Any name with a time in it can fit Blackboard's pattern, but most of a download's have the same word before the
/// time. A word that we do not know must also come with a receipt.
pub fn blackboard_has_one_word(entries: &[Entry]) -> bool {
    let parsed: Vec<_> = entries.iter().filter_map(|entry| names::blackboard(&entry.name)).collect();
    let is_vouched = |name: &&names::Blackboard| name.file.is_none() || kinds::among(ATTEMPT, name.word);
    let words: BTreeSet<&str> = parsed.iter().filter(is_vouched).map(|name| name.word).collect();
    words.iter().any(|word| parsed.iter().filter(|name| name.word == *word).count() * 2 > parsed.len())
}

pub fn blackboard(entries: &[Entry]) -> Vec<HandIn> {
    let parsed: Vec<_> = entries.iter().filter_map(|entry| Some((names::blackboard(&entry.name)?, entry))).collect();
    let receipts: BTreeMap<(&str, DateTime), Receipt> = parsed
        .iter()
        .filter(|(name, _)| name.file.is_none())
        .filter_map(|(name, entry)| Some(((name.title_and_user, name.time), Receipt::read(entry)?)))
        .collect();
    let title_by_receipt = receipts.iter().find_map(|((head, _), receipt)| {
        head.strip_suffix(&receipt.student.as_ref()?.1).filter(|title| title.ends_with('_'))
    });
    let title = title_by_receipt.unwrap_or_else(|| common_title(parsed.iter().map(|(name, _)| name.title_and_user)));

    let mut students: BTreeMap<&str, BTreeMap<DateTime, HandIn>> = BTreeMap::new();
    for (name, entry) in &parsed {
        let receipt = receipts.get(&(name.title_and_user, name.time));
        let id = name.title_and_user.strip_prefix(title).filter(|id| !id.is_empty()).unwrap_or(name.title_and_user);
        let full_name = receipt.and_then(|receipt| receipt.student.as_ref()).map_or("", |(name, _)| name);
        let new = || HandIn { arrival: Arrival::AtLocal(name.time), ..named(id, full_name) };
        let attempt = students.entry(name.title_and_user).or_default().entry(name.time).or_insert_with(new);
        if let Some(file) = name.file {
            let original = receipt.and_then(|receipt| receipt.originals.get(&entry.name));
            attempt.items.extend(entry.items_as(original.map_or(file, String::as_str)));
        }
    }
    with_attempts(students)
}

/// The longest start that all the names share and that ends in an underscore.
fn common_title<'a>(heads: impl Iterator<Item = &'a str> + Clone) -> &'a str {
    let first = heads.clone().next().unwrap_or_default();
    let mut titles = first.rmatch_indices('_').filter_map(|(at, _)| first.get(..=at));
    titles.find(|title| heads.clone().all(|head| head.starts_with(title))).unwrap_or_default()
}
