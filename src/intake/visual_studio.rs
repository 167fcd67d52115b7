//! Disarms the headers that Visual Studio puts in every new project, and that build only on Windows.

use super::gather::Gathered;
use super::rules::Rules;
use super::{kinds, paths};
use crate::model::language::Syntax;
use crate::syntax;

const PRECOMPILED_HEADERS: &str = "stdafx.h pch.h";
const WINDOWS_HEADERS: &str = "SDKDDKVer.h tchar.h";

/// Includes are replaced where they stand, so that line numbers stay true.
pub fn disarm(gathered: &mut Gathered, rules: &Rules) {
    let provided = rules.provided.iter().map(|file| &file.name);
    let names = gathered.paths().chain(provided).map(|path| paths::name(path));
    let present: Vec<String> = names.filter(|name| kinds::among(PRECOMPILED_HEADERS, name)).map(String::from).collect();
    for (path, bytes) in gathered.files.iter_mut().filter(|(path, _)| Syntax::of_file(path) == Syntax::C) {
        let name = paths::name(path);
        let is_generated = kinds::among(PRECOMPILED_HEADERS, name) || name == "targetver.h";
        let is_useless = |included: &str| {
            let is_missing = !present.iter().any(|name| name.eq_ignore_ascii_case(included));
            kinds::among(PRECOMPILED_HEADERS, included) && is_missing
                || is_generated && kinds::among(WINDOWS_HEADERS, included)
        };
        for include in syntax::includes(path, bytes).iter().rev().filter(|include| is_useless(&include.name)).take(4) {
            gathered.notes.add(format!("{path} includes Visual Studio's {}, which was passed over.", include.name));
            bytes.splice(include.span.clone(), *b"<stddef.h>");
        }
    }
}
