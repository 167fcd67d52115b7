//! Regular expressions that are part of our source.

/// Gives a `&'static Regex`, which is compiled when it is first used.
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($text).expect("our own patterns are valid"));
        &*PATTERN
    }};
}
pub(crate) use pattern;
