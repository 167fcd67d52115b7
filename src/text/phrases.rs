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
