//! The cost of one run: of a trivial program, and of one whose output is huge.

use std::fs::File;
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::bench::{Bench, has_oj, median, row, time};

const TRIVIAL: &str = "#include <iostream>\nint main() { int n; std::cin >> n; std::cout << 2 * n << '\\n'; }\n";
const FEW: usize = 100;
const MANY: usize = 2100;
const ROUNDS: usize = 5;

/// Each tool does few cases and many, and the difference is the cost of the runs with all that goes with them.
pub fn one_more_run(bench: &Bench) -> Result<()> {
    bench.write("grader.toml", "[assignments.few]\n[assignments.many]\n")?;
    bench.write("class/trivial.cpp", TRIVIAL)?;
    for (name, count) in [("few", FEW), ("many", MANY)] {
        for number in 0..count {
            bench.write(format!("cases/{name}/{number}.in"), format!("{number}\n"))?;
            bench.write(format!("cases/{name}/{number}.out"), format!("{}\n", 2 * number))?;
        }
    }
    time(&mut bench.shell("g++ -std=c++17 -O2 class/trivial.cpp -o trivial"), 0)?;

    let bare = || -> Result<f64> {
        let start = Instant::now();
        for number in FEW..MANY {
            let input = File::open(bench.path(format!("cases/many/{number}.in")))?;
            let mut command = std::process::Command::new(bench.path("trivial"));
            ensure!(command.env_clear().stdin(input).stdout(Stdio::null()).status()?.success());
        }
        Ok(start.elapsed().as_secs_f64())
    };
    let graded = |name: &str, level: &str| {
        // A run with other cases leaves the build in the cache, so that its noise is not in the difference.
        bench.forget()?;
        time(&mut bench.grader(&format!("check few class/trivial.cpp --case 0 --sandbox {level}")), 0)?;
        time(&mut bench.grader(&format!("grade {name} class --jobs 1 --sandbox {level}")), 0)
    };
    let shell_loop = "for i in cases/@/*.in; do timeout 1 ./trivial <$i | diff -q - ${i%in}out || exit 1; done";
    type Tool<'a> = (&'a str, &'a dyn Fn(&str) -> Result<f64>);
    let tools: [Tool<'_>; 4] = [
        ("grader, level 1", &|name| graded(name, "1")),
        ("grader, level 2", &|name| graded(name, "2")),
        ("a shell loop of timeout and diff", &|name| time(&mut bench.shell(&shell_loop.replace('@', name)), 0)),
        ("oj test", &|name| time(&mut bench.shell(&format!("oj test -c ./trivial -t 1 -d cases/{name} 2>&1")), 0)),
    ];
    for (title, tool) in &tools[..if has_oj() { 4 } else { 3 }] {
        let round = |_| Ok((tool("many")? - tool("few")?, bare()?));
        match (0..ROUNDS).map(round).collect::<Result<Vec<(f64, f64)>>>() {
            Ok(rounds) => {
                let ratio = median(rounds.iter().map(|(own, bare)| own / bare).collect());
                let bare_ms = median(rounds.iter().map(|(_, bare)| bare * 1000.0 / (MANY - FEW) as f64).collect());
                row(title, format!("{ratio:.2} times a bare spawn of {bare_ms:.2} ms"));
            }
            Err(error) => row(title, format!("not measured: {error:#}")),
        }
    }
    Ok(())
}

pub fn large_output(bench: &Bench) -> Result<()> {
    // Every line differs, which is the hardest kind for a diff. The size is just within the default limit.
    let lines = (8 << 20) / 8 - 1;
    bench.write("grader.toml", "[assignments.large]\n")?;
    bench.write("cases/large/only/input.txt", format!("{lines}\n"))?;
    bench.write("cases/large/only/expected.txt", (0..lines).map(|line| format!("{line:07}\n")).collect::<String>())?;
    bench.write(
        "wrong.c",
        "#include <stdio.h>\nint main(void) { int n; scanf(\"%d\", &n); while (n--) printf(\"%07d\\n\", n); }\n",
    )?;
    let seconds =
        (0..ROUNDS).map(|_| time(&mut bench.grader("check large wrong.c --no-cache"), 1)).collect::<Result<_>>()?;
    row("8 MiB of wrong output: build, run, verdict and diff", format!("{:.2} s", median(seconds)));
    Ok(())
}
