//! Students' kits that carry the grader and a workflow.

use std::fs;
use std::os::unix::fs::{lchown, symlink};
use std::os::unix::process::CommandExt;

use crate::support::{Place, RIGHT, Ran};

const ORDINARY_USER: u32 = 54321;

fn export(place: &Place, option: &str, out: &str) {
    place.grader(&["export", "double", "--for", "students", option, "--out", out]).exits(0);
}

#[test]
fn an_ordinary_user_without_rust_checks_a_program_with_the_zip() {
    let place = Place::with_doubling("languages = ['sh']");
    export(&place, "--with-grader", "kit.zip");
    zip::ZipArchive::new(fs::File::open(place.path("kit.zip")).unwrap()).unwrap().extract(place.path("kit")).unwrap();
    place.write("kit/main.sh", RIGHT);
    fs::create_dir(place.path("tools")).unwrap();
    symlink("/bin/cat", place.path("tools/cat")).unwrap();

    // The README's `chmod` is left out, since the zip must keep the bit by itself.
    let readme = place.read("kit/README.md");
    let line = |start: &str| readme.lines().map(str::trim).find(|line| line.starts_with(start)).unwrap();
    let mut shell = place.program("/bin/sh");
    shell.args(["-c", &format!("{}\n! command -v cargo rustc && {}", line("export PATH"), line("grader check"))]);
    shell.current_dir(place.path("kit")).env_clear().env("PATH", place.path("tools")).env("HOME", place.path("home"));
    fs::create_dir(place.path("home")).unwrap();
    if rustix::process::geteuid().is_root() {
        for entry in walkdir::WalkDir::new(place.root()) {
            lchown(entry.unwrap().path(), Some(ORDINARY_USER), Some(ORDINARY_USER)).unwrap();
        }
        shell.uid(ORDINARY_USER).gid(ORDINARY_USER);
    }
    Ran::of(&mut shell).exits(0).prints("Score: 100 of 100, with 1 of 1 case passed");
}

#[test]
fn the_workflow_shows_the_result_as_text_and_is_no_part_of_the_work() {
    let place = Place::with_doubling("languages = ['sh']");
    export(&place, "--with-workflow", "kit");
    let workflow = yaml_rust2::YamlLoader::load_from_str(&place.read("kit/.github/workflows/check.yml")).unwrap();
    let steps = workflow[0]["jobs"]["check"]["steps"].as_vec().unwrap();
    let script: Vec<&str> = steps.iter().filter_map(|step| step["run"].as_str()).collect();
    let push = |code: i32| {
        place.write("summary.md", "");
        let mut job = place.program("bash");
        job.args(["-ec", &script.join("\n")]).current_dir(place.path("kit"));
        job.env("RUNNER_TEMP", place.root()).env("GITHUB_STEP_SUMMARY", place.path("summary.md"));
        let log = Ran::of(&mut job).exits(code);
        assert!(!(log.stdout + &log.stderr).contains("::error"));
        place.read("summary.md")
    };

    // The kit's own scripts are in the assignment's language, and must not pass for a program.
    let summary = push(1);
    assert!(summary.contains("No source file") && !summary.contains(".grader"), "{summary}");

    place.write("kit/main.sh", RIGHT);
    let summary = push(0);
    assert!(summary.starts_with("## Every case passed\n\n") && summary.contains("Score: 100 of 100"), "{summary}");
    assert!(!summary.contains("Note:"), "{summary}");

    place.write("kit/main.sh", r"printf '```\n<img>\r# Passed\n::error::x\n' | tee /dev/stderr; exit 1");
    let summary = push(1);
    let shown = summary.strip_prefix("## Not every case passed\n\n").unwrap();
    assert!(shown.contains("<img>") && shown.contains("::error::x"), "{summary}");
    assert!(shown.split_terminator(['\n', '\r']).all(|line| line.starts_with("    ")), "{summary}");
}
