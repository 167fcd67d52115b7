//! `grader review`: the class page on loopback, with marking.

mod desk;
mod gate;
mod memory;
mod server;

pub use desk::{Desk, PolicySource};
pub use memory::Memory;
pub use server::Server;
