//! `grader term` for ten assignments of 2,000 students, with a roster, late days and a gradebook.

use anyhow::{Result, ensure};

use crate::bench::{Bench, median, row, time};

const ASSIGNMENTS: usize = 10;
const STUDENTS: usize = 2000;
const CASES: usize = 20;
/// Students share them, which keeps the grading short. Program N fails N cases.
const PROGRAMS: usize = 6;

fn configure(bench: &Bench, budget: usize) -> Result<()> {
    let mut text = format!(
        "[languages.sh]\nextensions = ['sh']\nrun = ['/bin/sh', '{{dir}}/{{main}}']\n\
         [term]\nroster = 'export.csv'\nlate_days = {{ budget = {budget}, per_assignment = 2 }}\n\
         [defaults]\ncases = 'cases'\nsubmissions = 'class'\nlate = {{ zone = 'UTC', per_day = '10%' }}\n"
    );
    for number in 1..=ASSIGNMENTS {
        text += &format!(
            "[assignments.hw{number}]\narrivals = 'times-{number}.csv'\nlate = {{ due = '2026-{number:02}-10' }}\n"
        );
    }
    bench.write("grader.toml", text)
}

fn write_course(bench: &Bench) -> Result<()> {
    for number in 0..CASES {
        bench.write(format!("cases/{number}.in"), format!("{number}\n"))?;
        bench.write(format!("cases/{number}.out"), format!("{}\n", 2 * number))?;
    }
    let columns: String = (1..=ASSIGNMENTS).map(|number| format!(",hw{number} ({number})")).collect();
    let mut export = format!("Student,ID,SIS Login ID,Section{columns}\n");
    for student in 0..STUDENTS {
        bench.write(
            format!("class/s{student}.sh"),
            format!("read n; echo $((n * 2 + (n < {})))\n", student % PROGRAMS),
        )?;
        export += &format!("\"Student, {student}\",{},s{student},A{}\n", 50_000 + student, ",".repeat(ASSIGNMENTS));
    }
    for number in 1..=ASSIGNMENTS {
        // Three in ten are late, by one to three days.
        let time = |student| format!("s{student},2026-{number:02}-{:02} 12:00\n", 4 + (student + 3 * number) % 10);
        bench.write(
            format!("times-{number}.csv"),
            String::from("student,time\n") + &String::from_iter((0..STUDENTS).map(time)),
        )?;
    }
    bench.write("export.csv", export)
}

pub fn measure(bench: &Bench) -> Result<()> {
    write_course(bench)?;
    configure(bench, 5)?;
    for number in 1..=ASSIGNMENTS {
        time(&mut bench.grader(&format!("grade hw{number}")), 0)?;
    }
    let (mut current, mut outdated, mut copies) = (Vec::new(), Vec::new(), Vec::new());
    for round in 0..bench.rounds {
        let term = || time(&mut bench.grader("term --gradebook export.csv"), 0);
        current.push(term()?);
        // Another budget changes the days left in every student's feedback on every assignment.
        configure(bench, 6 + round)?;
        outdated.push(term()?);
        copies.push(time(&mut bench.shell(&format!("cp -r results copy-{round}")), 0)?);
    }
    let lines = std::fs::read_to_string(bench.path("results/term/term.csv"))?.lines().count();
    ensure!(lines == STUDENTS + 1, "term.csv has {lines} lines");
    let copy = median(copies);
    for (work, seconds) in [("up to date", median(current)), ("all feedback to rewrite", median(outdated))] {
        row(
            &format!("10 assignments of 2,000, {work}"),
            format!("{seconds:.1} s, {:.1} times `cp -r` of the results", seconds / copy),
        );
    }
    Ok(())
}
