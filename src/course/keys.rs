//! The keys that say how a case is run and judged. Each may stand in a case, or in the assignment as the default.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::values::UpTo;
use crate::model::comparison::Compare;
use crate::model::step::Network;

/// Declares a table that has the shared keys after its own. Serde's `flatten` would do that too, but its errors lose
/// their lines. A key that is added to this list is read in every such table, and is carried into kits.
macro_rules! with_run_keys {
    ($(#[$attribute:meta])* pub struct $name:ident { $($own:tt)* }) => {
        with_run_keys! {
            [
                args: Vec<String>,
                command: String,
                env: std::collections::BTreeMap<String, String>,
                exit: crate::model::step::ExitRule,
                compare: crate::model::comparison::Compare,
                tolerance: crate::course::values::UpTo<1>,
                ignore_case: bool,
                strip: bool,
                kattis_flags: crate::course::kattis::KattisFlags,
                out_of: crate::course::values::UpTo<1_000_000>,
                outputs: Vec<String>,
                terminal: bool,
                dialogue: Vec<crate::model::talk::Turn>,
                interactor: crate::model::talk::CourseProgram,
                network: crate::model::step::Network,
                background: String,
                main: String,
            ]
            $(#[$attribute])* pub struct $name { $($own)* }
        }
    };
    ([$($key:ident: $type:ty,)*] $(#[$attribute:meta])* pub struct $name:ident { $($own:tt)* }) => {
        $(#[$attribute])*
        pub struct $name {
            $($own)*
            $(pub $key: Option<$type>,)*
        }

        impl $name {
            /// The shared keys, with `defaults` in the place of those that are not set.
            pub fn run_keys_or(&self, defaults: &crate::course::keys::RunKeys) -> crate::course::keys::RunKeys {
                crate::course::keys::RunKeys { $($key: self.$key.as_ref().or(defaults.$key.as_ref()).cloned(),)* }
            }
        }
    };
}
pub(super) use with_run_keys;

with_run_keys! {
    #[derive(Clone, Debug, Default, PartialEq, Serialize)]
    pub struct RunKeys {}
}

impl RunKeys {
    /// A case's keys over the assignment's. A key also displaces a default that it cannot stand beside.
    pub fn over(&self, defaults: &Self) -> Self {
        let mut defaults = defaults.clone();
        if self.args.is_some() || self.command.is_some() {
            (defaults.args, defaults.command) = (None, None);
        }
        if (self.tolerance.is_some() || self.kattis_flags.is_some()) && defaults.compare != Some(Compare::Ignore) {
            defaults.compare = None;
        }
        if self.compare.is_some_and(|mode| mode != Compare::Tokens) {
            defaults.tolerance = None;
        }
        if self.terminal.is_some() || self.dialogue.is_some() || self.interactor.is_some() {
            (defaults.terminal, defaults.dialogue, defaults.interactor) = (None, None, None);
        }
        let env = defaults.env.iter().chain(&self.env).flatten().map(|(name, value)| (name.clone(), value.clone()));
        Self { env: Some(env.collect()), ..self.run_keys_or(&defaults) }
    }

    /// Checks the keys of one table against each other.
    pub fn check(&self) -> Result<()> {
        ensure!(
            self.tolerance.is_none()
                || self.compare.is_none_or(|mode| matches!(mode, Compare::Tokens | Compare::Ignore)),
            "`tolerance` compares word by word; set compare = \"tokens\", or leave `compare` out"
        );
        ensure!(
            self.args.is_none() || self.command.is_none(),
            "`command` is run in place of the program, so `args` would go unused; write the arguments into `command`"
        );
        for (key, line) in [("command", &self.command), ("background", &self.background)] {
            ensure!(line.as_ref().is_none_or(|line| !line.trim().is_empty()), "`{key}` is empty; leave it out");
        }
        ensure!(self.dialogue.as_ref().is_none_or(|turns| !turns.is_empty()), "`dialogue` is empty; leave it out");
        ensure!(
            self.dialogue.is_none() || self.terminal != Some(false),
            "a `dialogue` needs a terminal; leave out `terminal`"
        );
        ensure!(
            self.interactor.is_none() || self.dialogue.is_none() && self.terminal != Some(true),
            "an `interactor` talks to the program through pipes; leave out `terminal` and `dialogue`"
        );
        ensure!(
            self.network != Some(Network::Machine),
            "students' code never gets the machine's network; `network` may be \"loopback\""
        );
        self.main.as_deref().map_or(Ok(()), check_path).context("`main`")?;
        for name in self.env.iter().flat_map(BTreeMap::keys) {
            ensure!(!name.is_empty() && !name.contains(['=', '\0']), "{name:?} of `env` cannot name a variable");
        }
        let mut words = self
            .args
            .iter()
            .flatten()
            .chain(&self.command)
            .chain(&self.background)
            .chain(self.env.iter().flat_map(BTreeMap::values));
        ensure!(words.all(|word| !word.contains('\0')), "no argument or variable can hold a zero byte; use a file");
        self.outputs.iter().flatten().try_for_each(|path| check_path(path))
    }
}

/// Checks the name of a file in a run's folder.
pub fn check_path(path: &str) -> Result<()> {
    ensure!(
        path.split('/').all(|part| !["", ".", ".."].contains(&part)) && !path.contains('\0'),
        "{path:?} is no path inside the run's folder; write it like \"out.txt\" or \"logs/out.txt\""
    );
    Ok(())
}

with_run_keys! {
    /// The keys of `case.toml`, and of one case in `cases.toml`.
    #[derive(Clone, Debug, Default, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    pub struct CaseKeys {
        pub description: String,
        pub weight: Option<UpTo<1_000_000>>,
        pub hidden: Option<bool>,
        pub time_factor: Option<UpTo<1000>>,
        pub verbatim: bool,
        // These are for a `[[case]]` of `cases.toml` alone, which has no files of its own.
        pub name: Option<toml::Spanned<String>>,
        pub input: Option<String>,
        pub expected: Option<toml::Spanned<String>>,
        pub expected_stderr: Option<toml::Spanned<String>>,
        pub files: BTreeMap<String, String>,
        pub expected_files: BTreeMap<String, String>,
    }
}
