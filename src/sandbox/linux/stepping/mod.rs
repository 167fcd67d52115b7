//! What needs a program to be moved on one instruction at a time, which is written for x86-64 alone.

mod endless_loop;
mod instructions;
mod memory;
mod recurrence;
mod separation;
mod stepper;

pub use endless_loop::search_for_loop;
pub use separation::separate_from_line;
