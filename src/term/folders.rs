//! Where the results of a term's assignments lie.

use std::path::{Path, PathBuf};

use crate::course::{Course, link};
use crate::results;
use crate::store::output_folder;

/// The folder that `grade` writes into by default: the one here, or else the one in the course's folder.
pub fn usual(course: &Course) -> PathBuf {
    let (here, in_course) = (PathBuf::from("results"), course.tree.locate(Path::new("results")));
    if here.is_dir() { here } else { in_course }
}

pub fn holds_results(folder: &Path) -> bool {
    folder.join(results::FILE_NAME).is_file()
}

/// The results folders in `parent`, by name.
pub fn inside(parent: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(parent.join(".")).into_iter().flatten().flatten();
    let mut folders: Vec<PathBuf> = entries.map(|entry| parent.join(entry.file_name())).collect();
    folders.retain(|folder| holds_results(folder));
    folders.sort();
    folders
}

fn parent(folder: &Path) -> PathBuf {
    if folder.file_name().is_some() { folder.with_file_name("") } else { folder.join("..") }
}

/// Where an assignment's results are looked for under its name: beside these folders, and then in `results`.
pub fn places(course: &Course, name: &str, beside: &[&Path]) -> Vec<PathBuf> {
    let usual = [PathBuf::from("results"), course.tree.locate(Path::new("results"))];
    beside.iter().map(|folder| parent(folder)).chain(usual).map(|parent| parent.join(name)).collect()
}

/// Results of another course are passed over, since last year's have the same names and may have the same ids. A
/// neighbour with another name counts if it is the only one that this course wrote for the assignment.
pub fn find(course: &Course, name: &str, beside: &[&Path]) -> Option<PathBuf> {
    let is_usable = |folder: &PathBuf| holds_results(folder) && link::leads_to(folder, course) != Some(false);
    let is_ours = |folder: &PathBuf| {
        link::leads_to(folder, course) == Some(true) && output_folder::assignment(folder, results::FOLDER_KIND) == name
    };
    let only_neighbour = |folder: &&Path| {
        let found: Vec<PathBuf> = inside(&parent(folder)).into_iter().filter(is_ours).collect();
        <[PathBuf; 1]>::try_from(found).ok().map(|[only]| only)
    };
    places(course, name, beside).into_iter().find(is_usable).or_else(|| beside.iter().find_map(only_neighbour))
}
