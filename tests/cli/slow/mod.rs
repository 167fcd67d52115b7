//! The tests that compile many programs, wait for limits or try every sandbox level. `cargo quick` leaves them out.

mod cache;
mod case_transport;
#[cfg(target_os = "linux")]
mod confinement;
mod diagnosis;
mod disturbances;
mod endless_loops;
mod examples;
#[cfg(target_os = "linux")]
mod fairness;
mod kits;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod kits_with_grader;
mod languages;
#[cfg(target_os = "linux")]
mod leaks;
#[cfg(target_os = "linux")]
mod levels;
mod linters;
mod machine_faults;
mod manual;
#[cfg(target_os = "linux")]
mod our_faults;
#[cfg(target_os = "linux")]
mod projects;
mod right_programs;
mod seeded_faults;
mod settings;
pub mod shards;
mod shell_lines;
mod system_calls;
#[cfg(target_os = "linux")]
mod talk;
pub mod unit_tests;
mod verdicts;
