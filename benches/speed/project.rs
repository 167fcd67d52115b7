//! What a class costs in a course's own project, against a script that copies the project and runs the same command.

use std::time::Instant;

use anyhow::{Result, ensure};

use crate::bench::{Bench, cores, median, row};
use crate::unit_tests::cpu;

const STUDENTS: usize = 48;
const TESTS: usize = 20;
const MAKEFILE: &str = "tests: tests.cpp work.cpp\n\tg++ -O1 tests.cpp work.cpp -o tests\n";

pub fn measure(bench: &Bench) -> Result<()> {
    let tests = format!(
        "#include <iostream>\nint twice(int);\nint main() {{ for (int n = 1; n <= {TESTS}; n++)\n\
         std::cout << (twice(n) == 2 * n ? \"ok \" : \"not ok \") << n << std::endl; }}\n"
    );
    bench.write("template/tests.cpp", tests)?;
    bench.write("template/Makefile", MAKEFILE)?;
    bench.write("template/work.cpp", "int twice(int) { return 0; }\n")?;
    for student in 0..STUDENTS {
        // Half of the class fails a test.
        let slip = if student % 2 == 0 { TESTS + 1 + student } else { 1 + student % TESTS };
        let work = format!("// {student}\nint twice(int n) {{ return 2 * n + (n == {slip}); }}\n");
        bench.write(format!("class/{student}/work.cpp"), work)?;
    }
    let keys = "project = 'template'\nsubmit = ['work.cpp']\nbuild = 'make'\n\
                suites.all = { command = './tests', report = 'tap' }";
    bench.write("grader.toml", format!("[assignments.work]\n{keys}\n"))?;
    race(bench, "make and g++")?;
    for file in 0..5000 {
        bench.write(format!("template/vendor/{}/{file}", file % 200), vec![file as u8; 100 << 10])?;
    }
    race(bench, "with 500 MB in 5000 more files")
}

fn race(bench: &Bench, work: &str) -> Result<()> {
    let one =
        "d=$(mktemp -d); cp -r template/. $d; cp class/$0/work.cpp $d; (cd $d; make -s && ./tests) >$0.tap; rm -r $d";
    // Linux shares a busy machine out by sessions, and each of the grader's runs has one.
    let script = format!("ls class | xargs -n1 -P{} setsid -w sh -c '{one}'", cores());
    let both = |line: &str| {
        let start = Instant::now();
        cpu(bench, line).map(|used| [start.elapsed().as_secs_f64(), used])
    };
    let round = |_| {
        bench.forget()?;
        Ok((both("\"$0\" grade work class")?, both(&script)?))
    };
    let rounds: Vec<([f64; 2], [f64; 2])> = (0..bench.rounds).map(round).collect::<Result<_>>()?;
    let grades = std::fs::read_to_string(bench.path("results/work/grades.csv"))?;
    for student in 0..STUDENTS {
        let passed = std::fs::read_to_string(bench.path(format!("{student}.tap")))?;
        let score = passed.lines().filter(|line| line.starts_with("ok")).count() * 100 / TESTS;
        ensure!(grades.contains(&format!("\n{student},{score},")), "the script gives {student} another score");
    }
    let [time, cpu] =
        [0, 1].map(|kind| median(rounds.iter().map(|(ours, theirs)| ours[kind] / theirs[kind]).collect()));
    row(&format!("{STUDENTS} students, {work}"), format!("{time:.2} times the script's time, {cpu:.2} times its CPU"));
    Ok(())
}
