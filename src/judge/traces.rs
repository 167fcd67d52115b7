//! Reads what Python, Java, Rust and the C++ runtime print when they end a program.

use crate::model::cause::{Cause, CauseKind};
use crate::model::language::Syntax;
use crate::sandbox::Ending;
use crate::text::pattern::pattern;

/// Recursion repeats its frames, and the innermost few are enough to find the student's line.
const MOST_FRAMES: usize = 40;
const TRACEBACK: &str = "Traceback (most recent call last):\n";

/// A cause, and the calls that led to it.
#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    pub cause: Cause,
    /// Innermost first. Each holds `PATH:LINE` where that is known.
    pub frames: Vec<String>,
}

impl Trace {
    pub fn new(cause: Cause, frames: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { cause, frames: frames.into_iter().take(MOST_FRAMES).map(Into::into).collect() }
    }
}

/// A program may print anything, so its words count only with the ending that the runtime would then give it.
pub fn read_trace(stderr: &str, ending: Ending, syntax: Syntax) -> Option<Trace> {
    match (syntax, ending) {
        (Syntax::Python, Ending::Exited(1)) => python(stderr),
        (Syntax::Java, Ending::Exited(1)) => java(stderr),
        (Syntax::Rust, Ending::Exited(101)) => rust_panic(stderr),
        (Syntax::Other, Ending::Exited(1)) => python(stderr).or_else(|| java(stderr)),
        (_, Ending::Signalled(libc::SIGABRT)) => abort(stderr).map(|cause| Trace { cause, frames: Vec::new() }),
        _ => None,
    }
}

/// Python's own traceback starts in the main module, where one that a function prints starts in that function.
pub fn is_printed_by_handler(stderr: &str) -> bool {
    let first_call = stderr.rsplit_once(TRACEBACK).and_then(|(_, calls)| calls.lines().next());
    first_call.is_some_and(|call| !call.ends_with(", in <module>") && !call.ends_with(", in _run_module_as_main"))
}

fn python(stderr: &str) -> Option<Trace> {
    let (_, traceback) = stderr.rsplit_once(TRACEBACK)?;
    let error = traceback.lines().find(|line| !line.starts_with(' '))?;
    let places = pattern!(r#"(?m)^  File "(.*)", line ([0-9]+)"#).captures_iter(traceback);
    let frames: Vec<String> = places.map(|place| format!("{}:{}", &place[1], &place[2])).collect();
    let (name, message) = error.split_once(": ").unwrap_or((error, ""));
    let kind = match name {
        "EOFError" => return Some(Trace::new(end_of_input(name), frames.iter().rev())),
        "ModuleNotFoundError" => return Some(Trace::new(missing_module(message)?, frames.iter().rev())),
        "IndexError" => CauseKind::OutOfRange,
        "ZeroDivisionError" => CauseKind::DivisionByZero,
        "RecursionError" => CauseKind::DeepRecursion,
        "AssertionError" => CauseKind::Assertion,
        "MemoryError" => CauseKind::OutOfMemory,
        _ => CauseKind::Exception,
    };
    Some(Trace::new(Cause::new(kind, error), frames.iter().rev()))
}

fn end_of_input(error: &str) -> Cause {
    let text = format!("a read past the end of the input ({error}). Nothing more comes, not even an Enter key");
    Cause::new(CauseKind::EndOfInput, text)
}

fn missing_module(message: &str) -> Option<Cause> {
    let module = pattern!(r"^No module named '(\w{1,80})").captures(message)?.get(1)?.as_str();
    let text = format!(
        "the module `{module}` is missing: it is not installed on the grading machine, and is not among the graded files"
    );
    let is_whole_module = message.ends_with(&format!("'{module}'"));
    Some(match is_whole_module {
        true => Cause { module: Some(module.into()), ..Cause::new(CauseKind::MissingModule, text) },
        // The package is there, and lacks the part that was asked for.
        false => Cause::new(CauseKind::Exception, format!("ModuleNotFoundError: {message}")),
    })
}

fn java(stderr: &str) -> Option<Trace> {
    let (_, report) = stderr.rsplit_once("Exception in thread \"main\" ")?;
    let report = report.rsplit_once("\nCaused by: ").map_or(report, |(_, root)| root);
    let error = report.lines().next()?;
    let calls = report.lines().filter_map(|line| line.strip_prefix("\tat "));
    let name = error.split(':').next()?.rsplit('.').next()?;
    let is_from_scanner = calls.clone().next().is_some_and(|call| call.contains("java.util.Scanner."));
    let described = |kind| Cause::new(kind, error.trim_start_matches("java.lang."));
    let cause = match name {
        "NoSuchElementException" if is_from_scanner => end_of_input(name),
        "NullPointerException" => described(CauseKind::NullPointer),
        "ArithmeticException" if error.ends_with("by zero") => described(CauseKind::DivisionByZero),
        "StackOverflowError" => described(CauseKind::DeepRecursion),
        "NegativeArraySizeException" => described(CauseKind::BadSize),
        "AssertionError" => described(CauseKind::Assertion),
        "OutOfMemoryError" if error.contains("Java heap") => described(CauseKind::OutOfMemory),
        _ if name.ends_with("IndexOutOfBoundsException") => described(CauseKind::OutOfRange),
        _ => described(CauseKind::Exception),
    };
    // A frame names its file without the folder, which the package gives. Those of the JDK start with a module.
    let frames = calls.filter_map(|call| {
        let parts = pattern!(r"^((?:[^./(]+\.)*)[^./(]+\.[^./(]+\((.*:[0-9]+)\)$").captures(call)?;
        Some(format!("{}{}", parts[1].replace('.', "/"), &parts[2]))
    });
    Some(Trace::new(cause, frames))
}

fn rust_panic(stderr: &str) -> Option<Trace> {
    let panic = pattern!(r"(?m)^thread '.*'.* panicked at (.*:[0-9]+):[0-9]+:\n(.*)").captures(stderr)?;
    let message = &panic[2];
    let kind = match message {
        _ if message.starts_with("index out of bounds") => CauseKind::OutOfRange,
        _ if message.starts_with("attempt to") && message.ends_with("zero") => CauseKind::DivisionByZero,
        _ if message.starts_with("attempt to") && message.ends_with("overflow") => CauseKind::Overflow,
        _ if message.starts_with("assertion") => CauseKind::Assertion,
        _ => CauseKind::Exception,
    };
    Some(Trace::new(Cause::new(kind, format!("panic: {message}")), [&panic[1]]))
}

/// The last words of the C, C++ or Rust runtime before it aborts.
pub fn abort(stderr: &str) -> Option<Cause> {
    let thrown = pattern!(r"terminate called after throwing an instance of '(.*)'(?:\n +what\(\): +(.*))?");
    if let Some(thrown) = thrown.captures(stderr) {
        let kind = match &thrown[1] {
            "std::bad_alloc" => CauseKind::OutOfMemory,
            "std::out_of_range" => CauseKind::OutOfRange,
            "std::length_error" | "std::bad_array_new_length" => CauseKind::BadSize,
            _ => CauseKind::Exception,
        };
        let message = thrown.get(2).map(|what| format!(": {}", what.as_str())).unwrap_or_default();
        return Some(Cause::new(kind, format!("`{}` was thrown and not caught{message}", &thrown[1])));
    }
    if let Some(check) = pattern!(r"/c\+\+/.*: Assertion '(.*)' failed").captures(stderr) {
        return Some(match &check[1] {
            test if test.contains("empty()") => Cause::new(CauseKind::OutOfRange, "the container is empty"),
            test if test.contains("size()") => {
                Cause::new(CauseKind::OutOfRange, "the index is negative, or not below the container's size()")
            }
            test => Cause::new(CauseKind::Assertion, format!("the standard library needs `{test}` to hold")),
        });
    }
    if let Some(check) = pattern!(r": Assertion `(.*)' failed").captures(stderr) {
        return Some(Cause::new(CauseKind::Assertion, format!("the assertion `{}` failed", &check[1])));
    }
    if let Some(request) = pattern!(r"(?m)^memory allocation of [0-9]+ bytes failed$").find(stderr) {
        return Some(Cause::new(CauseKind::OutOfMemory, request.as_str()));
    }
    let has_overflowed = stderr.contains("' has overflowed its stack") || stderr.contains("error: stack overflow");
    has_overflowed.then(|| Cause::new(CauseKind::DeepRecursion, "the recursion never stops, or goes too deep"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(syntax: Syntax, ending: Ending, stderr: &str) -> (CauseKind, String, String) {
        let trace = read_trace(stderr, ending, syntax).expect("a trace");
        (trace.cause.kind, trace.cause.text, trace.frames.join(" "))
    }

    #[test]
    fn python_gives_the_last_error_and_its_innermost_frame_first() {
        let stderr = "Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\nKeyError: 1\n\n\
            During handling of the above exception, another exception occurred:\n\n\
            Traceback (most recent call last):\n  File \"p/my main.py\", line 9, in <module>\n    f()\n  \
            File \"p/lib.py\", line 2, in f\n    x[3]\n    ~^^^\nIndexError: list index out of range\n";
        let text = "IndexError: list index out of range";
        assert_eq!(
            read(Syntax::Python, Ending::Exited(1), stderr),
            (CauseKind::OutOfRange, text.into(), "p/lib.py:2 p/my main.py:9".into())
        );
        assert_eq!(read_trace(stderr, Ending::Exited(3), Syntax::Python), None);
    }

    #[test]
    fn only_a_whole_module_is_called_missing() {
        let module = |name: &str| {
            let stderr = format!("Traceback (most recent call last):\nModuleNotFoundError: No module named '{name}'\n");
            python(&stderr).and_then(|trace| trace.cause.module)
        };
        assert_eq!((module("numpy"), module("os.paht")), (Some("numpy".into()), None));
    }

    #[test]
    fn java_gives_the_root_cause_and_leaves_out_the_jdk() {
        let stderr = "Exception in thread \"main\" java.lang.ExceptionInInitializerError\n\tat Main.main(Main.java:3)\n\
            Caused by: java.util.NoSuchElementException: No line found\n\
            \tat java.base/java.util.Scanner.nextLine(Scanner.java:1651)\n\
            \tat edu.hw.Reader$Line.<clinit>(Reader.java:7)\n\tat Main.main(Main.java:3)\n";
        let (kind, _, frames) = read(Syntax::Java, Ending::Exited(1), stderr);
        assert_eq!((kind, frames.as_str()), (CauseKind::EndOfInput, "edu/hw/Reader.java:7 Main.java:3"));
    }

    #[test]
    fn a_rust_panic_gives_its_place() {
        let stderr = "\nthread 'main' (12) panicked at src/main.rs:4:13:\nattempt to divide by zero\nnote: run with\n";
        assert_eq!(
            read(Syntax::Rust, Ending::Exited(101), stderr),
            (CauseKind::DivisionByZero, "panic: attempt to divide by zero".into(), "src/main.rs:4".into())
        );
    }

    #[test]
    fn a_programs_own_talk_of_memory_is_no_cause() {
        let words = "memory allocation of 8 bytes failed\nMemoryError\njava.lang.OutOfMemoryError: Java heap space\n\
            terminate called after throwing an instance of 'std::bad_alloc'\n";
        for syntax in [Syntax::C, Syntax::Python, Syntax::Java, Syntax::Rust, Syntax::Other] {
            assert_eq!(read_trace(words, Ending::Exited(1), syntax), None);
        }
        assert_eq!(read(Syntax::C, Ending::Signalled(libc::SIGABRT), words).0, CauseKind::OutOfMemory);
    }
}
