//! Small pieces of English that messages share.

/// `1 case`, `2 cases`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// One indented line for each of the first few items, and how many more there are.
pub fn indented_list(items: &[String]) -> String {
    const MOST: usize = 20;
    let mut lines: Vec<String> =
        items.iter().take(MOST).map(|item| format!("  {}", item.replace('\n', "\n    "))).collect();
    if items.len() > MOST {
        lines.push(format!("  and {} more", items.len() - MOST));
    }
    lines.join("\n")
}

/// `a, b and c`, or the first few and a count of the rest.
pub fn list<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    const MOST: usize = 6;
    let mut names = names.into_iter();
    let mut shown: Vec<String> = names.by_ref().take(MOST).map(|name| name.as_ref().into()).collect();
    let last = match names.count() {
        0 => shown.pop().unwrap_or_default(),
        more => format!("{more} more"),
    };
    if shown.is_empty() { last } else { format!("{} and {last}", shown.join(", ")) }
}
