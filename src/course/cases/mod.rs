//! Reads an assignment's cases, in any of the layouts that courses have.

mod draft;
mod folder;
mod keys_origin;
mod leftovers;
mod list;
pub mod oddities;
mod own_folder;
mod pairs;
mod placeholders;
mod resolve;
mod run_files;
mod stored;
mod storing;
mod suite;
mod talk;
#[cfg(test)]
mod tests;

pub use resolve::{Answers, Defaults};
pub use stored::{Extras, StoredCase};
pub use storing::{NewAnswer, keep_copies, store_answers};
pub use suite::Suite;
