//! Sorts another autograder's shell commands. There they all had root and the network. Here nothing has root, and only
//! `setup` has the network, so what installs is moved there. Commands are known by their first words.

use indexmap::IndexSet;
use regex::Captures;

use super::source::Source;
use crate::text::escape::shell_word;
use crate::text::pattern::pattern;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// It needs root, and is left out.
    System,
    Installs,
    /// It steers the shell, as `cd` and `if` do, so it stays with the commands around it wherever they go.
    Steers,
    /// It moves files about, whether for an installation or for a test.
    Files,
    Builds,
    Other,
}

fn kind(command: &str) -> Kind {
    let kinds = [
        (Kind::System, pattern!(r"^(apt|apt-\w+|add-apt-\w+|dpkg|snap|yum|dnf|update-[\w-]+|service|systemctl)\s")),
        (Kind::Installs, pattern!(r"^(\S*python[\d.]* -m )?(\S*pip[\d.]*( -\S+)* install|venv|virtualenv)\s")),
        (Kind::Installs, pattern!(r"^((npm|pnpm|yarn)( -\S+)* (i|install|ci|add)(\s|$)|yarn$|npx playwright install)")),
        (Kind::Installs, pattern!(r"^(bundle|gem|composer|poetry|pipenv|go|cargo) (install|get|fetch|mod download)\b")),
        (Kind::Installs, pattern!(r"(?s)^(curl|wget|git clone)\s.*https://")),
        (Kind::Steers, pattern!(r"^(#|$|[})]$|\w+=\S*$|(cd|export|source|\.|set|if|elif|fi|for|while|done)(\s|$))")),
        (Kind::Files, pattern!(r"^(rm|mkdir|chmod|cp|mv|ln|touch|tar|unzip|dos2unix)\s")),
        (Kind::Builds, pattern!(r"^(gcc|g\+\+|cc|c\+\+|clang|clang\+\+|gfortran|nasm|ld|ghc)(-\d+)?\s")),
        (Kind::Builds, pattern!(r"^(javac|kotlinc|scalac|jar|rustc|mcs|(npx )?tsc|c?make|\./configure)(\s|$)")),
        (Kind::Builds, pattern!(r"^\S+( run| clean| -\S+)* \S*\b(build|compile|package|assemble)(\.sh)?(\s|$)")),
        (Kind::Builds, pattern!(r"^\S*\b(build|compile)(\.sh)?(\s|$)")),
    ];
    kinds.iter().find(|(_, pattern)| pattern.is_match(command)).map_or(Kind::Other, |(kind, _)| *kind)
}

/// Puts what `change` makes of each command, which it gets without any `sudo`, in its place. A pipeline is one command.
/// One that is dropped becomes `true`, so that an `if` around it stays whole.
fn rewrite(script: &str, mut change: impl FnMut(&str) -> Option<String>) -> String {
    let commands = pattern!(r#"(?s)[ \t]*#[^\n]*|(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[<>]&|&>|[^;&\n])+"#);
    let parts =
        pattern!(r"(?s)^(\s*(?:(?:then|else|do|\{)\s+|\(\s*)*)(?:sudo(?: +-\S+)* +)?((?:\w+=\S* +)*)(.*?)(\s*)$");
    let rewritten = commands.replace_all(script, |found: &Captures<'_>| {
        let Some((_, [opening, variables, rest, space])) = parts.captures(&found[0]).map(|parts| parts.extract())
        else {
            return found[0].to_owned();
        };
        let command = rest.strip_suffix(')').filter(|_| !rest.contains('(')).unwrap_or(rest);
        let new = change(command).map_or("true".into(), |new| format!("{variables}{new}"));
        [opening, &new, &rest[command.len()..], space].concat()
    });
    pattern!(r"^(\s*true *(&&|;|\n|$))*|( *&& *true)*\s*$").replace_all(&rewritten, "").trim().into()
}

fn commands(script: &str) -> Vec<String> {
    let mut all = Vec::new();
    rewrite(script, |command| {
        all.push(command.to_owned());
        None
    });
    all
}

/// The commands that `is_kept` picks by their place and kind, with those that steer them. It is empty if none is picked.
fn only(script: &str, is_kept: impl Fn(usize, Kind) -> bool) -> String {
    let (mut places, mut has_any) = (0.., false);
    let kept = rewrite(script, |command| {
        let (is_picked, steers) = (is_kept(places.next()?, kind(command)), kind(command) == Kind::Steers);
        has_any |= is_picked && !steers;
        (is_picked || steers).then(|| command.into())
    });
    if has_any { kept } else { String::new() }
}

/// Whether a script or a program's source seems to talk to a server on the same machine, as Gradle always does.
pub fn needs_loopback(text: &str) -> bool {
    pattern!(r"localhost|127\.0\.0\.1|\bsupertest\b|\bgradlew?\s|[Ss]ocket|httptest").is_match(text)
}

/// The script as one command, whose `cd` and `exit` reach no other.
pub fn enclosed(script: &str) -> String {
    if script.contains(['#', '\n']) { format!("(\n{script}\n)") } else { format!("({script})") }
}

/// Gathers the assignment's `setup`.
pub struct Setup<'a> {
    template: &'a Source,
    steps: IndexSet<String>,
    /// The programs that tests start first. Without one of them, every student would fail.
    tools: IndexSet<String>,
    pub notes: IndexSet<String>,
}

impl<'a> Setup<'a> {
    pub fn new(template: &'a Source) -> Self {
        Self { template, steps: IndexSet::new(), tools: IndexSet::new(), notes: IndexSet::new() }
    }

    pub fn add(&mut self, step: String) {
        self.steps.extend((!step.is_empty()).then_some(step));
    }

    /// The script without what needs root.
    pub fn without_root(&mut self, script: &str) -> String {
        self.notes.extend(script.contains("sudo ").then(|| "`sudo` was dropped, since nothing here has root.".into()));
        rewrite(script, |command| {
            let is_system = kind(command) == Kind::System;
            let words = command.split_whitespace().filter(|word| *word != "\\").collect::<Vec<_>>().join(" ");
            let note = format!("`{words}` needs root, and was left out. See that this machine has what it installs.");
            self.notes.extend(is_system.then_some(note));
            // The `pip` on `PATH` may belong to another Python, or to none that a run can see.
            (!is_system).then(|| pattern!(r"^pip3? ").replace(command, "python3 -m pip ").into())
        })
    }

    /// The text of the template's script that the command starts, if that installs something.
    fn installer(&self, command: &str) -> Option<String> {
        let path = pattern!(r"^(?:(?:/bin/)?(?:ba)?sh +)?([\w.][\w./-]*)$").captures(command)?.get(1)?.as_str();
        let text = self.template.text(path)?;
        commands(&text).iter().any(|command| matches!(kind(command), Kind::System | Kind::Installs)).then_some(text)
    }

    /// Takes over what the script installs, and returns the rest, which is run for each student. A script file that a
    /// preparation starts is taken whole if it installs and builds nothing.
    pub fn take_from(&mut self, script: &str, is_preparation: bool) -> String {
        let script = rewrite(&self.without_root(script), |command| match self.installer(command) {
            Some(text) if is_preparation && commands(&text).iter().all(|command| kind(command) != Kind::Builds) => {
                let text = self.without_root(&text);
                self.add(format!("bash -ec {} {}", shell_word(&text), command.rsplit(' ').next().unwrap_or(command)));
                None
            }
            Some(_) => {
                self.notes.insert(format!(
                    "`{command}` installs something, but students' runs have no network and no root. Move that part \
                     to `setup`."
                ));
                Some(command.into())
            }
            None => Some(command.into()),
        });
        let last = commands(&script).iter().rposition(|command| kind(command) == Kind::Installs);
        let is_moved = |place, kind| kind == Kind::Installs || (kind == Kind::Files && Some(place) < last);
        let moved = only(&script, is_moved);
        // An installation that fails must stop the grading even where another command follows it.
        self.add(if moved.contains([';', '\n']) { format!("bash -ec {}", shell_word(&moved)) } else { moved });
        let rest = if last.is_some() { only(&script, |place, kind| !is_moved(place, kind)) } else { script };
        self.provide_for(&rest);
        rest
    }

    /// Some tools download what they need only as they build, so they get to do that once in `setup`.
    fn provide_for(&mut self, script: &str) {
        let is_everywhere =
            |word: &&str| pattern!("^(test|echo|cd|if|for|set|true|ls|cat|chmod|grep|sh|bash)$").is_match(word);
        let first = pattern!(r"^[a-z][\w.+-]*(\s|$)").find(script).map(|word| word.as_str().trim());
        self.tools.extend(first.filter(|word| !is_everywhere(word)).map(String::from));
        if let Some(command) = commands(script).iter().find(|command| pattern!(r"^(git|docker)\b").is_match(command)) {
            self.notes.insert(format!("`{command}` will fail, since a run has no git history and no containers."));
        }
        let starts = |tools: &regex::Regex| commands(script).iter().any(|command| tools.is_match(command));
        if starts(pattern!(r"^cargo\s")) && self.template.has("Cargo.toml") {
            self.add("cargo fetch".into());
        } else if starts(pattern!(r"^go\s")) && self.template.has("go.mod") {
            self.add("go mod download".into());
        } else if starts(pattern!(r"^(\./)?(mvnw?|gradlew?|sbt|dotnet)\s")) {
            // The template's tests may well fail, and what it compiles to must reach no student.
            self.add(format!(
                "# This run only fetches what the build needs.\ncopy=$(mktemp -d) && cp -R . \"$copy\" && cd \"$copy\"\n\
                 log=$({} 2>&1) || true\ncd && rm -rf \"$copy\"\n\
                 ! echo \"$log\" | grep -E 'Could not (transfer|GET)|UnknownHost|NU1301'",
                enclosed(script).replacen('(', " (", 1)
            ));
        }
    }

    /// The line for `sh`, if there is anything to do. `commands` is all else that the assignment runs.
    pub fn line(&self, commands: &str) -> Option<String> {
        let all =
            self.steps.iter().chain(&self.template.files).fold(commands.to_owned(), |all, more| all + "\n" + more);
        let allowances = [
            (pattern!(r"\bpip3?\b"), "export PIP_BREAK_SYSTEM_PACKAGES=1"),
            (pattern!(r"\bnpm .*(-g|--global)\b"), "export NPM_CONFIG_PREFIX=~/.local"),
            (
                pattern!(r"\bpython\s|\.py\b"),
                "command -v python || { mkdir -p ~/.local/bin && ln -s \"$(command -v python3)\" ~/.local/bin/python; }",
            ),
        ];
        let allowances = allowances.iter().filter(|(need, _)| need.is_match(&all)).map(|(_, line)| (*line).to_owned());
        let steps = self.steps.iter().map(|step| format!("{} || exit", enclosed(step)));
        let tools = self.tools.iter().map(|tool| format!("type {tool} || exit"));
        let lines: Vec<String> = allowances.chain(steps).chain(tools).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}
