//! Compiles once the standard headers that many submissions start with.
//!
//! A source only ever gets headers that it includes itself before any macro or code of its own. The standard lets
//! those come in any order, so the compiler sees the same declarations, and a missing include is still an error.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bstr::ByteSlice;

use super::compile::build_request;
use super::includes::{cost, leading_headers};
use super::recipe::Recipe;
use crate::sandbox::{Collect, Ending, Execution, Limits, Request, Sandbox};

/// Precompiling takes about as long as is saved by this many uses.
const USES_TO_PAY: i64 = 4;
/// Each takes up to 100 MiB of the temporary folder.
const MOST_HEADERS: usize = 8;
/// Only this many of the commonest sets are combined, which keeps planning quick for a class of any size.
const MOST_SETS_COMBINED: usize = 40;
const NAME: &str = "shared-start.h";
const COMPILED_NAME: &str = "shared-start.h.gch";
const OBJECT: &str = "compiled-apart-";

/// The standard headers that one source starts with, and the flags that shape them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SharedStart {
    flags: Vec<String>,
    headers: BTreeSet<&'static str>,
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
                || recipe.is_variant && starts_with(flag, &["-g", "-fsanitize"])
        };
        let start = |source: &String| Self { flags: flags.clone(), headers: leading_headers(&recipe.files, source) };
        if flags.iter().all(is_harmless) { recipe.sources.compile.iter().map(start).collect() } else { Vec::new() }
    }

    fn can_use(&self, precompiled: &Self) -> bool {
        self.flags == precompiled.flags && self.headers.is_superset(&precompiled.headers)
    }

    fn in_common_with(&self, other: &Self) -> Self {
        Self { flags: self.flags.clone(), headers: &self.headers & &other.headers }
    }
}

struct Header {
    start: SharedStart,
    is_claimed: AtomicBool,
    path: OnceLock<PathBuf>,
}

/// The precompiled headers of one grading, with the one that saves the most first.
pub struct Headers(Vec<Header>);

impl Headers {
    /// Repeatedly takes the set that saves the most beyond those already taken, while that pays for compiling it.
    pub fn plan(starts: &[SharedStart]) -> Self {
        let mut users: BTreeMap<&SharedStart, i64> = BTreeMap::new();
        starts.iter().for_each(|start| *users.entry(start).or_default() += 1);
        let mut commonest: Vec<&SharedStart> = users.keys().copied().collect();
        commonest.sort_by_key(|start| Reverse(users[start]));
        commonest.truncate(MOST_SETS_COMBINED);
        let candidates: BTreeSet<SharedStart> =
            commonest.iter().flat_map(|one| commonest.iter().map(|other| one.in_common_with(other))).collect();

        let mut chosen: Vec<&SharedStart> = Vec::new();
        while chosen.len() < MOST_HEADERS {
            let saved_so_far = |start: &SharedStart| {
                chosen.iter().filter(|taken| start.can_use(taken)).map(|taken| cost(&taken.headers)).max().unwrap_or(0)
            };
            let served: Vec<_> = users.iter().map(|(start, count)| (start, count, saved_so_far(start))).collect();
            let gain = |candidate: &SharedStart| {
                let cost = cost(&candidate.headers);
                let takers = served.iter().filter(|(start, ..)| start.can_use(candidate));
                takers.map(|(_, count, saved)| *count * (cost - saved).max(0)).sum::<i64>() - USES_TO_PAY * cost
            };
            let gains = candidates.iter().map(|candidate| (gain(candidate), candidate));
            let Some((_, best)) = gains.filter(|(gain, _)| *gain > 0).max() else { break };
            chosen.push(best);
        }
        chosen.sort_by_key(|start| Reverse(cost(&start.headers)));
        let header = |start: &SharedStart| Header {
            start: start.clone(),
            is_claimed: AtomicBool::new(false),
            path: OnceLock::new(),
        };
        Self(chosen.into_iter().map(header).collect())
    }

    /// A successful build that is as good as an ordinary one. On `None` the caller makes the ordinary build.
    pub fn compile_with(&self, recipe: &Recipe, sandbox: &Sandbox) -> Option<Execution> {
        let best = |start: &SharedStart| {
            let mut fitting = self.0.iter().filter(|header| start.can_use(&header.start));
            fitting.find_map(|header| header.ready(recipe, sandbox))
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
    /// The first build that asks compiles the header. Other builds do without it meanwhile, so that no core waits.
    fn ready(&self, recipe: &Recipe, sandbox: &Sandbox) -> Option<&PathBuf> {
        if !self.is_claimed.swap(true, Ordering::Relaxed) {
            let _ = self.path.set(self.compile(recipe, sandbox)?);
        }
        self.path.get()
    }

    fn compile(&self, recipe: &Recipe, sandbox: &Sandbox) -> Option<PathBuf> {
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
        let folder = tempfile::tempdir_in(sandbox.shelf().ok()?).ok()?;
        // Builds may run as another user, whatever our own umask is.
        let open_to_all = |path: &Path| std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755));
        for (name, bytes) in [(COMPILED_NAME, run.collected.get(COMPILED_NAME)?.as_slice()), (NAME, text.as_bytes())] {
            let path = folder.path().join(name);
            std::fs::write(&path, bytes).and_then(|()| open_to_all(&path)).ok()?;
        }
        open_to_all(folder.path()).ok()?;
        Some(folder.keep().join(NAME))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(class: &[(usize, &'static str)]) -> Vec<String> {
        let start = |headers: &'static str| SharedStart { flags: Vec::new(), headers: headers.split(' ').collect() };
        let starts: Vec<SharedStart> = class.iter().flat_map(|(count, headers)| vec![start(headers); *count]).collect();
        Headers::plan(&starts)
            .0
            .iter()
            .map(|header| bstr::join(" ", &header.start.headers).as_bstr().to_string())
            .collect()
    }

    #[test]
    fn only_sets_that_pay_are_planned() {
        assert!(plan(&[(3, "iostream vector"), (50, "cstdio")]).is_empty());
        assert_eq!(plan(&[(3, "iostream vector"), (3, "iostream map")]), ["iostream"]);
        assert_eq!(
            plan(&[(40, "iostream vector queue"), (9, "bits/stdc++.h")]),
            ["bits/stdc++.h", "iostream queue vector"]
        );
    }

    #[test]
    fn the_order_of_includes_does_not_matter() {
        let class = [(2, "iostream vector"), (2, "vector iostream"), (2, "cstdio vector map iostream")];
        assert_eq!(plan(&class), ["iostream vector"]);
    }
}
