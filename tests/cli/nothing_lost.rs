//! Nothing of the user's is lost or leaked.

use std::fs;

use crate::support::{Place, RIGHT, WRONG_ON_TWO, student, students};

const GRADE: [&str; 5] = ["grade", "double", "class", "--out", "out"];

fn class_of_two(keys: &str) -> Place {
    let place = Place::with_doubling(keys);
    place.write("class/a.sh", RIGHT);
    place.write("class/b.sh", WRONG_ON_TWO);
    place
}

#[test]
fn a_users_own_or_edited_files_are_copied_before_they_are_replaced() {
    let place = class_of_two("");
    for name in ["grades.csv", "index.html", "notes.txt", "feedback/mine.txt"] {
        place.write(&format!("out/{name}"), "mine");
    }
    place.grader(&GRADE).exits(0).tells("(grades.csv and index.html) is kept in out/replaced-1");
    for name in ["replaced-1/grades.csv", "replaced-1/index.html", "notes.txt", "feedback/mine.txt"] {
        assert_eq!(place.read(&format!("out/{name}")), "mine");
    }
    place.write("class/b.sh", RIGHT);
    assert!(!place.grader(&GRADE).exits(0).stderr.contains("replaced"));
    place.write("out/feedback/a.txt", "edited");
    place.grader(&GRADE).exits(0).tells("(feedback/a.txt) is kept in out/replaced-2");
    assert_eq!(place.read("out/replaced-2/feedback/a.txt"), "edited");

    place.write("screen/index.html", "mine");
    place.grader(&["similarity", "double", "class", "--out", "screen"]).exits(0).tells("screen/replaced-1");
    assert_eq!(place.read("screen/replaced-1/index.html"), "mine");
}

#[test]
fn results_that_would_be_dropped_are_copied_first() {
    let place = class_of_two("[assignments.other]\ncases = 'cases/double'");
    place.grader(&GRADE).exits(0);
    place.write("one/b.sh", RIGHT);
    place.grader(&["grade", "double", "one", "--out", "out"]).exits(0).tells("out/replaced-1");
    assert_eq!(students(&place.json("out/replaced-1/results.json")).len(), 2);
    assert!(place.path("out/replaced-1/feedback/a.txt").exists() && !place.path("out/feedback/a.txt").exists());
    place.grader(&["grade", "other", "one", "--out", "out"]).exits(0).tells("out/replaced-2");
    assert_eq!(place.json("out/replaced-2/results.json")["assignment"], "double");
}

#[test]
fn the_graders_files_change_together_or_not_at_all() {
    let place = class_of_two("");
    place.grader(&GRADE).exits(0);
    let read_all = || ["results.json", "grades.csv", "index.html"].map(|name| place.read(&format!("out/{name}")));
    let before = read_all();
    place.write("class/b.sh", RIGHT);
    fs::remove_dir_all(place.path("out/feedback")).unwrap();
    place.write("out/feedback", "a file in the folder's place");
    place.grader(&GRADE).exits(3).tells("nothing was changed");
    assert!(read_all() == before);
}

#[test]
fn one_student_is_regraded_and_the_others_are_kept() {
    let place = class_of_two("");
    place.grade(&[]);
    place.write("class/a.sh", "exit 1");
    place.write("class/b.sh", RIGHT);
    let results = place.grade(&["--student", "b"]);
    assert_eq!(["a", "b"].map(|id| &student(&results, id)["score"]), [100, 100]);
    assert!(place.read("results/double/feedback/a.txt").contains("Score: 100"));
    place.grader(&["check", "double", "class", "--student", "a"]).exits(1).prints("--student a");
    place.grader(&["check", "double", "class", "--student", "bb"]).exits(2).tells("The nearest id is b");
    place.case("more/four", "4\n", "8\n");
    place.grader(&["grade", "double", "class", "--student", "b"]).exits(2).tells("Grade the whole class");
    assert_eq!(place.json("results/double/results.json"), results);
}

#[test]
fn a_kit_that_would_hand_out_the_reference_or_a_hidden_answer_is_refused() {
    let place = Place::with_doubling("");
    place.write("solution/main.sh", RIGHT);
    place.write("solution/table.txt", "shared data");
    place.write("copy.txt", "4\n");
    let export = |reference: &str, provided: &str| {
        place.configure(&format!("reference = {{ source = '{reference}' }}\nprovided = ['{provided}']"));
        place.grader(&["export", "double", "--for", "students", "--out", "kit"])
    };
    export("solution/main.sh", "solution/main.sh").exits(2).tells("is the reference");
    export("solution", "solution/main.sh").exits(2).tells("is the reference");
    export("solution", "cases/double/more/two/expected.txt").exits(2).tells("the hidden case more/two");
    export("solution", "copy.txt").exits(2).tells("the hidden case more/two");
    export("solution", "cases/double/more/three/input.txt").exits(2).tells("input of the hidden case");
    assert!(!place.path("kit").exists());
    export("solution", "solution/table.txt").exits(0);
}

#[test]
fn no_key_brings_any_assignments_secret_into_a_kit() {
    let place = Place::with_doubling("");
    let exam = "[assignments.exam]\nreference = { source = 'exam/solution' }\n\
        tests = { framework = 'pytest', hidden = ['exam/test_exam.py'], hidden_support = ['exam/data'] }";
    for (path, text, told) in [
        ("exam/test_exam.py", "def test_it(): pass", "test_exam.py, which is hidden"),
        ("exam/data/answers.json", "[7001]", "answers.json, which is hidden"),
        ("exam/solution/exam.py", "answer = 7001", "exam.py, which is the reference"),
    ] {
        place.write(path, text);
        place.write("copy.txt", text);
        place.write("tools/main.sh", "exit 42");
        place.write("tools/library.sh", text);
        for keys in ["enforced = ['copy.txt']", "checker = { source = 'tools' }", ""] {
            place.configure(&format!("{keys}\n{exam}"));
            place.write("cases/double/sample/one/files/data", if keys.is_empty() { text } else { "" });
            place.grader(&["export", "double", "--for", "students", "--out", "kit"]).exits(2).tells(told);
        }
    }
    // A starter file is no secret for lying in a reference's folder too.
    place.write("cases/double/sample/one/files/data", "");
    place.write("exam/solution/driver.py", "import exam");
    place.write("driver.py", "import exam");
    place.configure(&format!("provided = ['exam/solution/driver.py']\n{exam}"));
    place.grader(&["export", "double", "--for", "students", "--out", "kit"]).exits(2).tells("or part of it");
    place.configure(&format!("provided = ['driver.py']\n{exam}"));
    place.grader(&["export", "double", "--for", "students", "--out", "kit"]).exits(0);
}

#[test]
fn a_checkers_message_to_staff_reaches_no_student() {
    let place = Place::with_doubling("checker = { source = 'check.sh' }\nrelease_hidden = true");
    place.write("check.sh", "echo for-staff >$3/judgemessage.txt; echo for-students >$3/teammessage.txt; exit 43");
    place.write("class/a.sh", RIGHT);
    assert!(place.grade(&[]).to_string().contains("for-staff"));
    place.grader(&["export", "double", "--for", "students", "--out", "kit"]).exits(0);
    for told in [
        place.read("results/double/feedback/a.txt"),
        place.grader(&["report", "results/double", "--format", "gradescope"]).exits(0).stdout,
        place.grader(&["check", "double", "class/a.sh", "--config", "kit"]).exits(1).stdout,
    ] {
        assert!(told.contains("for-students") && !told.contains("for-staff"), "{told}");
    }
}
