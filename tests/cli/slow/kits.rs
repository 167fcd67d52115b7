//! `grader export`, and its kits at work.

use std::fs;
use std::path::Path;

use bstr::ByteSlice;

use crate::support::{Place, RIGHT, Ran, has_tool, repository};

const SECRET: &str = "7310594";

fn export(place: &Place, audience: &str, out: &str) -> Ran {
    place.grader(&["export", "double", "--for", audience, "--out", out])
}

fn check_in_kit(place: &Place, assignment: &str) -> Ran {
    Ran::of(place.command(&["check", assignment, "."]).current_dir(place.path("kit")))
}

/// Every name and every byte under `folder`.
pub fn contents(folder: &Path) -> Vec<u8> {
    let read = |entry: walkdir::DirEntry| {
        [entry.file_name().as_encoded_bytes(), b"\n", &fs::read(entry.path()).unwrap_or_default()].concat()
    };
    walkdir::WalkDir::new(folder).into_iter().flat_map(|entry| read(entry.unwrap())).collect()
}

#[test]
fn a_students_kit_checks_work_and_holds_nothing_secret() {
    let place = Place::with_doubling(
        "reference = { source = 'private/solve.sh' }\ngenerator = { source = 'private/make.sh' }\n\
         validator = { source = 'private/valid.sh' }\nadjustments = 'private/changes.csv'\nrelease_hidden = true\n\
         checker = { source = 'check.sh', args = ['42'] }\nargs = ['{input}']\nlimits = { cpu = '2s' }\npoints = 20\n\
         enforced = ['factor.inc']\nlanguages = ['sh']\n[assignments.private]",
    );
    place.write("grader.toml", place.read("grader.toml").replace("run =", "support = ['inc']\nrun ="));
    place.write("private/solve.sh", "read n <$1; echo $((n * 2)) # private\n");
    place.write("private/make.sh", "echo 1 # private\n");
    place.write("private/valid.sh", "exit 0 # private\n");
    place.write(
        "check.sh",
        "read got; read wanted <$2; [ \"$got\" = \"is $wanted\" ] || [ $got = $wanted ] && exit $4; exit 43\n",
    );
    place.write("factor.inc", "factor=2\n");
    place.case("private/large", format!("{SECRET}\n"), "14621188\n");
    place.write("cases/double/more/two/case.toml", "hidden = false\nweight = 3");
    fs::remove_file(place.path("cases/double/more/two/expected.txt")).unwrap();

    export(&place, "students", "kit").exits(0).prints("2 visible cases").tells("source of the checker");
    let everything = contents(&place.path("kit"));
    for secret in [SECRET, "14621188", "private", "three", "release_hidden"] {
        assert!(!everything.contains_str(secret), "{secret} is in {}", everything.as_bstr());
    }
    assert_eq!(place.read("kit/cases/double/more/two/expected.txt"), "4\n");
    assert!(place.read("kit/grader.toml").contains("cpu = \"2s\""));
    place.write("kit/factor.inc", "factor=9\n");
    place.write("kit/main.sh", ". ${0%/*}/factor.inc; read n <$1; echo is $((n * factor))\n");
    check_in_kit(&place, "double").exits(0).prints("Score: 20 of 20, with 2 of 2 cases passed");
    place.write("kit/main.sh", "echo is 2\n");
    check_in_kit(&place, "double").exits(1).prints("Score: 5 of 20");
}

#[test]
fn a_kit_keeps_the_compare_mode_that_its_layout_implied() {
    let place = Place::new();
    place.configure("");
    for (name, text) in
        [("sample/1.in", "1\n"), ("sample/1.ans", "  2\r\n"), ("secret/2.in", "2\n"), ("secret/2.ans", "4\n")]
    {
        place.write(&format!("cases/double/data/{name}"), text);
    }
    export(&place, "students", "kit").exits(0);
    place.write("kit/main.sh", RIGHT);
    check_in_kit(&place, "double").exits(0).prints("1 of 1 case passed");
}

#[test]
fn a_built_in_assignment_makes_a_kit_with_its_header() {
    if !has_tool("g++") {
        return;
    }
    let place = Place::new();
    place.grader(&["export", "bomb-matrix", "--for", "students", "--out", "kit"]).exits(0);
    assert!(place.path("kit/hw3/ArgumentManager.h").exists());
    for entry in fs::read_dir(repository("examples/bomb-matrix/s02-no-header/hw3")).unwrap().flatten() {
        fs::copy(entry.path(), place.path("kit/hw3").join(entry.file_name())).unwrap();
    }
    let checked = check_in_kit(&place, "bomb-matrix").exits(0).prints("4 of 4 cases passed");
    assert!(!checked.stdout.contains("required"), "{}", checked.stdout);
}

#[test]
fn export_refuses_what_would_lose_or_leak_something() {
    let place = Place::with_doubling("");
    for out in ["kit", "kit", "kit.zip", "kit.zip"] {
        export(&place, "students", out).exits(0);
    }
    export(&place, "students", ".").exits(2).tells("is in the way");
    export(&place, "students", "cases/double/kit").exits(2).tells("among the assignment's cases");
    place.write("submissions.zip", "precious");
    export(&place, "students", "submissions.zip").exits(2).tells("is no earlier kit");
    assert_eq!(place.read("submissions.zip"), "precious");

    place.write("cases/double/sample/one/case.toml", "hidden = true");
    export(&place, "students", "other").exits(2).tells("every case of double is hidden");
    place.write("cases/double/more/two/case.toml", "hidden = false");
    export(&place, "students", "kit").exits(2).tells("is in the way");

    place.write("tools/main.sh", "exit 42\n");
    place.write("tools/solve.sh", RIGHT);
    place.configure("reference = { source = 'tools/solve.sh' }\nchecker = { source = 'tools' }");
    export(&place, "students", "other").exits(2).tells("students would get tools/solve.sh");
    place.configure("checker = { source = 'tools' }\n[assignments.next]\nreference = { source = 'tools/solve.sh' }");
    export(&place, "students", "other").exits(2).tells("students would get tools/solve.sh");
    assert!(!place.path("other").exists());
}

#[test]
fn a_folder_of_support_files_brings_no_other_assignments_hidden_test() {
    if !has_tool("python3") {
        return;
    }
    let place = Place::new();
    place.configure(
        "reference = { source = 'hw.py' }\ntests = { framework = 'pytest', visible = ['tests/test_hw.py'], support = ['tests'] }\n\
         [assignments.exam]\ntests = { framework = 'pytest', hidden = ['tests/test_exam.py'] }",
    );
    place.write("hw.py", "one = 1");
    place.write("tests/test_hw.py", "import hw\ndef test_one(): assert hw.one == 1");
    place.write("tests/test_exam.py", format!("def test_secret(): assert {SECRET}"));
    export(&place, "students", "kit").exits(2).tells("students would get tests/test_exam.py");
    assert!(!place.path("kit").exists());
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod gradescope {
    use std::os::unix::fs::PermissionsExt;

    use serde_json::json;

    use super::*;
    use crate::support::{SHELL, WRONG_ON_TWO};

    /// Exports, and lays the zip out as Gradescope does, open to all.
    fn unpack(place: &Place) {
        export(place, "gradescope", "autograder.zip").exits(0);
        let mut zip = zip::ZipArchive::new(fs::File::open(place.path("autograder.zip")).unwrap()).unwrap();
        zip.extract(place.path("autograder/source")).unwrap();
        fs::copy(place.path("autograder/source/run_autograder"), place.path("autograder/run_autograder")).unwrap();
        fs::set_permissions(place.root(), fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn hand_in(place: &Place, program: &str, options: &[&str]) -> Ran {
        place.write("autograder/submission/main.sh", program);
        Ran::of(place.program(place.path("autograder/run_autograder")).args(options))
    }

    #[test]
    fn the_zip_turns_a_submission_into_results() {
        let place = Place::with_doubling("languages = ['sh']\npoints = 30\nreference = { source = 'solve.sh' }");
        place.write("solve.sh", RIGHT);
        unpack(&place);
        // As root, take the level that Gradescope's containers leave.
        let options: &[&str] = if rustix::process::geteuid().is_root() { &["--sandbox", "users"] } else { &[] };
        hand_in(&place, WRONG_ON_TWO, options).exits(0);
        let results = place.json("autograder/results/results.json");
        assert_eq!((&results["score"], results["tests"].as_array().unwrap().len()), (&json!(20), 3));
        assert_eq!(
            results["tests"][1],
            json!({"name": "more/two", "name_format": "text", "score": 0, "max_score": 10, "status": "failed",
                   "output": "wrong output\n", "output_format": "text", "visibility": "after_published"})
        );
        let copies = format!("cat {}", place.path("autograder/source/cases/double/sample/one/expected.txt").display());
        hand_in(&place, &copies, options).exits(0);
        assert_eq!(place.json("autograder/results/results.json")["score"], 0);

        // A checker that fails leaves the student ungraded, and Gradescope without a score.
        place.write("autograder/source/check.sh", "exit 1\n");
        let settings = place.read("autograder/source/grader.toml");
        place.write(
            "autograder/source/grader.toml",
            settings.replace("compare = \"exact\"", "checker = { source = 'check.sh' }"),
        );
        hand_in(&place, RIGHT, options).exits(3);
        assert!(!place.path("autograder/results/results.json").exists());
    }

    #[test]
    fn a_machine_on_which_the_reference_fails_scores_nobody() {
        // The tool is there when the kit is made, and only the course's own line brings it back.
        let place = Place::with_doubling("");
        let tool = place.root().join("library/twice");
        let keys = format!(
            "languages = ['sh']\nreference = {{ source = 'solve.sh' }}\nkit_setup = 'cp {0}.kept {0}'",
            tool.display()
        );
        place.write("grader.toml", format!("{SHELL}paths = ['../library']\n[assignments.double]\n{keys}"));
        let program = format!(". {}", tool.display());
        place.write("solve.sh", &program);
        place.write("../library/twice", RIGHT);
        unpack(&place);
        fs::rename(&tool, tool.with_extension("kept")).unwrap();
        hand_in(&place, &program, &[]).exits(3).tells("reference fails on this machine");
        assert!(!place.path("autograder/results/results.json").exists());
        Ran::of(place.program("bash").arg("autograder/source/setup.sh")).exits(0);
        hand_in(&place, &program, &[]).exits(0);
        assert_eq!(place.json("autograder/results/results.json")["score"], 100);
    }

    #[test]
    fn only_an_unedited_zip_of_the_same_kind_is_replaced() {
        let place = Place::with_doubling("languages = ['sh']");
        export(&place, "students", "a.zip").exits(0);
        export(&place, "gradescope", "a.zip").exits(2).tells("no earlier kit of this kind");
        export(&place, "students", "a.zip").exits(0);
        let file = fs::File::options().read(true).write(true).open(place.path("a.zip")).unwrap();
        let mut zip = zip::ZipWriter::new_append(file).unwrap();
        zip.start_file("mine.sh", zip::write::SimpleFileOptions::default()).unwrap();
        zip.finish().unwrap();
        let edited = fs::read(place.path("a.zip")).unwrap();
        export(&place, "students", "a.zip").exits(2).tells("`kit_setup`");
        assert!(fs::read(place.path("a.zip")).unwrap() == edited);
    }

    #[test]
    fn what_was_finished_in_time_is_scored_and_the_rest_is_explained() {
        let place = Place::with_doubling("languages = ['sh']\npoints = 30\nlimits = { wall = '1h' }");
        unpack(&place);
        assert_eq!(place.read("autograder/source/time.txt"), "9m\n");
        let results = place.path("autograder/results/results.json");
        let within = |time: &str| {
            place.write("autograder/source/time.txt", time);
            hand_in(&place, "read n; [ $n = 2 ] && sleep 3000; echo $((n * 2))\n", &[])
        };
        within("1ms").exits(3);
        assert!(!results.exists());

        // A slow machine needs longer to reach the case that never ends.
        assert!(["2s", "10s", "60s"].into_iter().any(|time| within(time).code == Some(0)));
        let results = place.json("autograder/results/results.json");
        assert_eq!(results["score"], 10);
        let (output, last) = (results["output"].as_str().unwrap(), results["tests"][2]["output"].as_str().unwrap());
        assert!(output.contains("Not run, and so without points: sample/one, 1 hidden case."), "{output}");
        assert!(output.contains("may be no fault of yours"), "{output}");
        assert!(last.starts_with("not run, since the time for the whole grading ran out"), "{last}");

        place.write("class/a.sh", RIGHT);
        place.write("class/b.sh", RIGHT);
        place.grader(&["grade", "double", "class", "--finish-within", "1m"]).exits(2).tells("is for one submission");
    }

    #[test]
    fn limits_are_fitted_to_the_container() {
        let place = Place::with_doubling("languages = ['sh']\nlimits = { memory = '2GiB', cpu = '100s' }");
        let export = |options: &[&str]| {
            place.grader(&[&["export", "double", "--for", "gradescope", "--out", "a.zip"], options].concat())
        };
        let packed = |key: &str| {
            let mut zip = zip::ZipArchive::new(fs::File::open(place.path("a.zip")).unwrap()).unwrap();
            let text = std::io::read_to_string(zip.by_name("grader.toml").unwrap()).unwrap();
            let settings: toml::Table = text.parse().unwrap();
            Some(settings["assignments"]["double"].get(key)?["memory"].as_str()?.to_owned())
        };
        export(&[]).exits(0).tells("`limits.memory` is 639.0 MiB in the zip").tells("could need 10m");
        assert_eq!(["limits", "build_limits"].map(packed), [Some("639MiB".into()), Some("639MiB".into())]);
        let roomy = export(&["--container-memory", "3GiB", "--container-timeout", "20m"]).exits(0);
        assert!(!roomy.stderr.contains("--container"), "{}", roomy.stderr);
        assert_eq!(["limits", "build_limits"].map(packed), [Some("2GiB".into()), None]);
        export(&["--container-memory", "128MiB"]).exits(2).tells("Choose a larger container");
        export(&["--with-workflow"]).exits(2).tells("go with --for students");
    }

    #[test]
    fn setup_mends_an_executable_that_does_not_start() {
        if cfg!(target_feature = "crt-static") || !has_tool("patchelf") {
            return;
        }
        let place = Place::with_doubling("languages = ['sh']");
        unpack(&place);
        let grader = place.path("autograder/source/bin/grader");
        Ran::of(place.program("patchelf").args(["--set-interpreter", "/absent/ld.so"]).arg(&grader)).exits(0);
        assert_ne!(hand_in(&place, RIGHT, &[]).code, Some(0));
        Ran::of(place.program("bash").arg("autograder/source/setup.sh")).exits(0);
        Ran::of(place.program(&grader).env("LD_TRACE_LOADED_OBJECTS", "1")).prints("autograder/source/bin/libc.so.6");
        hand_in(&place, RIGHT, &[]).exits(0);
        assert_eq!(place.json("autograder/results/results.json")["score"], 100);
    }
}
