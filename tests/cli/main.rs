//! Drives the real executable, as its users do.
#![allow(clippy::unwrap_used)]

mod architecture;
mod attempts;
mod case_answers;
mod case_keys;
mod case_layouts;
mod cases;
mod check;
mod configuration;
mod current_scores;
mod data_files;
mod edited_files;
mod expect;
mod forbid;
mod hunt;
mod import;
mod kattis;
mod lint;
mod marks;
mod nothing_lost;
mod platforms;
mod released;
mod reports;
mod returning;
mod review;
mod review_model;
mod scoring;
mod second_runs;
#[cfg(target_os = "linux")]
mod sequences;
mod similarity;
mod slow;
#[path = "../slurm/flow.rs"]
mod slurm;
mod suites;
mod support;
#[cfg(target_os = "linux")]
mod talk;
mod term;
mod term_matching;
