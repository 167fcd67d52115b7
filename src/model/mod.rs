//! The plain data that the stages hand to each other. This module imports none of the stages.

pub mod case;
pub mod cause;
pub mod comparison;
pub mod data;
pub mod fault;
pub mod judgement;
pub mod kept_output;
pub mod language;
pub mod limits;
pub mod mark;
pub mod notice;
pub mod points;
pub mod project;
pub mod report;
pub mod reported;
pub mod score_line;
pub mod status;
pub mod step;
mod syntax;
pub mod talk;
pub mod units;
