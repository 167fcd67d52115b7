//! Races the grader, with a cold cache, against the plain `xargs -P` script on a class of C, C++ or Python programs.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::bench::{Bench, cores, median, row, time};

/// Builds the student `$1`, and prints how each run ended. The flags and the limit are the grader's own.
const SCRIPT: &str = r#"built=built/$1 program=built/$1
case $(echo "staged/$1"/*) in
  *.cpp*) g++ "staged/$1"/*.cpp $CPP_FLAGS -o "$built" ;;
  *.py*) program="python3 $(echo "staged/$1"/*.py)" ;;
  *) gcc "staged/$1"/*.c $C_FLAGS -o "$built" -lm ;;
esac || exit 0
for input in flat/*.in; do
  timeout "$LIMIT" $program <"$input" >"$built.out" && diff -q $DIFF_FLAGS "$built.out" "${input%in}out" >/dev/null
  echo $?
done
"#;
/// The exit code of `timeout` when the time is up.
const TIMED_OUT: &str = "124";

pub struct Race {
    /// The folder of a grader.toml.
    pub course: PathBuf,
    pub assignment: String,
    /// A file or a folder for each student.
    pub class: PathBuf,
    /// The results.json of another grading of this class, whose verdicts ours must equal.
    pub same_as: Option<PathBuf>,
}

impl Race {
    /// The two take turns, so that a machine whose speed drifts is fair to both. Returns the grader's seconds.
    pub fn run(&self, bench: &Bench) -> Result<f64> {
        let round = |_| {
            bench.forget()?;
            let mut grade = bench.grader("grade --out results/race --config");
            let graded = time(grade.arg(self.course.join("grader.toml")).arg(&self.assignment).arg(&self.class), 0)?;
            Ok((graded, self.time_script(bench)?))
        };
        let rounds: Vec<(f64, f64)> = (0..bench.rounds).map(round).collect::<Result<_>>()?;
        let ratios: Vec<f64> = rounds.iter().map(|(graded, scripted)| scripted / graded).collect();
        let (graded, scripted): (Vec<f64>, Vec<f64>) = rounds.into_iter().unzip();
        let graded = median(graded);
        row("the grader, with a cold cache", format!("{graded:.1} s"));
        row("xargs -P with the compiler, timeout and diff", format!("{:.1} s", median(scripted)));
        row("the grader is faster by", format!("{:.2} times, of {ratios:.2?}", median(ratios.clone())));
        self.compare_verdicts(bench)?;
        Ok(graded)
    }

    fn time_script(&self, bench: &Bench) -> Result<f64> {
        let results = read_json(&bench.path(RESULTS))?;
        self.stage_cases(bench, &results)?;
        self.stage_class(bench)?;
        bench.write("each.sh", SCRIPT)?;
        let setup = &results["setup"];
        let flags = |language: &str| {
            items(&setup["toolchains"][language]["flags"]).filter_map(Value::as_str).collect::<Vec<_>>().join(" ")
        };
        let limit = setup["limits"]["cpu_ms"].as_f64().context("results.json has no CPU limit")? / 1000.0;
        let all = format!("mkdir -p built; ls staged | xargs -P {} -I @ sh each.sh @ >ended 2>/dev/null", cores());
        let mut script = bench.shell(&all);
        script.env("C_FLAGS", flags("c")).env("CPP_FLAGS", flags("cpp")).env("LIMIT", limit.to_string());
        time(script.env("DIFF_FLAGS", if setup["compare"] == "exact" { "" } else { "-bB" }), 0)
    }

    /// Gives the script the cases that the grader found, as `flat/N.in` and `flat/N.out`.
    fn stage_cases(&self, bench: &Bench, results: &Value) -> Result<()> {
        let course: toml::Table = fs::read_to_string(self.course.join("grader.toml"))?.parse()?;
        let configured = course.get("assignments").and_then(|all| all.get(&self.assignment)?.get("cases")?.as_str());
        let folder = self.course.join(configured.map_or(format!("cases/{}", self.assignment), String::from));
        for (number, name) in items(&results["cases"]).filter_map(|case| case["name"].as_str()).enumerate() {
            let layouts = [
                [format!("{name}/input.txt"), format!("{name}/expected.txt")],
                [format!("{name}.in"), format!("{name}.ans")],
                [format!("{name}.in"), format!("{name}.out")],
                [format!("{name}.txt"), format!("{}.txt", name.replace("input", "ans"))],
            ];
            let read = |file: String| fs::read(folder.join(file)).ok();
            let files = layouts.into_iter().find_map(|[input, expected]| Some((read(input)?, read(expected)?)));
            let (input, expected) =
                files.with_context(|| format!("the script needs {name} as an input file and an expected output"))?;
            bench.write(format!("flat/{number}.in"), input)?;
            bench.write(format!("flat/{number}.out"), expected)?;
        }
        Ok(())
    }

    /// Gives the script each student's files in `staged/STUDENT`.
    fn stage_class(&self, bench: &Bench) -> Result<()> {
        for student in fs::read_dir(&self.class).with_context(|| format!("cannot read {}", self.class.display()))? {
            let student = student?.path();
            let folder = Path::new("staged").join(student.file_stem().unwrap_or_default());
            for file in walkdir::WalkDir::new(&student).into_iter().flatten().filter(|file| file.path().is_file()) {
                bench.write(folder.join(file.file_name()), fs::read(file.path())?)?;
            }
        }
        Ok(())
    }

    fn compare_verdicts(&self, bench: &Bench) -> Result<()> {
        let (ours, ended) = (verdicts(&bench.path(RESULTS))?, fs::read_to_string(bench.path("ended"))?);
        for (title, verdict, code) in [("passed", "passed", "0"), ("timed out", "time_limit", TIMED_OUT)] {
            let graded = ours.values().filter(|own| *own == verdict).count();
            let scripted = ended.lines().filter(|line| *line == code).count();
            row(&format!("runs that {title}"), format!("{graded} for the grader, {scripted} for the script"));
        }
        let Some(other) = &self.same_as else { return Ok(()) };
        let theirs = verdicts(other)?;
        ensure!(ours.keys().eq(theirs.keys()), "{} has other students, builds or cases", other.display());
        let differing: Vec<_> = ours.iter().filter(|(run, verdict)| theirs[*run] != **verdict).collect();
        row("verdicts that differ from --same-as", format!("{} of {}", differing.len(), ours.len()));
        for (run, verdict) in differing {
            row(&format!("  {run}"), format!("{verdict}, against {}", theirs[run]));
        }
        Ok(())
    }
}

const RESULTS: &str = "results/race/results.json";

fn read_json(path: &Path) -> Result<Value> {
    Ok(serde_json::from_slice(&fs::read(path).with_context(|| format!("cannot read {}", path.display()))?)?)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The verdict of each run, by student and case.
fn verdicts(results: &Path) -> Result<BTreeMap<String, String>> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let mut verdicts = BTreeMap::new();
    for student in items(&read_json(results)?["students"]) {
        for run in items(&student["cases"]) {
            verdicts.insert(format!("{} {}", text(&student["id"]), text(&run["name"])), text(&run["verdict"]));
        }
    }
    Ok(verdicts)
}
