//! A term: the same students in several assignments, and the late days that they carry from one to the next.
//!
//! Nothing here is stored. The assignments are scored in the order of their due dates, each from its verdicts and the
//! staff's files as they are now, so the order in which they were graded changes nothing.

pub mod folders;
mod ledger;
pub mod page;
mod people;
pub mod sheet;
mod table;

pub use ledger::Ledger;
pub use table::{Graded, Term};
