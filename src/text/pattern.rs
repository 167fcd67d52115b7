//! Regular expressions: our own, and those that a course writes.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock, mpsc};
use std::time::Duration;

use anyhow::{Result, anyhow};
use fancy_regex::BytesMode;
use parking_lot::Mutex;

const MOST_BACKTRACKING: usize = 10_000_000;
/// One look-ahead can read all of a text without backtracking, so a search of a long text is also bounded in time.
const LONG_TEXT: usize = 4 << 10;
const LONGEST_SEARCH: Duration = Duration::from_secs(20);

/// Gives a `&'static Regex` of our own, which is compiled when it is first used.
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($text).expect("our own patterns are valid"));
        &*PATTERN
    }};
}
pub(crate) use pattern;

/// A course's pattern. Only one with look-around or a back-reference is searched by backtracking.
#[derive(Clone)]
pub enum Pattern {
    Linear(Arc<regex::bytes::Regex>),
    Backtracking(Arc<fancy_regex::Regex>),
}

/// The whole match, and then each group.
pub type Groups = Vec<Option<Range<usize>>>;

impl Pattern {
    /// `^` and `$` match at the ends of each line. A pattern is compiled once, however many runs it judges.
    pub fn for_output(text: &str, ignore_case: bool) -> Result<Self> {
        static KNOWN: LazyLock<Mutex<HashMap<(String, bool), Pattern>>> = LazyLock::new(Mutex::default);
        let key = (text.to_owned(), ignore_case);
        if let Some(known) = KNOWN.lock().get(&key) {
            return Ok(known.clone());
        }
        Self::build(text, true, ignore_case).inspect(|pattern| _ = KNOWN.lock().insert(key, pattern.clone()))
    }

    pub fn new(text: &str) -> Result<Self> {
        Self::build(text, false, false)
    }

    fn build(text: &str, by_line: bool, ignore_case: bool) -> Result<Self> {
        let mut linear = regex::bytes::RegexBuilder::new(text);
        if let Ok(linear) = linear.multi_line(by_line).crlf(by_line).case_insensitive(ignore_case).build() {
            return Ok(Self::Linear(Arc::new(linear)));
        }
        let mut builder = fancy_regex::RegexBuilder::new(text);
        builder.multi_line(by_line).crlf(by_line).case_insensitive(ignore_case);
        let built = builder.bytes_mode(BytesMode::UnicodeBytes).backtrack_limit(MOST_BACKTRACKING).build();
        Ok(Self::Backtracking(Arc::new(built?)))
    }

    pub fn has_group(&self) -> bool {
        match self {
            Self::Linear(regex) => regex.captures_len() > 1,
            Self::Backtracking(regex) => regex.captures_len() > 1,
        }
    }

    /// The place of a named group among the [`Groups`].
    pub fn place_of(&self, name: &str) -> Option<usize> {
        match self {
            Self::Linear(regex) => regex.capture_names().position(|own| own == Some(name)),
            Self::Backtracking(regex) => regex.capture_names().position(|own| own == Some(name)),
        }
    }

    /// The first match. It is an error when the search was given up, since the text may or may not hold one.
    pub fn search(&self, text: &[u8]) -> Result<Option<Groups>> {
        let regex = match self {
            Self::Linear(regex) => {
                return Ok(regex.captures(text).map(|all| all.iter().map(|one| Some(one?.range())).collect()));
            }
            Self::Backtracking(regex) => regex,
        };
        let search = |regex: &fancy_regex::Regex, text: &[u8]| -> Option<Option<Groups>> {
            Some(regex.captures(text).ok()?.map(|all| all.iter().map(|one| Some(one?.range())).collect()))
        };
        let found = if text.len() < LONG_TEXT {
            search(regex, text)
        } else {
            let ((sender, receiver), regex, text) = (mpsc::channel(), regex.clone(), text.to_vec());
            std::thread::spawn(move || sender.send(search(&regex, &text)));
            receiver.recv_timeout(LONGEST_SEARCH).ok().flatten()
        };
        found.ok_or_else(|| {
            anyhow!("the search for '{regex}' in {} bytes takes too long; simplify that pattern", text.len())
        })
    }

    pub fn end_of_match(&self, text: &[u8]) -> Result<Option<usize>> {
        Ok(self.search(text)?.and_then(|groups| Some(groups.into_iter().next()??.end)))
    }

    /// What the first group that took part in the first match holds.
    pub fn first_group<'a>(&self, text: &'a str) -> Result<Option<&'a str>> {
        Ok(self.search(text.as_bytes())?.and_then(|groups| text.get(groups.into_iter().skip(1).flatten().next()?)))
    }
}
