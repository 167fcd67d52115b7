//! Results go to standard output, and everything else to standard error.

use std::io::{BufWriter, ErrorKind, Write};
use std::sync::OnceLock;

use anyhow::{Result, anyhow};

use crate::model::fault;
use crate::model::notice::Notice;
use crate::report::style::{BAD, CAUTION};
use crate::text::escape::printable;

static UNSAID: OnceLock<String> = OnceLock::new();

/// Text that is already escaped, and may be coloured. A failure must not stop the work, so [`finish`] tells of it.
pub fn say(text: &str) {
    if let Err(error) = anstream::stdout().lock().write_all(text.as_bytes())
        && error.kind() != ErrorKind::BrokenPipe
    {
        UNSAID.get_or_init(|| error.to_string());
    }
}

pub fn finish() -> Result<()> {
    UNSAID.get().map_or(Ok(()), |cause| Err(fault::ours(anyhow!("cannot write to standard output: {cause}"))))
}

/// Bytes for another program, as they are.
pub fn emit(fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::new(std::io::stdout().lock());
    let is_closed_pipe = |error: &anyhow::Error| {
        let from_json = error.downcast_ref::<serde_json::Error>().and_then(serde_json::Error::io_error_kind);
        from_json.or(error.downcast_ref::<std::io::Error>().map(std::io::Error::kind)) == Some(ErrorKind::BrokenPipe)
    };
    match fill(&mut out).and_then(|()| Ok(out.flush()?)) {
        Err(error) if !is_closed_pipe(&error) => Err(fault::ours(error.context("cannot write to standard output"))),
        _ => Ok(()),
    }
}

fn write_line(label: &str, text: &str) {
    let _ = anstream::stderr().lock().write_all(format!("{label}{}\n", printable(text)).as_bytes());
}

pub fn note(text: &str) {
    write_line("", text);
}

pub fn warn(text: &str) {
    write_line(&format!("{CAUTION}warning:{CAUTION:#} "), text);
}

pub fn error(text: &str) {
    write_line(&format!("{BAD}error:{BAD:#} "), text);
}

pub fn tell(notice: Notice) {
    match notice {
        Notice::Note(text) => note(&text),
        Notice::Warning(text) => warn(&text),
    }
}
