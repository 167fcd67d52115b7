//! A regrade does only what changed, and gives what a fresh grading would.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::process::{Command, Stdio};

use crate::support::{
    GRADER, Place, RIGHT, Ran, Started, WRONG_ON_TWO, eventually, student, students, without_timings,
};

const GRADE: [&str; 3] = ["grade", "double", "class"];
const IN_C: &str = "#include <stdio.h>\n#include \"factor.h\"\nint main(void) { int n; scanf(\"%d\", &n); printf(\"%d\\n\", n * FACTOR); }\n";

/// The builds and the runs that a grading says it did.
#[track_caller]
fn work(command: &mut Command) -> (usize, usize) {
    let ran = Ran::of(command).exits(0);
    let line = ran.stderr.lines().find(|line| line.starts_with("Did ")).unwrap();
    let mut numbers = line.split(' ').filter_map(|word| word.parse().ok());
    (numbers.next().unwrap(), numbers.next().unwrap())
}

fn entries(place: &Place) -> Vec<std::path::PathBuf> {
    fs::read_dir(place.root().join("cache/grader")).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

fn mixed_class() -> Place {
    let place = Place::with_doubling("provided = ['factor.h']\nlimits = { cpu = '200ms' }");
    place.write("factor.h", "#define FACTOR 2\n");
    for (name, text) in
        [("right.c", IN_C), ("broken.c", "int main("), ("wrong.sh", WRONG_ON_TWO), ("loops.sh", "while :; do :; done")]
    {
        place.write(&format!("class/{name}"), text);
    }
    place
}

/// Puts a `gcc` or `g++` of the test's own first on PATH.
fn wrap_compiler(place: &Place, name: &str, script: &str) -> String {
    let wrapper = place.root().join("tools/bin").join(name);
    // Written by another process, since a file that this one has open cannot be executed while a test forks.
    let write = "mkdir -p \"${0%/*}\" && printf '#!/bin/sh\\n%s\\nexec /usr/bin/%s \"$@\"\\n' \"$1\" \"$2\" >\"$0\" && chmod 755 \"$0\"";
    Ran::of(Command::new("sh").args(["-c", write]).arg(&wrapper).args([script, name])).exits(0);
    format!("{}:/usr/bin:/bin", wrapper.parent().unwrap().display())
}

#[test]
fn cached_and_uncached_results_agree() {
    let place = mixed_class();
    let fresh = without_timings(place.grade(&["--no-cache"]));
    assert!(entries(&place).is_empty());
    assert_eq!(work(&mut place.command(&GRADE)), (4, 9));
    assert_eq!(work(&mut place.command(&GRADE)), (0, 0));
    assert_eq!(without_timings(place.json("results/double/results.json")), fresh);
    assert_eq!(fs::metadata(place.root().join("cache/grader")).unwrap().mode() & 0o777, 0o700);
}

#[test]
fn each_part_of_the_key_invalidates_and_nothing_else_does() {
    let place = Place::with_doubling("");
    let mut keys = String::from("provided = ['factor.h']\n");
    place.configure(&keys);
    place.write("factor.h", "#define FACTOR 2\n");
    place.write("class/s01/main.c", IN_C);
    let grade = || work(&mut place.command(&GRADE));
    assert_eq!(grade(), (1, 3));

    for (path, text, expected) in [
        ("class/twin/main.c", IN_C.to_owned(), (0, 0)),
        ("class/s01/notes.md", "litter".into(), (0, 0)),
        ("cases/double/more/two/case.toml", "weight = 5\ndescription = 'x'".into(), (0, 0)),
        ("cases/double/more/two/case.toml", "time_factor = 2".into(), (0, 1)),
        ("cases/double/more/two/input.txt", "2 \n".into(), (0, 1)),
        ("cases/double/more/two/expected.txt", "5\n".into(), (0, 1)),
        ("factor.h", "#define FACTOR 3\n".into(), (1, 3)),
        ("class/renamed/other.c", IN_C.to_owned(), (1, 3)),
        ("class/renamed/other.c", format!("{IN_C}\n"), (1, 3)),
    ] {
        place.write(path, text);
        assert_eq!(grade(), expected, "{path}");
    }
    fs::remove_dir_all(place.path("class/renamed")).unwrap();
    place.case("new", "4\n", "8\n");
    assert_eq!(grade(), (0, 1));

    for (key, expected) in [
        ("points = 7", (0, 0)),
        ("args = ['x']", (0, 4)),
        ("limits = { memory = '100MiB' }", (0, 4)),
        ("exit = 'ignore'", (0, 4)),
        ("compare = 'tokens'", (0, 4)),
        ("tolerance = 0.1", (0, 4)),
        ("flags = { c = ['-O1'] }", (1, 4)),
        ("build_limits = { cpu = '20s' }", (1, 4)),
    ] {
        keys += &format!("{key}\n");
        place.configure(&keys);
        assert_eq!(grade(), expected, "{key}");
    }
    assert_eq!(work(place.command(&GRADE).arg("--no-sandbox")), (1, 4), "the level");
    for (script, expected) in [(": one", (1, 4)), (": another", (1, 4))] {
        assert_eq!(
            work(place.command(&GRADE).env("PATH", wrap_compiler(&place, "gcc", script))),
            expected,
            "the compiler"
        );
    }
    let other_build = place.root().join("grader");
    Ran::of(Command::new("cp").arg(GRADER).arg(&other_build)).exits(0);
    assert_eq!(work(place.program(other_build).args(GRADE)), (1, 4), "our version");
    assert_eq!(grade(), (0, 0));
}

#[test]
fn damaged_entries_are_rebuilt() {
    let place = mixed_class();
    let sound = without_timings(place.grade(&[]));
    let damages: [fn(Vec<u8>) -> Vec<u8>; 3] = [
        |bytes| bytes[..bytes.len() / 2].to_vec(),
        |bytes| String::from_utf8_lossy(&bytes).replace("wrong_output", "passed").replace("false", "true").into_bytes(),
        |_| Vec::new(),
    ];
    for damage in damages {
        for entry in entries(&place) {
            fs::write(&entry, damage(fs::read(&entry).unwrap())).unwrap();
        }
        assert_eq!(without_timings(place.grade(&[])), sound);
    }
}

#[test]
fn two_graders_share_it_and_it_stays_within_its_limit() {
    let place = mixed_class();
    let [one, other] = std::thread::scope(|scope| {
        let place = &place;
        let start =
            |out: &'static str| scope.spawn(move || Ran::of(place.command(&GRADE).args(["--out", out])).exits(0));
        ["one", "other"]
            .map(|out| (out, start(out)))
            .map(|(out, grader)| grader.join().map(|_| place.json(&format!("{out}/results.json"))).unwrap())
    });
    assert_eq!(without_timings(one), without_timings(other));
    assert_eq!(work(&mut place.command(&GRADE)), (0, 0));

    let size = || entries(&place).iter().map(|entry| fs::metadata(entry).unwrap().len()).sum::<u64>();
    assert!(size() > 12_000);
    place.write("class/late.sh", RIGHT);
    Ran::of(place.command(&GRADE).env("GRADER_CACHE_LIMIT", "12kB")).exits(0);
    assert!((1..=12_000).contains(&size()));
}

#[test]
fn a_cache_that_cannot_be_used_costs_only_time() {
    let place = Place::with_doubling("");
    place.write("class/right.sh", RIGHT);
    place.write("../cache", "a file");
    fs::set_permissions(place.root().join("cache"), fs::Permissions::from_mode(0o600)).unwrap();
    place.grader(&GRADE).exits(0).tells("without the cache").prints("100.00");
}

#[test]
fn timeouts_that_one_second_run_has_confirmed_are_remembered() {
    let place = Place::with_doubling("limits = { cpu = '200ms', wall = '400ms' }");
    place.write("class/sleeps.sh", "sleep 30");
    assert_eq!(work(&mut place.command(&GRADE)), (1, 3));
    assert_eq!(work(&mut place.command(&GRADE)), (0, 0));
}

#[test]
fn a_package_or_a_header_that_is_mended_in_place_invalidates() {
    let place = Place::with_doubling("");
    let prefix = place.root().join("tools").display().to_string();
    let path = wrap_compiler(&place, "gcc", &format!("set -- -I{prefix}/include \"$@\""));
    Ran::of(Command::new("python3").args(["-m", "venv", "--without-pip", &prefix])).exits(0);
    let python = fs::read_dir(format!("{prefix}/lib")).unwrap().next().unwrap().unwrap().file_name();
    place.write("class/a.c", IN_C);
    place.write("class/b.py", "from course.factor import FACTOR\nprint(int(input()) * FACTOR)\n");
    for (factor, score) in [(3, 0), (2, 100)] {
        place.write("../tools/include/factor.h", format!("#define FACTOR {factor}\n"));
        place.write(
            &format!("../tools/lib/{}/site-packages/course/factor.py", python.display()),
            format!("FACTOR = {factor}\n"),
        );
        Ran::of(place.command(&GRADE).env("PATH", &path)).exits(0);
        let results = place.json("results/double/results.json");
        assert_eq!(["a", "b"].map(|id| &student(&results, id)["score"]), [score; 2]);
    }
}

#[test]
fn a_killed_run_goes_on_where_it_stopped() {
    let place = Place::with_doubling("limits = { wall = '100s' }");
    let (reached, open) = (place.root().join("reached"), place.root().join("open"));
    place.write(
        "class/s01.sh",
        format!(
            "read n; [ $n = 1 ] && [ ! -e {} ] && touch {} && sleep 90; echo $((n * 2))",
            open.display(),
            reached.display()
        ),
    );
    let options = ["--no-sandbox", "--jobs", "1"];
    let grader = Started(place.command(&GRADE).args(options).stderr(Stdio::null()).spawn().unwrap());
    eventually("the last case runs", || reached.exists());
    drop(grader);
    assert!(!place.path("results/double/results.json").exists());
    fs::write(open, "").unwrap();
    assert_eq!(work(place.command(&GRADE).args(options)), (0, 1));
}

#[test]
fn precompiled_headers_change_no_program_and_hide_no_missing_include() {
    let place = Place::new();
    place.configure("");
    place.case("only", "", "");
    let body = "int main() { std::FILE *own = std::fopen(\"/proc/self/exe\", \"rb\"); std::vector<int> bytes;\n\
        for (int byte; (byte = std::fgetc(own)) >= 0;) bytes.push_back(byte);\n\
        for (int byte : bytes) std::cout << char(byte); }\n";
    let includes = "#include <iostream>\n#include <cstdio>\n#include <vector>\n";
    for number in 0..6 {
        let mut reordered: Vec<&str> = includes.split_inclusive('\n').collect();
        reordered.rotate_left(number % 3);
        place.write(&format!("class/s{number}.cpp"), format!("{}int unused{number};\n{body}", reordered.concat()));
    }
    place.write("class/s6/main.cpp", format!("{includes}{body}"));
    place.write("class/s6/also.cpp", format!("{includes}namespace {{ std::vector<int> first(3); }}\n"));
    place.write("class/s6/other.cpp", "#include <map>\nstd::map<int, int> second;\nint cout;\n");
    place.write("class/t-lacks-vector.cpp", format!("#include <iostream>\n#include <cstdio>\n{body}"));
    place.write("class/u-macro-first.cpp", format!("#define _GLIBCXX_ASSERTIONS\n{includes}{body}"));
    let path = wrap_compiler(&place, "g++", "case \"$*\" in *-include*) echo precompiled >&2;; esac");
    Ran::of(place.command(&GRADE).args(["--jobs", "1"]).env("PATH", &path)).exits(0);
    let results = place.json("results/double/results.json");
    let used: Vec<bool> = students(&results)
        .iter()
        .map(|student| student["build_log"].as_str().unwrap().starts_with("precompiled"))
        .collect();
    assert_eq!(used, [true, true, true, true, true, true, true, false, false]);
    assert_eq!(student(&results, "t-lacks-vector")["status"], "build_failed");

    let executable =
        |student: &serde_json::Value| student["cases"][0]["failure"]["output_digest"].as_str().unwrap().to_owned();
    for (id, file) in [("s2", "class/s2.cpp"), ("s6", "class/s6")] {
        let alone =
            Ran::of(place.command(&["check", "double", file, "--json", "--no-cache"]).env("PATH", &path)).json();
        assert_eq!(alone["students"][0]["build_log"], "");
        assert_eq!(executable(&alone["students"][0]), executable(student(&results, id)));
    }
    assert_ne!(executable(student(&results, "s2")), executable(student(&results, "s3")));
}

#[test]
fn an_edit_in_a_languages_own_folder_invalidates() {
    let place =
        Place::with_doubling("[languages.lib]\nextensions = ['awk']\nrun = ['sh', '{dir}/{main}']\npaths = ['../lib']");
    place.write("../lib/deep/factor", "2");
    place.write("class/s01.awk", format!("read n; echo $((n * $(cat {}/lib/deep/factor)))", place.root().display()));
    assert_eq!(student(&place.grade(&["--no-sandbox"]), "s01")["score"], 100);
    place.write("../lib/deep/factor", "30");
    assert_eq!(student(&place.grade(&["--no-sandbox"]), "s01")["score"], 0);
}

#[test]
fn what_was_graded_afresh_does_not_come_back_from_the_cache() {
    let place = Place::with_doubling("");
    place.write("factor", "3");
    place.write("class/s01.sh", format!("read n; echo $((n * $(cat {})))", place.path("factor").display()));
    assert_eq!(student(&place.grade(&["--no-sandbox"]), "s01")["score"], 0);
    place.write("factor", "2");
    for options in [&["--no-sandbox", "--no-cache"][..], &["--no-sandbox"]] {
        assert_eq!(student(&place.grade(options), "s01")["score"], 100);
    }
}
