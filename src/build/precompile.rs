//! Compiles once the standard headers that many submissions start with.
//!
//! A submission only ever gets an exact prefix of its own includes, so the compiler sees what it would have seen.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bstr::ByteSlice;

use super::includes::{cost, leading_headers};
use super::{Recipe, build_request};
use crate::sandbox::{Collect, Ending, Execution, Limits, Request, Sandbox};

/// Precompiling takes about as long as is saved by this many uses.
const USES_TO_PAY: i64 = 4;
/// Each takes up to 100 MiB of the temporary folder.
const MOST_HEADERS: usize = 8;
const NAME: &str = "shared-start.h";
const COMPILED_NAME: &str = "shared-start.h.gch";
const OBJECT: &str = "compiled-apart-";

/// The standard headers that one source starts with, and the flags that shape them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SharedStart {
    flags: Vec<String>,
    headers: Vec<String>,
}

impl SharedStart {
    /// One for each of the recipe's sources, or none where a precompiled header could change the program.
    pub fn of(recipe: &Recipe) -> Vec<Self> {
        let is_cpp = |source: &String| !source.ends_with(".c");
        if !recipe.is_plain_gcc() || recipe.language.name != "cpp" || !recipe.sources.compile.iter().all(is_cpp) {
            return Vec::new();
        }
        let starts_with = |flag: &str, prefixes: &[&str]| prefixes.iter().any(|prefix| flag.starts_with(prefix));
        let for_compiler =
            recipe.language.flags.iter().filter(|flag| !starts_with(flag, &["-static", "-fuse-ld=", "-l", "-Wl,"]));
        let flags: Vec<String> = for_compiler.cloned().collect();
        // Any other flag may change which file an include finds, or put the header's own name into the program.
        let is_harmless = |flag: &String| {
            starts_with(flag, &["-std=", "-O", "-W", "-w", "-pedantic", "-pthread", "-D"])
                && !flag.contains("_H")
                && !flag.contains(',')
        };
        let start = |source: &String| Self { flags: flags.clone(), headers: leading_headers(&recipe.files, source) };
        if flags.iter().all(is_harmless) { recipe.sources.compile.iter().map(start).collect() } else { Vec::new() }
    }

    fn begins_with(&self, prefix: &Self) -> bool {
        self.flags == prefix.flags && self.headers.starts_with(&prefix.headers)
    }
}

struct Header {
    start: SharedStart,
    is_claimed: AtomicBool,
    path: OnceLock<PathBuf>,
}

/// The longest first.
pub struct Headers(Vec<Header>);

impl Headers {
    /// Again and again, takes the prefix that saves the most beyond those already taken.
    pub fn plan(starts: &[SharedStart]) -> Self {
        let mut users: BTreeMap<&SharedStart, i64> = BTreeMap::new();
        starts.iter().for_each(|start| *users.entry(start).or_default() += 1);
        let prefixes = |start: &SharedStart| -> Vec<SharedStart> {
            (1..=start.headers.len())
                .map(|length| SharedStart { flags: start.flags.clone(), headers: start.headers[..length].to_vec() })
                .collect()
        };
        let mut chosen: Vec<SharedStart> = Vec::new();
        while chosen.len() < MOST_HEADERS {
            let mut savings: BTreeMap<SharedStart, i64> = BTreeMap::new();
            for (start, count) in &users {
                let covered = chosen
                    .iter()
                    .filter(|taken| start.begins_with(taken))
                    .map(|taken| cost(&taken.headers))
                    .max()
                    .unwrap_or(0);
                for prefix in prefixes(start) {
                    let saved = (cost(&prefix.headers) - covered).max(0);
                    *savings.entry(prefix).or_default() += count * saved;
                }
            }
            let gains =
                savings.into_iter().map(|(prefix, saved)| (saved - USES_TO_PAY * cost(&prefix.headers), prefix));
            let Some((_, best)) = gains.filter(|(gain, _)| *gain > 0).max() else { break };
            chosen.push(best);
        }
        let longest_first: BTreeSet<_> =
            chosen.into_iter().map(|start| (std::cmp::Reverse(start.headers.len()), start)).collect();
        Self(
            longest_first
                .into_iter()
                .map(|(_, start)| Header { start, is_claimed: AtomicBool::new(false), path: OnceLock::new() })
                .collect(),
        )
    }

    /// A build that is as good as an ordinary one, or `None`, and then the ordinary one decides.
    pub fn compile_with(&self, recipe: &Recipe, sandbox: &Sandbox) -> Option<Execution> {
        let best = |start: &SharedStart| {
            let mut fitting = self.0.iter().enumerate().filter(|(_, header)| start.begins_with(&header.start));
            fitting.find_map(|(number, header)| header.ready(number, recipe, sandbox))
        };
        let headers: Vec<Option<&PathBuf>> = SharedStart::of(recipe).iter().map(best).collect();
        headers.iter().flatten().next()?;
        let shortcut = Shortcut { recipe, sandbox };
        match headers[..] {
            [header] => shortcut.step(build_request(recipe, &recipe.sources.compile), header),
            _ => shortcut.compile_apart(&headers),
        }
    }
}

struct Shortcut<'a> {
    recipe: &'a Recipe,
    sandbox: &'a Sandbox,
}

impl Shortcut<'_> {
    fn step(&self, request: Request<'_>, header: Option<&PathBuf>) -> Option<Execution> {
        let toolchain = [self.recipe.toolchain.paths.clone(), vec![self.sandbox.shelf().ok()?]].concat();
        let mut request = Request { toolchain: &toolchain, ..request };
        if let Some(path) = header {
            request.command.extend(["-include".into(), path.to_str()?.into()]);
        }
        let run = self.sandbox.run(&request).ok()?;
        // A message from inside a header would name ours, and not the line of the student's include.
        let names_ours = [NAME, "<command-line>", OBJECT].iter().any(|name| run.stderr.contains_str(name));
        (run.ending == Ending::Exited(0) && !names_ours).then_some(run)
    }

    /// Takes the steps that the compiler would, but with a header of its own for each source.
    fn compile_apart(&self, headers: &[Option<&PathBuf>]) -> Option<Execution> {
        let recipe = self.recipe;
        let (mut objects, mut log, mut cpu) = (Vec::new(), Vec::new(), Duration::ZERO);
        for (source, header) in recipe.sources.compile.iter().zip(headers) {
            let name = format!("{OBJECT}{}.o", objects.len());
            let mut request = build_request(recipe, std::slice::from_ref(source));
            // The built-in command ends in `-o program`.
            request.command.pop();
            request.command.extend([name.clone(), "-c".into()]);
            let mut run = self.step(request, *header)?;
            objects.push((name.clone(), run.collected.remove(&name)?));
            log.extend(run.stderr);
            cpu = Some(cpu + run.cpu).filter(|cpu| *cpu < recipe.limits.cpu)?;
        }
        let names: Vec<String> = objects.iter().map(|(name, _)| name.clone()).collect();
        let mut request = build_request(recipe, &names);
        request.files.extend(objects.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice())));
        let mut run = self.step(request, None)?;
        run.collected.retain(|name, _| !names.contains(name));
        log.append(&mut run.stderr);
        Some(Execution { stderr: log, ..run })
    }
}

impl Header {
    /// The first to ask compiles it. Others do without meanwhile, so that no core waits.
    fn ready(&self, number: usize, recipe: &Recipe, sandbox: &Sandbox) -> Option<&PathBuf> {
        if !self.is_claimed.swap(true, Ordering::Relaxed) {
            let _ = self.path.set(self.compile(number, recipe, sandbox)?);
        }
        self.path.get()
    }

    fn compile(&self, number: usize, recipe: &Recipe, sandbox: &Sandbox) -> Option<PathBuf> {
        let text: String = self.start.headers.iter().map(|header| format!("#include <{header}>\n")).collect();
        let arguments = ["-x", "c++-header", NAME, "-o", COMPILED_NAME].map(String::from);
        let command = recipe.build_command(&[]).into_iter().take(1).chain(self.start.flags.clone()).chain(arguments);
        let request = Request {
            environment: recipe.build_environment().to_vec(),
            toolchain: &recipe.toolchain.paths,
            files: vec![(NAME, text.as_bytes())],
            collect: Collect::Named(vec![COMPILED_NAME.into()]),
            ..Request::new(command.collect(), Limits { output: Limits::TOOL.disk, ..Limits::TOOL })
        };
        let run = sandbox.run(&request).ok().filter(|run| run.ending == Ending::Exited(0) && run.stderr.is_empty())?;
        let folder = sandbox.shelf().ok()?.join(number.to_string());
        std::fs::create_dir(&folder).ok()?;
        // Builds may run as another user, whatever our own umask is.
        let open_to_all = |path: &PathBuf| std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755));
        let store = |name: &str, bytes: &[u8]| {
            std::fs::write(folder.join(name), bytes).and_then(|()| open_to_all(&folder.join(name)))
        };
        let stored =
            store(COMPILED_NAME, run.collected.get(COMPILED_NAME)?).and_then(|()| store(NAME, text.as_bytes()));
        if stored.and_then(|()| open_to_all(&folder)).is_err() {
            let _ = std::fs::remove_dir_all(&folder);
            return None;
        }
        Some(folder.join(NAME))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(class: &[(usize, &str)]) -> Vec<String> {
        let start =
            |headers: &str| SharedStart { flags: Vec::new(), headers: headers.split(' ').map(String::from).collect() };
        let starts: Vec<SharedStart> = class.iter().flat_map(|(count, headers)| vec![start(headers); *count]).collect();
        Headers::plan(&starts).0.iter().map(|header| header.start.headers.join(" ")).collect()
    }

    #[test]
    fn only_prefixes_that_pay_are_planned() {
        assert!(plan(&[(3, "iostream vector"), (50, "cstdio")]).is_empty());
        assert_eq!(plan(&[(3, "iostream vector"), (3, "iostream map"), (2, "vector iostream")]), ["iostream"]);
        assert_eq!(
            plan(&[(40, "iostream vector queue"), (9, "bits/stdc++.h")]),
            ["iostream vector queue", "bits/stdc++.h"]
        );
    }
}
