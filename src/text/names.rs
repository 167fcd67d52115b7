//! People's names, and whether two spellings can be one name.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::sheet::words;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    Alike,
    Different,
    /// One name is missing, or the two are in different scripts.
    Unknown,
}

/// A student as a message names them.
pub fn label(id: &str, name: &str) -> String {
    if name.is_empty() || name == id { id.into() } else { format!("{id} ({name})") }
}

/// A name's words in lower case, without accents.
pub fn parts(name: &str) -> Vec<String> {
    let letters = name.nfkd().filter(|&letter| !is_combining_mark(letter) && !"'’".contains(letter));
    // Unicode does not take these apart into a letter and an accent.
    let plain = |letter| "łøđı".chars().zip("lodi".chars()).find(|pair| pair.0 == letter).map_or(letter, |pair| pair.1);
    words(&letters.flat_map(char::to_lowercase).map(plain).collect::<String>())
}

/// Allows for the order of the parts, a missing middle name, a shortened first name, and parts that were run together
/// as Canvas does. One shared part is not enough, so Jane Doe differs from John Doe.
pub fn compare(one: &str, other: &str) -> Likeness {
    let (ours, theirs) = (parts(one), parts(other));
    let is_latin = |parts: &[String]| parts.concat().contains(|letter: char| letter.is_ascii_alphabetic());
    if ours.is_empty() || theirs.is_empty() || is_latin(&ours) != is_latin(&theirs) {
        return Likeness::Unknown;
    }
    let is_within = |inner: &[String], outer: &[String]| has_each_part(inner, outer) || runs_into(inner, outer);
    let is_alike = |ours: &[String], theirs: &[String]| is_within(ours, theirs) || is_within(theirs, ours);
    // An accented letter may also have been spelled out as in Mueller, dropped, or misread from another encoding.
    let spelled_out = |name: &str| {
        let name = name.to_lowercase().nfd().collect::<String>().replace('\u{308}', "e");
        parts(&name.replace('ß', "ss").replace('ø', "oe").replace('æ', "ae"))
    };
    let dropped = |name: &str| parts(&name.nfc().filter(char::is_ascii).collect::<String>());
    let is_respelled = || {
        is_alike(&spelled_out(one), &spelled_out(other)) || is_latin(&ours) && is_alike(&dropped(one), &dropped(other))
    };
    if is_alike(&ours, &theirs) || is_respelled() { Likeness::Alike } else { Likeness::Different }
}

fn has_each_part(inner: &[String], outer: &[String]) -> bool {
    let is_short_for = |short: &str, long: &str| long.starts_with(short) && !short.contains(char::is_numeric);
    let mut left: Vec<&String> = outer.iter().filter(|part| !inner.contains(part)).collect();
    let is_any_whole = left.len() < outer.len();
    is_any_whole
        && inner.iter().filter(|part| !outer.contains(part)).all(|part| {
            let found = left.iter().position(|other| is_short_for(part, other) || is_short_for(other, part));
            found.map(|position| left.remove(position)).is_some()
        })
}

/// Whether the parts of `inner`, run together from any of them on, are found in those of `outer`.
fn runs_into(inner: &[String], outer: &[String]) -> bool {
    let rotations = |parts: &[String]| -> Vec<String> {
        (0..parts.len().min(8)).map(|first| parts[first..].concat() + &parts[..first].concat()).collect()
    };
    let is_numbered = inner.concat().contains(char::is_numeric);
    rotations(inner).iter().any(|ours| {
        let is_part = |theirs: &str| !is_numbered && (theirs.starts_with(ours) || theirs.ends_with(ours));
        rotations(outer).iter().any(|theirs| is_part(theirs) || theirs == ours)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_name_are_told_from_other_names() {
        for (one, other, expected) in [
            ("doejane", "Doe, Jane", Likeness::Alike),
            ("doejane", "Jane Marie Doe", Likeness::Alike),
            ("oroerichard", "Richard O'Roe", Likeness::Alike),
            ("nunezana", "Nu\u{301}n\u{303}ez, Ana", Likeness::Alike),
            ("Ed Poe", "Poe, Edward A.", Likeness::Alike),
            ("Jo Müller", "Mueller, Jo", Likeness::Alike),
            ("Łukasz Roe", "£ukasz Roe", Likeness::Alike),
            ("Łukasz Roe", "Lukasz Roe", Likeness::Alike),
            ("doejane", "Doe, John", Likeness::Different),
            ("Jane Doe", "June Doe", Likeness::Different),
            ("Jane Doe", "Jane Roe", Likeness::Different),
            ("José Núñez", "Josh Nunes", Likeness::Different),
            ("Team A", "Al Roe", Likeness::Different),
            ("Student 1", "Student 12", Likeness::Different),
            ("王伟", "王芳", Likeness::Different),
            ("王伟", "Wang Wei", Likeness::Unknown),
            ("", "Jane Doe", Likeness::Unknown),
        ] {
            assert_eq!([compare(one, other), compare(other, one)], [expected; 2], "{one} and {other}");
        }
    }
}
