//! What one more right submission costs in CPU time, against the framework's own build and run of the same test file.

use anyhow::{Context, Result};

use crate::bench::{Bench, median, row};

const TESTS: usize = 20;
const STUDENTS: usize = 8;

struct Framework {
    name: &'static str,
    /// The test file's name, its opening, one test with `N` for its number, and its end.
    tests: [&'static str; 4],
    /// The submission's name, its text, and what starts a comment in it.
    work: [&'static str; 3],
    command: &'static str,
}

const FRAMEWORKS: [Framework; 3] = [
    Framework {
        name: "pytest",
        tests: ["test_work.py", "from work import twice\n", "def test_N(): assert twice(N) == 2 * N\n", ""],
        work: ["work.py", "def twice(n): return 2 * n\n", "#"],
        command: "/usr/bin/python3 -B -m pytest test_work.py",
    },
    Framework {
        name: "junit",
        tests: [
            "WorkTest.java",
            "public class WorkTest {\n",
            "@org.junit.Test public void testN() { org.junit.Assert.assertEquals(2 * N, Work.twice(N)); }\n",
            "}\n",
        ],
        work: ["Work.java", "class Work { static int twice(int n) { return 2 * n; } }\n", "//"],
        command: "export CLASSPATH=/usr/share/java/junit4.jar:.; javac *.java && java org.junit.runner.JUnitCore WorkTest",
    },
    Framework {
        name: "gtest",
        tests: [
            "work_test.cpp",
            "#include <gtest/gtest.h>\n#include \"work.h\"\n",
            "TEST(Work, tN) { EXPECT_EQ(twice(N), 2 * N); }\n",
            "",
        ],
        work: ["work.h", "inline int twice(int n) { return 2 * n; }\n", "//"],
        command: "g++ -std=c++17 -O2 work_test.cpp -lgtest_main -lgtest -pthread && ./a.out",
    },
];

pub fn measure(bench: &Bench) -> Result<()> {
    for Framework { name, tests: [test_file, opening, test, end], work: [file, text, comment], command } in FRAMEWORKS {
        let tests: String = (0..TESTS).map(|number| test.replace('N', &number.to_string())).collect();
        bench.write(format!("{name}/{test_file}"), format!("{opening}{tests}{end}"))?;
        bench.write(format!("{name}/{file}"), text)?;
        let keys =
            format!("reference.source = '{file}'\ntests = {{ framework = '{name}', visible = ['{test_file}'] }}");
        bench.write(format!("{name}/grader.toml"), format!("[assignments.work]\n{keys}\n"))?;
        let grade = format!("cd {name}; PATH=/usr/bin:/bin \"$0\" grade work class");
        let round = |round: usize| {
            // The first grading prepares the framework, and the second shows what a grading with no new work costs.
            bench.write(format!("{name}/class/first/{file}"), text)?;
            let idle = cpu(bench, &grade).and_then(|_| cpu(bench, &grade))?;
            for student in 0..STUDENTS {
                bench
                    .write(format!("{name}/class/{student}/{file}"), format!("{text}{comment} {round} {student}\n"))?;
            }
            let ours = (cpu(bench, &grade)? - idle) / STUDENTS as f64;
            let own = cpu(bench, &format!("cd {name}; for _ in $(seq {STUDENTS}); do {command} || exit; done"))?;
            Ok((ours, own / STUDENTS as f64))
        };
        let rounds: Vec<(f64, f64)> = (0..bench.rounds).map(round).collect::<Result<_>>()?;
        let ratio = median(rounds.iter().map(|(ours, own)| ours / own).collect());
        let ours = median(rounds.iter().map(|(ours, _)| *ours).collect());
        row(&format!("{name}, {TESTS} tests"), format!("{ours:.2} s of CPU, {ratio:.2} times its own command"));
    }
    Ok(())
}

/// The CPU seconds of a line for `bash` and all that it starts. `$0` is the grader.
pub fn cpu(bench: &Bench, line: &str) -> Result<f64> {
    let timed = format!("TIMEFORMAT='%U %S'; time {{ ({line}) >/dev/null 2>&1; }}");
    let output = bench.program("bash").args(["-c", &timed]).arg(&bench.grader).env("LC_ALL", "C.UTF-8").output()?;
    let times = String::from_utf8_lossy(&output.stderr)
        .split_whitespace()
        .map(|time| time.parse::<f64>().ok())
        .sum::<Option<f64>>();
    times.filter(|_| output.status.success()).with_context(|| format!("this failed: {line}"))
}
