//! Findings, feedback, the formats of `report`, and what a regrade says.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;

use serde_json::{Value, json};

use crate::support::{Place, RIGHT, Ran, WRONG_ON_TWO, has_tool};

const SECRET: &str = "7310594";
/// Gives its input away by every channel that a failure has.
const TELLS_ALL: &str = "read n; echo \"saw $n\"; echo \"saw $n\" >&2\n";

fn class(keys: &str, programs: &[(&str, &str)]) -> Place {
    let place = Place::with_doubling(keys);
    programs.iter().for_each(|(id, program)| place.write(&format!("class/{id}.sh"), program));
    place
}

fn grade(place: &Place) -> Ran {
    place.grader(&["grade", "double", "class"]).exits(0)
}

fn report(place: &Place, format: &str) -> Ran {
    place.grader(&["report", "results/double", "--format", format]).exits(0)
}

fn feedback(place: &Place, id: &str) -> String {
    place.read(&format!("results/double/feedback/{id}.txt"))
}

fn feedback_files(place: &Place) -> BTreeSet<String> {
    let entries = std::fs::read_dir(place.path("results/double/feedback")).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

fn edit_results(place: &Place, edit: impl FnOnce(&mut Value)) {
    let mut results = place.json("results/double/results.json");
    edit(&mut results);
    place.write("results/double/results.json", results.to_string());
}

#[test]
fn findings_group_mistakes_and_price_strictness() {
    let spaced = "read n; echo \"$((n * 2)) \"\n";
    let indented = "read n; echo \" $((n * 2))\"\n";
    let wrong = WRONG_ON_TWO;
    let place = class("", &[("a", spaced), ("b", spaced), ("c", wrong), ("d", wrong), ("e", wrong), ("f", indented)]);
    ["g", "h", "i", "j"].iter().for_each(|id| place.write(&format!("class/{id}.sh"), RIGHT));
    place.write("class/k/work.py", "def (:\n");
    std::fs::create_dir(place.path("class/l")).unwrap();
    place.configure("languages = ['sh']");
    let printed = grade(&place).stdout;
    assert_eq!(
        printed.split_once("Findings\n").unwrap().1,
        "  3 students fail the same case in the same way: c, d and e
    On more/two: wrong output, first at line 1, column 1.
  2 students fail the same 3 cases in the same way: a and b
    On more/three: wrong output, first at line 1, column 2. Only spaces at the ends of lines differ.
  With --compare trim, 2 students would gain 100 points: a (+100) and b (+100)
  With --compare tokens, 3 students would gain 100 points: a (+100), b (+100) and f (+100)
  1 submission did not build: k
  1 student handed in no program: l
"
    );
    assert_eq!(report(&place, "text").stdout, printed);
}

#[test]
fn wrong_answers_are_suspect_when_the_strong_students_agree() {
    let place = class("", &[("a", RIGHT), ("b", RIGHT), ("c", RIGHT)]);
    (0..4).for_each(|index| place.write(&format!("class/weak{index}.sh"), format!("echo 9{index}\n")));
    assert!(!grade(&place).stdout.contains("suspect"));
    place.case("more/two", "2\n", "5\n");
    place.case("more/three", "3\n", "7\n");
    grade(&place)
        .prints("more/two is suspect, since 3 of 3 otherwise perfect students agree on another output: a, b and c")
        .prints("more/three is suspect");
    (0..2).for_each(|index| place.write(&format!("class/weak{index}.sh"), RIGHT));
    grade(&place).prints("more/two is suspect, since 5 of 7 graded students");
}

#[test]
fn feedback_explains_visible_cases_and_adjustments() {
    let place =
        class("adjustments = 'changes.csv'", &[("s01", "read n; [ $n = 3 ] && echo 6 || echo '2 '\n"), ("s02", RIGHT)]);
    place.write("changes.csv", "student,score,reason\ns01,50,Appeal\n");
    grade(&place);
    assert_eq!(
        feedback(&place, "s01"),
        "Feedback on double for s01

Score: 50 of 100
     33.33  from the cases
    +16.67  score set by staff: Appeal
     50.00  final score

Group      Passed            Points
more       1 of 2    33.33 of 66.67
sample     0 of 1     0.00 of 33.33

In the outputs below, · is a space, → a tab and ↵ the end of a line.

FAIL  sample/one  wrong output, first at line 1, column 2
      input     1
      expected  1 │ 2↵
      got       1 │ 2·↵
      Only spaces at the ends of lines differ.
      Run it again: grader check double . --case sample/one

1 hidden case did not pass. Only the verdict is given.
  more/two  wrong output
"
    );
}

#[test]
fn a_hidden_case_reaches_students_only_once_it_is_released() {
    let by_exit_code = "read n; [ $n -gt 9 ] && exit 93; echo $((n * 2))\n";
    let place = class("", &[("a", TELLS_ALL), ("b", by_exit_code)]);
    place.case("more/large", format!("{SECRET}\n"), "14621188\n");
    place.write("cases/double/more/large/case.toml", "description = 'Seven digits'");
    let for_students = || feedback(&place, "a") + &feedback(&place, "b") + &report(&place, "gradescope").stdout;
    let secrets = [SECRET, "14621188", "Seven digits", "code 93"];
    grade(&place);
    let told = for_students();
    assert!(told.contains("more/large  crashed") && told.contains("saw 1"), "{told}");
    assert!(secrets.iter().all(|secret| !told.contains(secret)), "{told}");
    let tests = &report(&place, "gradescope").json()["b"]["tests"];
    assert_eq!((&tests[0]["output"], &tests[0]["visibility"]), (&json!("crashed\n"), &json!("after_published")));

    place.configure("release_hidden = true");
    grade(&place);
    for told in [feedback(&place, "a") + &feedback(&place, "b"), report(&place, "gradescope").stdout] {
        assert!(secrets.iter().all(|secret| told.contains(secret)), "{told}");
    }
}

#[test]
fn an_ungraded_student_is_not_told_the_cause_nor_given_a_zero() {
    let place = class("checker = { source = 'check.sh' }", &[("a", RIGHT)]);
    place.write("check.sh", "echo private words >&2; exit 1\n");
    place.grader(&["grade", "double", "class"]).exits(3).tells("private words");
    assert_eq!(
        feedback(&place, "a"),
        "Feedback on double for a\n\nYour work could not be run, through no fault of yours. Ask the course staff.\n"
    );
    assert_eq!(place.grader(&["report", "results/double", "--format", "gradescope"]).exits(3).stdout, "");
    report(&place, "junit").prints(r#"errors="1""#);
}

#[test]
fn hostile_names_and_output_stay_text_in_every_format() {
    let program = r"printf '<!--<script>]]>\033[2J\000\377\n' | tee /dev/stderr";
    let place = class("", &[("=<img src=x>\u{1b}[2J\"&", program), ("Ann", RIGHT), ("ann", RIGHT)]);
    let mut outputs = vec![grade(&place).bytes];
    outputs.extend(["text", "json", "csv", "html", "junit", "gradescope"].map(|format| report(&place, format).bytes));
    let files = feedback_files(&place);
    assert_eq!(files.iter().map(|name| name.to_lowercase()).collect::<BTreeSet<_>>().len(), 3);
    outputs.extend(files.iter().map(|name| place.read(&format!("results/double/feedback/{name}")).into_bytes()));
    for output in outputs {
        let text = String::from_utf8(output).unwrap();
        assert!(!text.contains(['\u{1b}', '\0']), "{text}");
    }
    for (format, file) in [("html", "index.html"), ("csv", "grades.csv"), ("json", "results.json")] {
        assert_eq!(report(&place, format).stdout, place.read(&format!("results/double/{file}")));
    }
    let page = report(&place, "html").stdout;
    assert!(!page.contains("<img") && !page.contains("<!--") && page.contains(r"\u003cimg"));
    report(&place, "csv").prints("\n\"'=<img");
    if has_tool("python3") {
        place.write("junit.xml", report(&place, "junit").bytes);
        let read = "import xml.etree.ElementTree as E; s = E.parse('junit.xml').getroot()[0]; \
                    print(s.get('name'), s.get('failures'), s.find('testcase/failure').text)";
        Ran::of(place.program("python3").args(["-c", read]))
            .exits(0)
            .prints(r#"=<img src=x>\x1b[2J"& 3"#)
            .prints("<!--<script>]]>");
    }
}

#[test]
fn a_regrade_says_whose_score_moved_and_why() {
    let place = class("", &[("a", RIGHT), ("b", WRONG_ON_TWO)]);
    assert!(!grade(&place).stdout.contains("last grading"));
    grade(&place).prints("No score has moved");
    let moved = |lines: &str| assert_eq!(grade(&place).stdout.split_once("last grading\n").unwrap().1, lines);

    place.write("class/c.sh", "read n; echo \"$((n * 2)) \"\n");
    moved("  c       - →   0.00  new submission\n");
    place.configure("compare = 'trim'");
    moved("  c    0.00 → 100.00  changed setup: compare\n");
    std::fs::remove_file(place.path("class/c.sh")).unwrap();
    place.case("more/four", "4\n", "8\n");
    moved("  b   66.67 →  75.00  new case more/four\n  c  100.00 →      -  no longer among the submissions\n");
    place.write("cases/double/more/four/case.toml", "weight = 2");
    moved("  b   75.00 →  80.00  changed weight of more/four\n");
    std::fs::remove_dir_all(place.path("cases/double/more/four")).unwrap();
    moved("  b   80.00 →  66.67  removed case more/four\n");
    place.case("more/two", "5\n", "10\n");
    moved("  b   66.67 → 100.00  changed case more/two\n");
    place.write("class/b.sh", "echo 2\n");
    moved("  b  100.00 →  33.33  changed submission\n");
    place.write("changes.csv", "student,score,reason\nb,40,Appeal\n");
    place.configure("adjustments = 'changes.csv'");
    moved("  b   33.33 →  40.00  adjustment +6.67 (score set by staff: Appeal)\n");
    edit_results(&place, |results| {
        results["students"][0]["score"] = json!(66.67);
        results["students"][0]["cases"][0]["verdict"] = json!("time_limit");
    });
    moved("  a   66.67 → 100.00  verdict changed by itself on more/three (time limit → passed)\n");
    place.configure("points = 10");
    moved(
        "  a  100.00 →  10.00  points changed from 100 to 10
  b   40.00 →   3.33  points changed from 100 to 10; adjustment removed (score set by staff: Appeal)\n",
    );
}

#[test]
fn a_regrade_touches_only_feedback_that_changed_and_is_ours() {
    let place = class("", &[("a", RIGHT), ("b", RIGHT), ("c", RIGHT)]);
    grade(&place);
    let inode = || std::fs::metadata(place.path("results/double/feedback/a.txt")).unwrap().ino();
    let before = inode();
    place.write("results/double/feedback/b-edited.txt", feedback(&place, "b"));
    place.write("results/double/feedback/c.txt", "Written by hand");
    ["b", "c"].iter().for_each(|id| std::fs::remove_file(place.path(&format!("class/{id}.sh"))).unwrap());
    grade(&place);
    assert_eq!(inode(), before);
    assert_eq!(Vec::from_iter(feedback_files(&place)), ["a.txt", "b-edited.txt", "c.txt"]);
}

#[test]
fn old_results_are_replaced_unless_a_newer_grader_wrote_them() {
    let place = class("", &[("a", RIGHT)]);
    for junk in ["", "{\"schema\":1,\"assignment\":", "[1, 2]"] {
        place.write("results/double/results.json", junk);
        place.grader(&["report", "results/double"]).exits(2).tells("is not a whole results file");
        assert!(!grade(&place).stdout.contains("last grading"));
    }
    edit_results(&place, |results| results["assignment"] = json!("another"));
    assert!(!grade(&place).stdout.contains("last grading"));
    edit_results(&place, |results| results["schema"] = json!(2));
    place.grader(&["grade", "double", "class"]).exits(2).tells("has schema 2").tells("--out");
    place.grader(&["report", "results/double"]).exits(2).tells("Upgrade grader");
    assert_eq!(place.json("results/double/results.json")["schema"], 2);
}

#[test]
fn a_counterexample_is_shown_to_its_student_and_to_staff() {
    let keys = "reference = { source = 'solve.sh' }\ngenerator = { source = 'make.sh' }";
    let place = class(keys, &[("a", "read n; echo $((n * 2 % 10))\n"), ("b", "echo 2\n"), ("c", RIGHT)]);
    place.write("solve.sh", RIGHT);
    place.write("make.sh", "echo 7\n");
    place
        .grader(&["grade", "double", "class", "--hunt", "3"])
        .exits(0)
        .prints("1 submission with full marks failed on a generated input: a\n")
        .prints("grader hunt double PATH --save DIR");
    let told = feedback(&place, "a");
    assert!(told.contains("input     7\n      expected  1 │ 14↵\n      got       1 │ 4↵\n"), "{told}");
    assert!(!feedback(&place, "c").contains("generated"));
}
