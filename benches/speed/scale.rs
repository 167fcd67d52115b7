//! Ten times the students: the time, and the memory of the grader itself.

use anyhow::Result;

use crate::bench::{Bench, row, time, time_and_memory};
use crate::class::{ENDING_EXAMPLES, write_student};

const SIZES: [usize; 2] = [600, 6000];
const SHARED_PROGRAMS: usize = 20;

pub fn measure(bench: &Bench) -> Result<()> {
    time(&mut bench.grader("init"), 0)?;
    let shell = "\n[languages.sh]\nextensions = ['sh']\nrun = ['/bin/sh', '{dir}/{main}']\n[assignments.double]\n";
    bench.write("grader.toml", std::fs::read_to_string(bench.path("grader.toml"))? + shell)?;
    for number in 0..50 {
        bench.write(format!("cases/double/{number}.in"), format!("{number}\n"))?;
        bench.write(format!("cases/double/{number}.out"), format!("{}\n", 2 * number))?;
    }
    for size in SIZES {
        for number in 0..size {
            let example = ENDING_EXAMPLES[number % ENDING_EXAMPLES.len()];
            write_student(bench, &format!("gold-miner-{size}"), number, example, number % SHARED_PROGRAMS)?;
            // Nothing is shared here: every pair is run, and a fifth of them fail, each in its own way.
            let error = if number % 5 == 0 { number + 1 } else { 0 };
            bench.write(
                format!("double-{size}/s{number}.sh"),
                format!("read n; echo $((n * 2 + {error})) # {number}\n"),
            )?;
        }
    }
    for (assignment, title) in [("gold-miner", "copies of 20 C++ programs"), ("double", "distinct shell scripts")] {
        let [small, large] = SIZES.map(|size| {
            bench.forget()?;
            time_and_memory(&mut bench.grader(&format!("grade {assignment} {assignment}-{size}")))
        });
        let ((small, _), (large, memory)) = (small?, large?);
        row(
            &format!("6,000 against 600 {title}"),
            format!("{large:.1} s, {:.1} times the time, {memory} MiB", large / small),
        );
    }
    Ok(())
}
