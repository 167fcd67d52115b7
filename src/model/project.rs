//! A course's own project: the tree that students got, and the lines that make it ready and build it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::language::Tools;
use super::limits::Limits;
use crate::store::digest::Digest;

/// What stands for the language of work that is built in a project.
pub const PROJECT: &str = "project";

#[derive(Clone, Debug, serde::Serialize)]
pub struct Project {
    #[serde(skip)]
    pub folder: PathBuf,
    /// It covers the paths, contents and modes of the folder's files.
    pub digest: Digest,
    /// The students' paths, where the project is also the reference. No run gets the project's files at them.
    pub solved: Vec<String>,
    pub setup: Option<String>,
    pub setup_limits: Limits,
    pub build: Option<String>,
    pub env: BTreeMap<String, String>,
    /// The path by which the course's scripts name the working folder.
    pub alias: Option<PathBuf>,
    /// The programs that its lines may start. Those that the machine lacks are passed over.
    #[serde(skip)]
    pub tools: Tools,
}
