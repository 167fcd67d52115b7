//! What a build left that can be started, for a language whose `run` starts one of the built files.

use std::collections::BTreeMap;

use super::recipe::Recipe;
use crate::sandbox::Files;
use crate::text::escape::one_line;
use crate::text::phrases::list;

#[derive(Default)]
pub struct Executables {
    /// The file that `run` starts, if it starts one of the built files.
    wanted: Option<String>,
    program: Option<String>,
    /// Those nearest to the top come first. A file that was handed in is never among them.
    made: Vec<String>,
    is_program_optional: bool,
}

impl Executables {
    pub fn left_by(recipe: &Recipe, built: &Files) -> Self {
        let language = &recipe.language;
        let wanted = recipe.commands.run.first().and_then(|word| word.strip_prefix("{dir}/"));
        let Some(wanted) = wanted.filter(|path| !path.contains('{') && !recipe.commands.build.is_empty()) else {
            return Self::default();
        };
        let is_made =
            |(path, bytes): &(&String, &Vec<u8>)| !recipe.files.contains_key(*path) && is_executable(path, bytes);
        let mut made: Vec<String> = built.iter().filter(is_made).map(|(path, _)| path.clone()).collect();
        made.sort_by_key(|path| path.matches('/').count());
        let program = if language.finds_executable {
            let is_namesake = |path: &&String| name_of(path).trim_end_matches(".exe").eq_ignore_ascii_case(wanted);
            let exact = made.iter().find(|path| name_of(path) == wanted);
            exact.or(made.iter().find(is_namesake)).or(made.first().filter(|_| made.len() == 1)).cloned()
        } else {
            let path = wanted.trim_start_matches("./");
            built.contains_key(path).then(|| path.into())
        };
        Self { wanted: Some(wanted.into()), program, made, is_program_optional: language.finds_executable }
    }

    /// The path that takes the place of the one in `run`.
    pub fn program(&self) -> Option<&str> {
        self.program.as_deref()
    }

    /// Each by its name and its path. Of two with one name, the one nearer to the top is meant.
    pub fn by_name(&self) -> BTreeMap<&str, &str> {
        self.made.iter().rev().map(|path| (name_of(path), path.as_str())).collect()
    }

    /// Several executables will do without a program among them, since a case's command can start each by its name.
    pub fn can_run(&self) -> bool {
        self.wanted.is_none() || self.program.is_some() || self.is_program_optional && !self.made.is_empty()
    }

    /// What the student is told if the build did not make the program.
    pub fn remark(&self) -> Option<String> {
        let wanted = self.wanted.as_ref().filter(|_| self.program.is_none())?;
        let made = if self.made.is_empty() { "no executable at all".into() } else { list(&self.made) };
        Some(one_line(format!("The build made no {wanted}. It made {made}.")))
    }
}

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn is_executable(path: &str, bytes: &[u8]) -> bool {
    // A shared library has the same type in its header as a program that can be loaded anywhere.
    let is_library = name_of(path).split('.').skip(1).any(|extension| extension == "so");
    let is_elf_program = bytes.starts_with(b"\x7fELF") && matches!(bytes.get(16), Some(2 | 3)) && !is_library;
    let is_mach_program = bytes.starts_with(b"\xCF\xFA\xED\xFE") && bytes.get(12) == Some(&2);
    (is_elf_program || is_mach_program || bytes.starts_with(b"#!")) && !path.contains("CMakeFiles/")
}
