//! Which parts of the file system a confined program may read.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::request::Network;
use crate::store::files;

/// What compilers and runtimes need. Not all of `/usr`, because people keep their own work in `/usr/src` and `/usr/local`.
const SYSTEM: &[&str] = &[
    "/bin",
    "/lib",
    "/lib32",
    "/lib64",
    "/usr/bin",
    "/usr/include",
    "/usr/lib",
    "/usr/lib32",
    "/usr/lib64",
    "/usr/libexec",
    "/usr/share",
    "/usr/local/bin",
    "/usr/local/include",
    "/usr/local/lib",
    "/usr/local/lib64",
    "/usr/local/libexec",
    "/etc/alternatives",
    "/etc/crypto-policies",
    "/etc/ld.so.cache",
    "/etc/maven",
    "/etc/ssl/openssl.cnf",
    "/nix/store",
];
/// What it takes to find a server and to trust it.
const NETWORK: &str = "/etc/hosts /etc/resolv.conf /etc/nsswitch.conf /etc/gai.conf /etc/services /etc/ssl/certs \
                       /etc/ssl/cert.pem /etc/pki/tls/certs /etc/pki/ca-trust /etc/ca-certificates \
                       /usr/local/share/ca-certificates /etc/pip.conf";

/// What must stay out of a program's sight, even where it lies inside a folder that the toolchain needs.
#[derive(Clone, Debug, Default)]
pub struct Privacy {
    /// Cases, submissions, results and the like. A level that cannot hide these refuses to start.
    pub secrets: Vec<PathBuf>,
    /// The folders that hold the secrets. They are hidden too, at the levels that can do so.
    pub surroundings: Vec<PathBuf>,
}

/// All paths are real ones, without links. Of the `shown` and `hidden` paths above a file, the deepest decides.
#[derive(Debug, Serialize, Deserialize)]
pub struct View {
    pub shown: Vec<PathBuf>,
    pub hidden: Vec<PathBuf>,
    pub secrets: Vec<PathBuf>,
    /// Other names of shown paths, such as `/bin` for `/usr/bin`, each with the real path.
    pub links: Vec<(PathBuf, PathBuf)>,
}

pub fn is_system_path(path: &Path) -> bool {
    SYSTEM.iter().any(|folder| path.starts_with(folder))
}

/// Distributions move a Java runtime's settings to `/etc`, in a folder named after its version.
fn java_settings() -> impl Iterator<Item = PathBuf> {
    let entries = std::fs::read_dir("/etc").into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"java")).map(|entry| entry.path())
}

impl View {
    pub fn new(privacy: &Privacy, toolchain: &[PathBuf], network: Network) -> Self {
        let real = |paths: &[PathBuf]| -> Vec<PathBuf> { paths.iter().flat_map(|path| path.canonicalize()).collect() };
        let mut secrets = real(&privacy.secrets);
        secrets.extend(std::env::current_exe().and_then(|path| path.canonicalize()));
        let own_places: Vec<PathBuf> = files::home().into_iter().chain([std::env::temp_dir()]).collect();
        let hidden = [secrets.clone(), real(&privacy.surroundings), real(&own_places)].concat();

        let (mut shown, mut links) = (Vec::new(), Vec::new());
        let for_network = NETWORK
            .split(' ')
            .filter(|path| network == Network::Machine || network == Network::Loopback && *path == "/etc/hosts");
        for named in SYSTEM
            .iter()
            .copied()
            .chain(for_network)
            .map(PathBuf::from)
            .chain(java_settings())
            .chain(toolchain.iter().cloned())
        {
            let Ok(path) = named.canonicalize() else { continue };
            if path != named {
                links.push((named, path.clone()));
            }
            shown.push(path);
        }
        shown.sort();
        shown.dedup();
        Self { shown, hidden, secrets, links }
    }
}
