//! `{input}`, `{output}` and `{NAME}` in a case's arguments or command.

use crate::course::keys::RunKeys;

pub struct Placeholder<'a> {
    pub name: &'a str,
    /// Braces that mean something else, as in `${HOME}`, `awk '{print}'` or `a{2}`, need no file.
    pub needs_file: bool,
}

pub fn find(keys: &RunKeys) -> Vec<Placeholder<'_>> {
    let args = keys.args.iter().flatten().flat_map(|word| within(word, false));
    args.chain(keys.command.iter().flat_map(|line| within(line, true))).collect()
}

fn within(text: &str, is_shell: bool) -> impl Iterator<Item = Placeholder<'_>> {
    text.match_indices('{').filter_map(move |(at, _)| {
        let (before, (name, _)) = (&text[..at], text[at + 1..].split_once('}')?);
        let is_name = !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter));
        let is_quoted = is_shell && ends_in_single_quotes(before);
        let needs_file = name.starts_with(char::is_alphabetic) && !is_quoted && !before.ends_with('{');
        (is_name && !(is_shell && before.ends_with('$'))).then_some(Placeholder { name, needs_file })
    })
}

fn ends_in_single_quotes(line: &str) -> bool {
    let open_quote = |open: Option<char>, letter: char| match open {
        Some(quote) => (quote != letter).then_some(quote),
        None => matches!(letter, '\'' | '"').then_some(letter),
    };
    line.chars().fold(None, open_quote) == Some('\'')
}

/// Puts each of `names` in the place of its placeholder. In a shell's line, `${input}` is the shell's own.
pub fn fill(text: &str, is_shell: bool, names: &[(&str, String)]) -> String {
    names.iter().fold(text.into(), |text: String, (name, file)| {
        let (placeholder, variable) = (format!("{{{name}}}"), format!("${{{name}}}"));
        match is_shell {
            true => {
                text.split(&variable).map(|part| part.replace(&placeholder, file)).collect::<Vec<_>>().join(&variable)
            }
            false => text.replace(&placeholder, file),
        }
    })
}
