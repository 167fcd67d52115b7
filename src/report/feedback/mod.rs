//! What a student is told. Whatever reaches students is made here, so that one place decides what they may see.

mod comments;
mod folder;
mod letter;

pub use comments::comments;
pub use folder::{as_edited, file_names, write_all};
pub use letter::{
    account, adjustments, circumstances, counterexample, groups, instability, is_disclosed, line_findings,
};
