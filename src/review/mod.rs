//! `grader review`: the class page on loopback, with marking.

mod desk;
mod gate;
mod marks_file;
mod server;

pub use desk::{Desk, PolicySource};
pub use server::Server;
