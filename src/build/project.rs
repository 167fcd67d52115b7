//! A course's own project, in a copy of which each student's files are built and run.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};

use super::toolchain::Toolchain;
use crate::judge::explain;
use crate::model::fault;
use crate::model::project::Project;
use crate::model::step::shell_words;
use crate::sandbox::{Base, CHANGES, Collect, Ending, Level, Limits, Network, Request, Sandbox, layer_of};
use crate::store::cache::{self, Cache};
use crate::store::digest::{Digest, Digester};
use crate::text::escape::excerpt;

const OUTPUT_SHOWN: usize = 6000;
/// `setup` gets these of the caller's variables, since they say how this machine reaches the network.
const NETWORK_VARIABLES: &str = "HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy SSL_CERT_FILE \
                                 SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE PIP_CERT";

/// The project as `setup` left it.
pub struct ReadyProject {
    pub key: Digest,
    pub toolchain: Arc<Toolchain>,
    pub build: Option<String>,
    environment: Vec<String>,
    base: Base,
    /// The part of what `setup` left that is laid anew for each run.
    movable: Vec<u8>,
}

impl ReadyProject {
    /// `announce` is called before `setup` runs, which it does unless the cache has what it left.
    pub fn new(
        project: &Project,
        toolchain: Arc<Toolchain>,
        (sandbox, cache): (&Sandbox, &Cache),
        announce: impl Fn(),
    ) -> Result<Self> {
        let level = sandbox.level();
        if let Some(alias) = project.alias.as_ref().filter(|_| level != Level::Namespaces) {
            bail!(
                "its scripts name {}, and only {} can give them that path, while programs run at {level} here. `grader \
                 doctor` says how to get that level. Or have the scripts use paths from the folder that they start in",
                alias.display(),
                Level::Namespaces
            );
        }
        let folder = tempfile::tempdir_in(sandbox.shelf()?)?.keep();
        let base = Base::new(folder.join("base"), &project.folder, project.alias.clone())?;
        let own = project.env.iter().map(|(name, value)| format!("{name}={value}"));
        let environment = toolchain.environment.iter().cloned().chain(own).collect();
        let mut key = cache::key_for("setup");
        key.value(&(project.digest, &project.setup, &project.alias, &environment, level, toolchain.identity));
        let key = key.value(&(level != Level::Namespaces).then(std::env::temp_dir)).finish();
        let mut ready = Self { key, toolchain, build: project.build.clone(), environment, base, movable: Vec::new() };
        let mut changes = Vec::new();
        if let Some(line) = &project.setup {
            changes = cache.get(key).map_or_else(
                || {
                    announce();
                    ready.base.take_in(&[], level)?;
                    ready.set_up(line, project, sandbox).inspect(|changes| cache.put(key, changes))
                },
                Ok,
            )?;
        }
        // Another run of `setup` may fetch other versions, so builds depend on what it left.
        ready.key = Digester::new().digest(key).bytes(&changes).value(&(&project.build, &project.solved)).finish();
        changes.extend(layer_of(project.solved.iter().map(|path| (path.as_str(), None)))?);
        ready.movable = ready.base.take_in(&changes, level).map_err(fault::ours)?;
        Ok(ready)
    }

    fn set_up(&self, line: &str, project: &Project, sandbox: &Sandbox) -> Result<Vec<u8>> {
        let mut request = Request { network: Network::Machine, ..self.changing(line, &[], project.setup_limits) };
        let inherited = NETWORK_VARIABLES.split(' ').filter_map(|name| Some((name, std::env::var(name).ok()?)));
        let inherited: Vec<_> = inherited.collect();
        let certificates = inherited.iter().map(|(_, value)| Path::new(value)).filter(|path| path.is_absolute());
        let paths: Vec<_> = self.toolchain.paths.iter().cloned().chain(certificates.map(Into::into)).collect();
        request.environment.splice(..0, inherited.iter().map(|(name, value)| format!("{name}={value}")));
        let mut run = sandbox.run(&Request { toolchain: &paths, ..request })?;
        if run.ending != Ending::Exited(0) {
            let output = excerpt(&[run.stdout, run.stderr].concat(), OUTPUT_SHOWN);
            let ending = explain::ending(run.ending, &project.setup_limits);
            return Err(anyhow!(
                "`setup` {ending}, so no one was graded:\n{output}\nIt runs without root and with an empty home folder. \
                 Mend the line, or install on this machine what it lacks"
            ));
        }
        run.collected.remove(CHANGES).context("what `setup` left was lost")
    }

    /// A run of `line` in a copy of the project, with `layer` laid over that.
    pub fn request<'a>(&'a self, line: &str, layer: &'a [u8], limits: Limits) -> Request<'a> {
        Request {
            environment: self.environment.clone(),
            toolchain: &self.toolchain.paths,
            base: Some(&self.base),
            layers: vec![&self.movable, layer],
            ..Request::new(shell_words(line), limits)
        }
    }

    /// Such a run that brings back all that then differs from the project.
    pub fn changing<'a>(&'a self, line: &str, layer: &'a [u8], limits: Limits) -> Request<'a> {
        let request = self.request(line, layer, limits);
        Request { collect: Collect::Changes, traces_signals: true, has_margin: false, ..request }
    }
}
