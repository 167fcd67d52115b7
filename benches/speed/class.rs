//! A realistic class of 100 distinct C++ submissions on the gold-miner cases: cold, again, and with one submission changed.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::bench::{Bench, cores, has_oj, median, row, time};
use crate::race::Race;

/// How many of the class hand in each example: 56 are right, 30 wrong, 10 do not build and 4 loop.
const MIX: [(&str, usize); 7] = [
    ("s01-correct.cpp", 44),
    ("s03-several-files", 12),
    ("s04-clover-whole-map.cpp", 12),
    ("s05-no-trailing-space.cpp", 12),
    ("s06-crash.cpp", 6),
    ("s10-build-error.cpp", 10),
    ("s07-endless-loop.cpp", 4),
];
/// The first five examples build and end by themselves.
pub const ENDING_EXAMPLES: [&str; 5] = [MIX[0].0, MIX[1].0, MIX[2].0, MIX[3].0, MIX[4].0];
/// Every fourth student starts with one of these, as classes do not all open their files alike.
const OPENINGS: [&str; 6] = [
    "#include <cstring>",
    "#include <map>",
    "#include <algorithm>",
    "#define DEBUG 0",
    "#include <cstdio>",
    "#include <string>",
];

const BUILD_AND_OJ_TEST: &str =
    "g++ -std=c++17 -O2 class/$0/*.cpp -o built/$0 && oj test -c built/$0 -t 1 -d flat >/dev/null; true";

/// Writes an example program as the folder of student `number`, made distinct by `mark`.
pub fn write_student(bench: &Bench, folder: &str, number: usize, example: &str, mark: usize) -> Result<()> {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/gold-miner").join(example);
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

pub fn measure(bench: &Bench) -> Result<()> {
    time(&mut bench.grader("init"), 0)?;
    let examples: Vec<&str> = MIX.iter().flat_map(|(example, count)| vec![*example; *count]).collect();
    for number in 0..examples.len() {
        // The stride spreads each kind over the class, so that the loops do not all come at its end.
        write_student(bench, "class", number, examples[number * 37 % examples.len()], number)?;
    }
    let race =
        Race { course: bench.path(""), assignment: "gold-miner".into(), class: bench.path("class"), same_as: None };
    let cold = race.run(bench)?;
    if has_oj() {
        let all = format!("ls class | xargs -P {} -n 1 sh -c '{BUILD_AND_OJ_TEST}' 2>/dev/null", cores());
        row(
            "against xargs -P with g++ and oj test",
            format!("{:.2} times faster", time(&mut bench.shell(&all), 0)? / cold),
        );
    }

    let grade = |class: &str| time(&mut bench.grader(&format!("grade gold-miner {class}")), 0);
    let again = median((0..5).map(|_| grade("class")).collect::<Result<_>>()?);
    row("the same class again", format!("{again:.2} s, {:.2}% of the cold time", 100.0 * again / cold));

    let round = |round: usize| {
        write_student(bench, "class", 0, examples[0], 1000 + 8 * round)?;
        write_student(bench, "alone", 0, examples[0], 1004 + 8 * round)?;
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
