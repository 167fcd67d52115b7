//! Measures the grader beside its peers, and prints the ratios: `cargo bench`, or `cargo bench -- runs class`.
//!
//! `oj` (online-judge-tools) is measured too when it is on PATH.

mod bench;
mod class;
mod runs;
mod scale;

use anyhow::Result;

use bench::Bench;

type Part = fn(&Bench) -> Result<()>;

fn main() -> Result<()> {
    let parts: [(&str, Part); 5] = [
        ("runs", runs::one_more_run),
        ("output", runs::large_output),
        ("class", class::measure),
        ("alike", class::measure_alike),
        ("scale", scale::measure),
    ];
    let asked: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    println!("{} cores", bench::cores());
    for (name, part) in parts.into_iter().filter(|(name, _)| asked.is_empty() || asked.iter().any(|word| word == name))
    {
        println!("\n{name}");
        part(&Bench::new()?)?;
    }
    Ok(())
}
