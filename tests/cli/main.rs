//! Drives the real executable, as its users do.
#![allow(clippy::unwrap_used)]

mod architecture;
mod attempts;
mod cache;
mod case_answers;
mod case_keys;
mod case_layouts;
mod case_transport;
mod cases;
mod check;
mod configuration;
#[cfg(target_os = "linux")]
mod confinement;
mod data_files;
mod diagnosis;
mod disturbances;
mod endless_loops;
mod examples;
mod expect;
#[cfg(target_os = "linux")]
mod fairness;
mod forbid;
mod hunt;
mod kits;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod kits_with_grader;
mod languages;
#[cfg(target_os = "linux")]
mod leaks;
#[cfg(target_os = "linux")]
mod levels;
mod machine_faults;
mod manual;
mod marks;
mod nothing_lost;
#[cfg(target_os = "linux")]
mod our_faults;
mod platforms;
mod released;
mod reports;
mod returning;
mod review;
mod right_programs;
mod scoring;
mod second_runs;
mod settings;
mod shards;
mod shell_lines;
mod similarity;
#[path = "../slurm/flow.rs"]
mod slurm;
mod support;
mod unit_tests;
