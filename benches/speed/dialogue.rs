//! The cost of a dialogue of three steps, beside a plain run of the same program on the same input.

use anyhow::Result;

use crate::bench::{Bench, median, row, time};

const PROGRAMS: [(&str, &str, usize); 2] = [
    (
        "asks.c",
        "#include <stdio.h>\nint main(void) { int n = -1; while (n < 0) { printf(\"N: \"); scanf(\"%d\", &n); } printf(\"%d\\n\", 2 * n); }\n",
        2000,
    ),
    ("asks.py", "n = -1\nwhile n < 0:\n    n = int(input('N: '))\nprint(2 * n)\n", 40),
];
const ROUNDS: usize = 5;

pub fn measure(bench: &Bench) -> Result<()> {
    bench.write("grader.toml", "[assignments.plain]\n[assignments.dialogue]\n[assignments.one]\n")?;
    bench.write("cases/one/cases.toml", "[[case]]\nname = 'one'\ninput = '0'\ncompare = 'ignore'\n")?;
    for (file, source, count) in PROGRAMS {
        let cases = |keys: &str| {
            (0..count)
                .map(|n| format!("[[case]]\nname = '{n}'\n{keys}\n").replace('@', &n.to_string()))
                .collect::<String>()
        };
        bench.write(file, source)?;
        bench.write("cases/plain/cases.toml", cases("input = \"-1\\n@\\n\"\ncompare = 'regex'\nexpected = '\\d+$'"))?;
        bench.write(
            "cases/dialogue/cases.toml",
            cases("dialogue = [{ send = '-1' }, { send = '@' }, { expect = '\\d+$' }]"),
        )?;
        for level in [1, 2] {
            let check =
                |name: &str| time(&mut bench.grader(&format!("check {name} {file} --jobs 1 --sandbox {level}")), 0);
            // The first case leaves the build in the cache, so that only the runs are timed.
            let cost = |name: &str| bench.forget().and_then(|()| check("one")).and_then(|_| check(name));
            let rounds =
                (0..ROUNDS).map(|_| Ok((cost("dialogue")?, cost("plain")?))).collect::<Result<Vec<(f64, f64)>>>()?;
            let ratio = median(rounds.iter().map(|(dialogue, plain)| dialogue / plain).collect());
            let plain_ms = median(rounds.iter().map(|(_, plain)| plain * 1000.0 / count as f64).collect());
            row(&format!("{file}, level {level}"), format!("{ratio:.2} times a plain run of {plain_ms:.2} ms"));
        }
    }
    Ok(())
}
