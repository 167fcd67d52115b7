//! The files that a program finds in its run's folder.

use crate::support::{Place, student, tally};

/// Doubles its input with the factor in a file.
const READS_FACTOR: &str = "read n; read k < factor.txt; echo $((n * k))\n";

#[test]
fn a_provided_file_reaches_the_reference_and_every_student() {
    let place = Place::new();
    place.configure("reference = { source = 'reference.sh' }\nprovided = ['factor.txt']");
    place.write("cases/double/one/input.txt", "3\n");
    place.write("factor.txt", "2\n");
    place.write("reference.sh", "read n; [ -f factor.txt ] && read k < factor.txt && echo $((n * k)); true\n");
    place.write("class/right.sh", READS_FACTOR);
    place.write("class/prints-nothing.sh", "true\n");
    place.write("class/old-copy/main.sh", READS_FACTOR);
    place.write("class/old-copy/factor.txt", "5\n");
    let results = place.grade(&[]);
    assert_eq!(["right", "prints-nothing", "old-copy"].map(|id| student(&results, id)["score"].clone()), [100, 0, 100]);

    place.configure("reference = { source = 'reference.sh' }");
    place.grader(&["grade", "double", "class"]).exits(0).tells("the reference's output is empty for every case");
}

#[test]
fn a_handed_in_file_helps_a_program_and_never_harms_it() {
    let place = Place::with_doubling("");
    place.write("class/needs-it/main.sh", READS_FACTOR);
    place.write("class/needs-it/Data/Factor.txt", "2\n");
    place.write("class/old-input/main.sh", "[ -f in.txt ] && exec < in.txt; read n; echo $((n * 2))\n");
    place.write("class/old-input/in.txt", "50\n");
    let results = place.grade(&[]);
    assert_eq!(["needs-it", "old-input"].map(|id| tally(student(&results, id))), ["3 passed"; 2]);

    place.write("class/needs-it/Data/Factor.txt", "3\n");
    assert_eq!(student(&place.grade(&[]), "needs-it")["score"], 0);
}

#[test]
fn an_old_output_never_passes() {
    let place = Place::new();
    place.configure("compare = 'trim'");
    place.write("cases/double/judged/case.toml", "args = []\ncompare = 'ignore'");
    place.write("cases/double/judged/expected-files/out.txt", "4\n");
    place.write("cases/double/named/case.toml", "command = './program; cat out.txt'");
    place.write("cases/double/named/expected.txt", "4\n");
    place.write("class/stale/main.sh", "true out.txt\n");
    place.write("class/stale/out.txt", "4\n");
    place.write("class/right.sh", "echo 4 > out.txt\n");
    let results = place.grade(&[]);
    assert_eq!(["stale", "right"].map(|id| student(&results, id)["score"].clone()), [0, 100]);
}

#[test]
fn a_file_in_the_folder_above_is_found_there() {
    let place = Place::with_doubling("");
    place.write(
        "class/climbs/src/main.sh",
        "read n; read k < '../data/k.txt'; echo $((n * k)); : '../tmp' '../work/k.txt'",
    );
    place.write("class/climbs/data/k.txt", "2\n");
    place.write("class/climbs/tmp", "");
    assert_eq!(tally(student(&place.grade(&[]), "climbs")), "3 passed");
}
