//! The compiler's warnings that can explain a failure.

use crate::judge::OwnSources;
use crate::model::cause::{Cause, CauseKind};
use crate::model::judgement::Location;
use crate::text::pattern::pattern;

/// Each of these marks code that is likely to be wrong, and not a matter of style.
const TELLING: [(&str, CauseKind); 14] = [
    ("main", CauseKind::VoidMain),
    ("main-return-type", CauseKind::VoidMain),
    ("return-type", CauseKind::MissingReturn),
    ("uninitialized", CauseKind::Uninitialised),
    ("maybe-uninitialized", CauseKind::Uninitialised),
    ("div-by-zero", CauseKind::DivisionByZero),
    ("infinite-recursion", CauseKind::DeepRecursion),
    ("return-local-addr", CauseKind::FreedMemory),
    ("free-nonheap-object", CauseKind::BadFree),
    ("format", CauseKind::CompilerWarning),
    ("int-conversion", CauseKind::CompilerWarning),
    ("incompatible-pointer-types", CauseKind::CompilerWarning),
    ("sizeof-array-argument", CauseKind::CompilerWarning),
    ("overflow", CauseKind::CompilerWarning),
];

#[derive(Debug)]
pub struct Warning {
    pub location: Location,
    pub cause: Cause,
}

/// The telling warnings of a build's log that are about the student's own lines.
pub fn telling_warnings(log: &str, own: &OwnSources<'_>) -> Vec<Warning> {
    let warning = |found: regex::Captures<'_>| {
        let (_, kind) = TELLING.iter().find(|(name, _)| *name == &found[3])?;
        Some(Warning { location: own.locate(&found[1])?, cause: Cause::new(*kind, &found[2]) })
    };
    let lines = pattern!(r"(?m)^(.*:[0-9]+):[0-9]+: warning: (.*) \[-W([a-z-]+)=?\]$");
    lines.captures_iter(log).filter_map(warning).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_telling_warnings_about_own_lines_are_kept() {
        let log = "a.c:1:5: warning: unused variable 'x' [-Wunused-variable]\n\
            a.c:2:9: warning: format '%d' expects 'int *' [-Wformat=]\n    2 | scanf(\"%d\", n);\n\
            given.h:1:1: warning: no return statement [-Wreturn-type]\n";
        let warnings = telling_warnings(log, &OwnSources::of([("a.c", &b"1\n2\n"[..])]));
        let found: Vec<String> = warnings.iter().map(|one| format!("{}: {}", one.location, one.cause.text)).collect();
        assert_eq!(found, ["a.c:2: format '%d' expects 'int *'"]);
    }
}
