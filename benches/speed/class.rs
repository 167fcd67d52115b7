//! A class of distinct C++ submissions on the gold-miner cases: cold, again, and with one submission changed.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::bench::{Bench, cores, has_oj, median, row, time};

const STUDENTS: usize = 100;
/// Right, wrong and crashing programs. None loops, since the time of that is set by the limit and not by the tool.
const PROGRAMS: [&str; 5] =
    ["s01-correct.cpp", "s03-several-files", "s04-clover-whole-map.cpp", "s05-no-trailing-space.cpp", "s06-crash.cpp"];
/// Every fourth student starts with one of these, as classes do not all open their files alike.
const OPENINGS: [&str; 6] = [
    "#include <cstring>",
    "#include <map>",
    "#include <algorithm>",
    "#define DEBUG 0",
    "#include <cstdio>",
    "#include <string>",
];

const BUILD: &str = "mkdir -p built; g++ -std=c++17 -O2 class/$0/*.cpp -o built/$0";
const DIFF_EACH: &str = "for c in cases/gold-miner/*/*; do \
    timeout 1 built/$0 <$c/input.txt >built/$0.out && diff -q built/$0.out $c/expected.txt >/dev/null && echo $0 $c; done; true";
const OJ_TEST: &str = "oj test -c built/$0 -t 1 -d flat >/dev/null; true";

/// Writes the example program `number % 5` as a folder, made distinct by `mark`.
pub fn write_student(bench: &Bench, folder: &str, number: usize, mark: usize) -> Result<()> {
    let source =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/gold-miner").join(PROGRAMS[number % PROGRAMS.len()]);
    let files = if source.is_dir() {
        fs::read_dir(&source)?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?
    } else {
        vec![source]
    };
    for file in files {
        let mut text = fs::read_to_string(&file)?;
        if text.contains("int main") {
            let opening = if mark % 4 == 3 { OPENINGS[mark / 4 % OPENINGS.len()] } else { "" };
            text = format!("{opening}\n{text}\nint student_mark = {mark};\n");
        }
        bench
            .write(Path::new(folder).join(format!("s{number:04}")).join(file.file_name().unwrap_or_default()), text)?;
    }
    Ok(())
}

/// The seconds that a script takes to build every student's program and `test` it.
fn script(bench: &Bench, test: &str) -> Result<f64> {
    let each = format!("ls class | xargs -P {} -n 1 sh -c '{BUILD} && {test}' >passed 2>/dev/null", cores());
    time(&mut bench.shell(&each), 0)
}

/// Takes turns with the script, so that a machine whose speed drifts is fair to both. Returns the grader's seconds.
fn race_script(bench: &Bench) -> Result<f64> {
    let round = |_| {
        bench.forget()?;
        let (by_script, cold) = (script(bench, DIFF_EACH)?, time(&mut bench.grader("grade gold-miner class"), 0)?);
        let passes = fs::read_to_string(bench.path("passed"))?.lines().count();
        ensure!(bench.passes("gold-miner")? == passes, "the script and the grader disagree");
        Ok((cold, by_script / cold))
    };
    let (cold, ratios): (Vec<f64>, Vec<f64>) = (0..3).map(round).collect::<Result<_>>()?;
    let (cold, rounds) = (median(cold), format!("{ratios:.2?}"));
    row("cold class", format!("{cold:.1} s"));
    row("against xargs -P with g++, timeout and diff", format!("{:.2} times faster, of {rounds}", median(ratios)));
    Ok(cold)
}

/// The best case for precompiled headers: every student starts with the same includes, as from a course's template.
pub fn measure_alike(bench: &Bench) -> Result<()> {
    time(&mut bench.grader("init"), 0)?;
    (0..STUDENTS).try_for_each(|number| write_student(bench, "class", number * PROGRAMS.len(), number * 4))?;
    race_script(bench).map(drop)
}

pub fn measure(bench: &Bench) -> Result<()> {
    time(&mut bench.grader("init"), 0)?;
    (0..STUDENTS).try_for_each(|number| write_student(bench, "class", number, number))?;
    let grade = |class: &str| time(&mut bench.grader(&format!("grade gold-miner {class}")), 0);
    let cold = race_script(bench)?;
    if has_oj() {
        let flatten = "mkdir flat; n=0; for c in cases/gold-miner/*/*; do n=$((n + 1)); cp $c/input.txt flat/$n.in; cp $c/expected.txt flat/$n.out; done";
        time(&mut bench.shell(flatten), 0)?;
        row("against xargs -P with g++ and oj test", format!("{:.2} times faster", script(bench, OJ_TEST)? / cold));
    }

    let again = median((0..5).map(|_| grade("class")).collect::<Result<_>>()?);
    row("the same class again", format!("{again:.2} s, {:.2}% of the cold time", 100.0 * again / cold));

    let round = |round: usize| {
        write_student(bench, "class", 0, 1000 + 8 * round)?;
        write_student(bench, "alone", 0, 1004 + 8 * round)?;
        let changed = grade("class")?;
        Ok((changed, time(&mut bench.grader("grade gold-miner alone --out results/alone"), 0)?))
    };
    let (changed, alone): (Vec<f64>, Vec<f64>) = (0..5).map(round).collect::<Result<_>>()?;
    let (changed, alone) = (median(changed), median(alone));
    row(
        "one submission changed",
        format!("{changed:.2} s, {:.2} times that student alone plus the line above", changed / (alone + again)),
    );
    Ok(())
}
