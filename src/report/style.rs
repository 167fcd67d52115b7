//! Colours for text reports. The command layer strips them where there is no terminal.

use anstyle::{AnsiColor, Effects, Style};

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const CAUTION: Style = AnsiColor::Yellow.on_default().bold();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const MARKED: Style = Style::new().effects(Effects::INVERT);

/// For a file, which never has colours.
pub fn plain(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}
