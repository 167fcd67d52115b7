//! All of a case reaches the cache, shards and kits, and nothing of a hidden one reaches a student.

use bstr::ByteSlice;
use serde_json::Value;

use crate::case_keys::{OBEYS, course};
use crate::slow::kits::contents;
use crate::support::{Place, Ran, student, verdicts};

const GRADE: [&str; 3] = ["grade", "double", "class"];
const KEYS: &str = "languages = ['sh']\nprogram = 'tool'\nenv = { A = 'a' }\ntolerance = 0.01";
/// A case of each kind, all of them visible. Those whose names end in `fails` do.
const EVERY_KIND: [(&str, &str); 16] = [
    ("sample/own/case.toml", "args = ['cat {data} d/f >out; echo $A$B >&2; exit 3']\nenv = { B = 'b' }\nexit = 3"),
    ("sample/own/data.txt", "1"),
    ("sample/own/files/d/f", "\0"),
    ("sample/own/expected.txt", ""),
    ("sample/own/expected-stderr.txt", "ab\n"),
    ("sample/own/expected-files/out", "1\0"),
    ("sample/pattern/case.toml", "command = './tool echo b | tr b c'\ncompare = 'regex'\nignore_case = true"),
    ("sample/pattern/expected.txt", "\u{feff}^C$\r\n"),
    (
        "sample/cases.toml",
        "[[case]]\nname = 'near'\nargs = ['cat input.txt']\nexpected = '1.0,'\nweight = 2\n\
         files = { 'input.txt' = '1.001,', 'expected.txt' = '' }\n\
         [[case]]\nname = 'newline-fails'\nargs = ['printf x']\ncompare = 'contains'\nexpected = \"x\\n\"\n\
         [[case]]\nname = 'stderr'\nargs = ['echo usage >&2']\ncompare = 'regex'\nexpected_stderr = 'us'\n\
         [[case]]\nname = 'code-fails'\nargs = []\ncompare = 'ignore'\nexit = 'nonzero'\n",
    ),
    ("sample/1.run", "./tool cp tests/1.in tests-out/1.other"),
    ("sample/1.in", "x"),
    ("sample/1.out", ""),
    ("sample/1.other", "x"),
    ("sample/1.rc", "0"),
    ("sample/pair-fails.in", ""),
    ("sample/pair-fails.ans", "x"),
];

fn outcomes(results: &Value) -> Vec<String> {
    let (cases, obeys) = (results["cases"].as_array().unwrap(), student(results, "obeys"));
    let line = |(case, verdict): (&Value, &str)| {
        assert_eq!(
            verdict != "passed",
            case["name"].as_str().unwrap().ends_with("fails"),
            "{} in {obeys}",
            case["name"]
        );
        format!("{} {} {verdict}", case["name"], case["weight"])
    };
    cases.iter().zip(verdicts(obeys)).map(line).collect()
}

fn unzip(place: &Place, zip: &str, to: &str) {
    zip::ZipArchive::new(std::fs::File::open(place.path(zip)).unwrap()).unwrap().extract(place.path(to)).unwrap();
}

#[test]
fn a_kit_and_a_gradescope_zip_give_the_courses_verdicts() {
    let place = course(KEYS, &EVERY_KIND);
    let in_course = outcomes(&place.grade(&[]));
    assert_eq!(in_course.len(), 8);
    place.grader(&["export", "double", "--for", "students", "--out", "kit"]).exits(0);
    place.grader(&["export", "double", "--for", "gradescope", "--out", "autograder.zip"]).exits(0);
    unzip(&place, "autograder.zip", "autograder");
    for kit in ["kit", "autograder"] {
        let results = place.grade(&["--config", &format!("{kit}/grader.toml"), "--no-cache"]);
        assert_eq!(outcomes(&results), in_course, "{kit}");
    }
}

#[test]
fn a_kit_keeps_the_flags_of_a_kattis_package() {
    let files = [
        ("problem.yaml", "validator_flags: float_absolute_tolerance 1"),
        ("data/sample/1.in", "YES 11"),
        ("data/sample/1.ans", "yes 10"),
        ("data/sample/2-fails.in", "12"),
        ("data/sample/2-fails.ans", "10"),
    ];
    let place = course("args = ['cat']", &files);
    place.grader(&["export", "double", "--for", "students", "--out", "kit"]).exits(0);
    assert_eq!(outcomes(&place.grade(&[])), outcomes(&place.grade(&["--config", "kit/grader.toml"])));
}

#[test]
fn a_change_to_any_part_of_a_case_runs_it_again_and_parts_the_shards() {
    let place = course(KEYS, &EVERY_KIND[..6]);
    let keys = EVERY_KIND[0].1;
    place.grader(&GRADE).exits(0).tells(" 1 run");
    place.grader(&GRADE).exits(0).tells(" 0 runs");
    place.grader(&[&GRADE[..], &["--shard", "1/2", "--out", "one"]].concat()).exits(0);
    for (path, text) in [
        ("case.toml", &*keys.replace("cat", "cat -")),
        ("case.toml", &keys.replace("'b'", "'c'")),
        ("case.toml", &keys.replace("exit = 3", "exit = 4")),
        ("case.toml", &format!("{keys}\nignore_case = true")),
        ("data.txt", "2"),
        ("files/d/f", "2"),
        ("expected-stderr.txt", "2"),
        ("expected-files/out", "2"),
    ] {
        let path = format!("cases/double/sample/own/{path}");
        let before = place.read(&path);
        place.write(&path, text);
        place.grader(&GRADE).exits(0).tells(" 1 run");
        place.grader(&[&GRADE[..], &["--shard", "2/2", "--out", "two"]].concat()).exits(0);
        let merged = place.grader(&["merge", "one", "two", "--out", "merged"]);
        merged.exits(2).tells("cases");
        place.write(&path, before);
    }
    place.grader(&[&GRADE[..], &["--shard", "2/2", "--out", "two"]].concat()).exits(0);
    place.grader(&["merge", "one", "two", "--out", "merged"]).exits(0);
    assert_eq!(student(&place.json("merged/results.json"), "obeys")["score"], 100);
}

#[test]
fn nothing_of_a_hidden_case_reaches_a_student() {
    let list = "[[case]]\nname = 'shown'\nhidden = false\nargs = ['echo visible']\nexpected = 'x'\n\
         [[case]]\nname = 'a'\nargs = ['echo secret-argument $A']\nenv.A = 'secret-variable'\nexpected = 'secret-answer'\n\
         [[case]]\nname = 'b'\ncommand = './program cat secret-name >&2'\nfiles.secret-name = 'secret-data'\n\
         expected = ''\nexpected_stderr = 'secret-error'\n\
         [[case]]\nname = 'c'\nargs = ['touch secret-other']\ncompare = 'ignore'\nexpected_files.secret-file = ''\n\
         [[case]]\nname = 'd'\nargs = []\ncompare = 'regex'\nexpected = 'secret-pattern'\n\
         [[case]]\nname = 'e'\nargs = ['cat secret-missing']\nexpected = ''\n";
    let place = course("languages = ['sh']", &[("cases.toml", list)]);
    place.grade(&[]);
    assert!(place.read("results/double/results.json").contains("secret-argument"));
    place.grader(&["export", "double", "--for", "students", "--out", "kit"]).exits(0);
    let gradescope = place.grader(&["report", "results/double", "--format", "gradescope"]).exits(0).bytes;
    for shown in [contents(&place.path("results/double/feedback")), contents(&place.path("kit")), gradescope] {
        assert!(shown.contains_str("echo visible") && !shown.contains_str("secret"), "{}", shown.as_bstr());
    }

    place.write("kit/main.sh", OBEYS);
    Ran::of(place.command(&["check", "double", "."]).current_dir(place.path("kit"))).exits(1).prints("0 of 1 case");
    place.write("answer.txt", "secret-error");
    place.configure("provided = ['answer.txt']");
    place.grader(&["export", "double", "--for", "students", "--out", "kit"]).exits(2).tells("the hidden case b");
}
