//! What each platform writes into the names of a download's entries.

use jiff::civil::DateTime;

use crate::text::dates;

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

#[derive(Debug, PartialEq, Eq)]
pub struct Canvas<'a> {
    /// Empty under anonymous grading.
    pub name: &'a str,
    pub id: &'a str,
    pub is_late: bool,
    /// The attachment's number and the file's name. Typed text and links have neither.
    pub upload: Option<(u64, &'a str)>,
}

/// `NAME[_LATE]_USERID_ATTACHMENTID_FILE`, or `[LATE_]anon_ID_ATTACHMENTID_FILE`.
pub fn canvas(entry: &str) -> Option<Canvas<'_>> {
    fn tail<'a>(name: &'a str, is_late: bool, text: &'a str) -> Option<Canvas<'a>> {
        let (id, rest) = text.split_once('_')?;
        let upload = match rest {
            "text.html" | "link.html" => None,
            _ => {
                let (number, file) =
                    rest.split_once('_').filter(|(number, file)| is_number(number) && !file.is_empty())?;
                Some((number.parse().ok()?, file))
            }
        };
        (!id.is_empty()).then_some(Canvas { name, id, is_late, upload })
    }
    let on_time = entry.strip_prefix("LATE_").unwrap_or(entry);
    let anonymous = on_time.strip_prefix("anon_").and_then(|rest| tail("", on_time != entry, rest));
    anonymous.filter(|parsed| parsed.id != "LATE").or_else(|| {
        entry.match_indices('_').find_map(|(at, _)| {
            let (head, rest) = (entry.get(..at)?, entry.get(at + 1..)?);
            let name = head.strip_suffix("_LATE").unwrap_or(head);
            tail(name, name != head, rest).filter(|parsed| is_number(parsed.id))
        })
    })
}

#[derive(Debug, PartialEq, Eq)]
pub struct Moodle<'a> {
    pub name: &'a str,
    pub id: &'a str,
    /// Empty for a folder, and absent for typed text and the like.
    pub file: Option<&'a str>,
}

/// `NAME_NUMBER_assignsubmission_PLUGIN[_FILE]`. The group of those who are in no group has no number.
pub fn moodle(entry: &str) -> Option<Moodle<'_>> {
    let (head, tail) = entry.split_once("_assignsubmission_")?;
    let (name, id) = head.rsplit_once('_').filter(|(_, id)| is_number(id)).unwrap_or((head, head));
    let (plugin, file) = tail.split_once('_').unwrap_or((tail, ""));
    (!id.is_empty()).then_some(Moodle { name, id, file: (plugin == "file").then_some(file) })
}

#[derive(Debug, PartialEq, Eq)]
pub struct Blackboard<'a> {
    /// Both may hold underscores, so one name alone does not say where the title ends.
    pub title_and_user: &'a str,
    /// `attempt`, in the course's language.
    pub word: &'a str,
    pub time: DateTime,
    /// Absent for the receipt.
    pub file: Option<&'a str>,
}

/// `TITLE_USER_attempt_TIMESTAMP_FILE`, or `TITLE_USER_attempt_TIMESTAMP.txt`.
pub fn blackboard(entry: &str) -> Option<Blackboard<'_>> {
    entry.match_indices("_2").find_map(|(at, _)| {
        let (stamp, rest) = entry.get(at + 1..)?.split_at_checked("2026-10-04-23-41-07".len())?;
        let time = DateTime::strptime("%Y-%m-%d-%H-%M-%S", stamp).ok()?;
        let file = if rest == ".txt" { None } else { Some(rest.strip_prefix('_')?) };
        let (title_and_user, word) = entry.get(..at)?.rsplit_once('_')?;
        let is_word = word.contains(char::is_alphabetic) && !word.contains(char::is_numeric);
        (is_word && !title_and_user.is_empty()).then_some(Blackboard { title_and_user, word, time, file })
    })
}

#[derive(Debug, PartialEq, Eq)]
pub struct Brightspace<'a> {
    pub id: &'a str,
    pub name: String,
    pub stamp: &'a str,
    /// Absent where the stamp is in a language that we do not read.
    pub time: Option<DateTime>,
    /// Empty for a folder.
    pub file: String,
}

/// `USERID-FOLDERID - NAME - Oct 4, 2026 1141 PM[ - FILE]`.
pub fn brightspace(entry: &str) -> Option<Brightspace<'_>> {
    let parts: Vec<&str> = entry.split(" - ").collect();
    let (numbers, parts) = parts.split_first()?;
    let (id, _) = numbers.split_once('-').filter(|(id, folder)| is_number(id) && is_number(folder))?;
    let has_year = |part: &&str| part.split(|c: char| !c.is_ascii_digit()).any(|n| n.len() == 4 && n.starts_with("20"));
    let (name, rest) = parts.split_at(parts.iter().skip(1).position(has_year)? + 1);
    let (stamp, file) = rest.split_first()?;
    Some(Brightspace { id, name: name.join(" - "), stamp, time: brightspace_time(stamp), file: file.join(" - ") })
}

fn brightspace_time(stamp: &str) -> Option<DateTime> {
    let (date, time) = dates::parse(stamp).ok()?;
    Some(date.to_datetime(time?))
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;
    use proptest::prelude::*;

    use super::*;
    use crate::intake::tests::seeded;

    const FILE: &str = "[a-zé0-9][a-z0-9_ -]{0,8}\\.(cpp|zip)";

    fn times() -> impl Strategy<Value = DateTime> {
        (1..=12_i8, 1..=28_i8, 0..24_i8, 0..60_i8)
            .prop_map(|(month, day, hour, minute)| date(2026, month, day).at(hour, minute, 0, 0))
    }

    #[test]
    fn canvas_names_without_a_student_or_a_file_are_read() {
        let anonymous = Canvas { name: "", id: "Pq7m2", is_late: true, upload: Some((99, "main.cpp")) };
        assert_eq!(canvas("LATE_anon_Pq7m2_99_main.cpp"), Some(anonymous));
        assert_eq!(canvas("poe_48_text.html"), Some(Canvas { name: "poe", id: "48", is_late: false, upload: None }));
        assert_eq!(canvas("s_01.cpp"), None);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn canvas_names_round_trip(name in "[a-zñ]{1,6}(_[a-z]{1,4})?", id in "[0-9]{1,7}", is_late: bool, number: u32, file in FILE) {
            let entry = format!("{name}{}_{id}_{number}_{file}", if is_late { "_LATE" } else { "" });
            let upload = Some((number.into(), &*file));
            prop_assert_eq!(canvas(&entry), Some(Canvas { name: &name, id: &id, is_late, upload }));
        }

        #[test]
        fn moodle_names_round_trip(name in "[A-Zé_ :0-9]{1,9}", id in "[0-9]{1,7}", file in FILE) {
            let entry = format!("{name}_{id}_assignsubmission_file_{file}");
            prop_assert_eq!(moodle(&entry), Some(Moodle { name: &name, id: &id, file: Some(&file) }));
        }

        #[test]
        fn blackboard_names_round_trip(head in "(HW_|_attempt_|3| ){1,4}_[a-z_]{1,6}", word in "attempt|poging|försök|尝试", time in times(), file in FILE) {
            let entry = format!("{head}_{word}_{}_{file}", time.strftime("%Y-%m-%d-%H-%M-%S"));
            prop_assert_eq!(blackboard(&entry), Some(Blackboard { title_and_user: &head, word: &word, time, file: Some(&file) }));
        }

        #[test]
        fn brightspace_names_round_trip(name in "[A-Z'é]{1,5}( - [A-Z]{1,4})?", time in times(), file in FILE) {
            let stamp = time.strftime("%b %-d, %Y %-I%M %p").to_string();
            let entry = format!("304-88 - {name} - {stamp} - {file}");
            prop_assert_eq!(brightspace(&entry), Some(Brightspace { id: "304", name, stamp: &stamp, time: Some(time), file }));
        }

        #[test]
        fn an_id_always_comes_from_the_name(entry in "(_|-| - |é|1|2026|LATE|anon|_attempt_|_assignsubmission_|a|,| ){0,14}") {
            let ids = [
                canvas(&entry).map(|parsed| parsed.id),
                moodle(&entry).map(|parsed| parsed.id),
                blackboard(&entry).map(|parsed| parsed.title_and_user),
                brightspace(&entry).map(|parsed| parsed.id),
            ];
            prop_assert!(ids.into_iter().flatten().all(|id| !id.is_empty() && entry.contains(id)));
        }
    }
}
