//! The plain data that the stages hand to each other. This module imports none of the stages.

pub mod fault;
pub mod language;
pub mod limits;
pub mod points;
pub mod units;
