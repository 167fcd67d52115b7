//! Puts the reports of AddressSanitizer and UndefinedBehaviorSanitizer into plain words.

use super::traces::{Trace, abort};
use crate::model::cause::{Cause, CauseKind};
use crate::text::pattern::pattern;

/// Every report in `stderr` that has a plain cause, in the order in which they were made.
pub fn sanitizer_reports(stderr: &str) -> Vec<Trace> {
    let heads = pattern!(r"(?m)^(.*:[0-9]+):[0-9]+: runtime error: (.*)|ERROR: AddressSanitizer: (.*)");
    let heads: Vec<_> = heads.captures_iter(stderr).collect();
    let start = |index: usize| heads.get(index).and_then(|head| head.get(0)).map_or(stderr.len(), |all| all.start());
    let report = |(index, head): (usize, &regex::Captures<'_>)| {
        let body = &stderr[start(index)..start(index + 1)];
        let cause = match head.get(3) {
            Some(title) => address_error(title.as_str(), body, &stderr[..start(index)]),
            None => undefined_behaviour(&head[2]),
        };
        Some(Trace::new(cause?, head.get(1).map(|place| place.as_str()).into_iter().chain(first_stack(body))))
    };
    heads.iter().enumerate().filter_map(report).collect()
}

/// A report may go on to the stacks that allocated and freed the memory.
pub fn first_stack(report: &str) -> impl Iterator<Item = &str> {
    let is_frame = |line: &&str| line.trim_start().starts_with('#');
    report.lines().skip_while(move |line| !is_frame(line)).take_while(is_frame)
}

fn undefined_behaviour(message: &str) -> Option<Cause> {
    if let Some(parts) = pattern!(r"^index (-?[0-9]+) out of bounds for type '([^']*)'").captures(message) {
        let side = if parts[1].starts_with('-') { "before the start" } else { "past the end" };
        return Some(Cause::new(CauseKind::OutOfRange, format!("index {} is {side} of `{}`", &parts[1], &parts[2])));
    }
    let (kind, text) = match message {
        _ if message.starts_with("division by zero") => (CauseKind::DivisionByZero, "an integer is divided by zero"),
        _ if message.starts_with("execution reached the end") => {
            (CauseKind::MissingReturn, "this function must return a value, and ended without a `return`")
        }
        _ if message.starts_with("variable length array bound") => {
            // GCC allows an array of no elements, and using one is reported in its turn.
            let size = message.rsplit(' ').next().filter(|size| *size != "0")?;
            return Some(Cause::new(CauseKind::BadSize, format!("the size of this array is {size}")));
        }
        _ if message.contains("cannot be represented") => (CauseKind::Overflow, message),
        _ => return None,
    };
    Some(Cause::new(kind, text))
}

fn address_error(title: &str, body: &str, printed_before: &str) -> Option<Cause> {
    let name = title.split_whitespace().find(|word| *word != "attempting")?.trim_end_matches(':');
    let access = if body.contains("WRITE") { "a write" } else { "a read" };
    let (kind, text) = match name {
        "ABRT" => {
            return Some(abort(printed_before).unwrap_or(Cause::new(CauseKind::Abort, "the program aborted")));
        }
        "SEGV" if body.contains("points to the zero page") => {
            (CauseKind::NullPointer, format!("{access} through a null pointer"))
        }
        "SEGV" | "BUS" | "unknown-crash" => {
            (CauseKind::BadPointer, format!("{access} through a pointer or an index that leads nowhere"))
        }
        "FPE" => (CauseKind::DivisionByZero, "an integer is divided by zero".into()),
        "stack-overflow" => (CauseKind::DeepRecursion, "the stack is full, of calls or of a huge local array".into()),
        "heap-use-after-free" => (CauseKind::FreedMemory, format!("{access} of memory that was already freed")),
        "stack-use-after-scope" | "stack-use-after-return" => {
            (CauseKind::FreedMemory, format!("{access} of a local variable that no longer exists"))
        }
        "double-free" => (CauseKind::BadFree, "the same memory is freed twice".into()),
        "free" => (CauseKind::BadFree, "this address was not returned by `malloc` or `new`".into()),
        _ if title.contains("out of memory") => {
            (CauseKind::OutOfMemory, "more memory is asked for than there is".into())
        }
        "requested" | "calloc" | "negative-size-param" => {
            (CauseKind::BadSize, "the size asked for is negative or far too large".into())
        }
        _ if name.ends_with("flow") => (CauseKind::OutOfRange, format!("{access} outside {}", overrun_object(body))),
        _ => (CauseKind::BadPointer, format!("memory error: {name}")),
    };
    Some(Cause::new(kind, text))
}

fn overrun_object(body: &str) -> String {
    let variable = pattern!(r"'([^'<]+)'(?: \(line [0-9]+\))? <== Memory access|global variable '([^']+)'");
    if let Some(name) = variable.captures(body).and_then(|found| found.get(1).or(found.get(2))) {
        return format!("`{}`", name.as_str());
    }
    let block = pattern!(r"([0-9]+)-byte region").captures(body);
    block.map_or("an array".into(), |block| format!("an allocated block of {} bytes", &block[1]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn running_out_of_memory_is_known_in_its_older_and_newer_words() {
        for words in
            ["allocator is out of memory trying to allocate 0x9 bytes", "out of memory: allocator is trying to"]
        {
            let reports = sanitizer_reports(&format!("==2==ERROR: AddressSanitizer: {words}\n"));
            assert_eq!(reports[0].cause.kind, CauseKind::OutOfMemory);
        }
    }

    #[test]
    fn each_report_gets_a_plain_cause_and_its_own_first_stack() {
        let stderr = "the program's own words\n\
            m.c:44:23: runtime error: index 100 out of bounds for type 'int [100]'\n    #0 0x1 /w/m.c:44\n\n\
            m.c:45:2: runtime error: variable length array bound evaluates to non-positive value 0\n\
            ==7==ERROR: AddressSanitizer: stack-buffer-overflow on address 0x7f\nWRITE of size 4 at 0x7f thread T0\n    \
            #0 0x2 /w/m.c:46\n    #1 0x3 /w/m.c:50\n\nAddress 0x7f is located in stack of thread T0\n    #0 0x4 /w/m.c:35\n\n    \
            [32, 36) 'n' (line 36)\n    [48, 88) 'row' (line 36) <== Memory access at offset 88 overflows this variable\n\
            /usr/include/c++/12/bits/stl_stack.h:234: top(): Assertion '!this->empty()' failed.\n\
            ==7==ERROR: AddressSanitizer: ABRT on unknown address 0x1\n    #0 0x5 /w/m.c:60\n";
        let reports: Vec<(String, usize)> =
            sanitizer_reports(stderr).into_iter().map(|trace| (trace.cause.text, trace.frames.len())).collect();
        assert_eq!(
            reports,
            [
                ("index 100 is past the end of `int [100]`".into(), 2),
                ("a write outside `row`".into(), 2),
                ("the container is empty".into(), 1)
            ]
        );
    }

    #[test]
    fn an_abort_without_an_assertion_is_not_called_one() {
        let reports =
            sanitizer_reports("==7==ERROR: AddressSanitizer: ABRT on unknown address 0x1\n    #0 0x5 m.c:6\n");
        assert_eq!(reports[0].cause.kind, CauseKind::Abort);
    }
}
