//! Files that a person may have edited keep their mode, their links and what was written in them.

use std::fs::{self, Permissions};
use std::io::Read;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::{Place, RIGHT, SHELL, WRONG_ON_TWO};

fn make_private(place: &Place, path: &str) {
    fs::set_permissions(place.path(path), Permissions::from_mode(0o600)).unwrap();
}

fn is_private(place: &Place, path: &str) -> bool {
    place.path(path).metadata().unwrap().permissions().mode() & 0o777 == 0o600
}

fn with_reference(keys: &str) -> Place {
    let place = Place::new();
    place.write("grader.toml", format!("{SHELL}[assignments.double]\nreference = {{ source = 'right.sh' }}\n{keys}"));
    place.write("right.sh", RIGHT);
    place
}

#[test]
fn expect_keeps_modes_and_links_and_a_copy_of_what_it_replaces() {
    let place = with_reference("");
    let list = "[[case]]\nname = 'a'\ninput = '1'\n";
    place.write("cases/double/cases.toml", list);
    place.write("common/cases.toml", list);
    place.case("own", "2\n", "By hand\n");
    fs::create_dir(place.path("cases/double/linked")).unwrap();
    symlink("../../../common/cases.toml", place.path("cases/double/linked/cases.toml")).unwrap();
    let private = ["cases/double/cases.toml", "cases/double/own/expected.txt"];
    private.iter().for_each(|path| make_private(&place, path));

    place.grader(&["expect", "--update"]).exits(0).prints("3 written").tells("(own/expected.txt) is kept in");
    assert!(private.iter().all(|path| is_private(&place, path)));
    assert!(place.path("cases/double/linked/cases.toml").is_symlink());
    assert_eq!(place.read("common/cases.toml"), format!("{list}expected = \"2\\n\"\n"));
    assert_eq!(place.read("cases/double/.replaced/replaced-1/own/expected.txt"), "By hand\n");
    place.grader(&["expect", "--check"]).exits(0).prints("3 cases: 3 up to date");
}

#[test]
fn a_regrade_keeps_the_modes_and_links_of_its_files() {
    let place = Place::with_doubling("");
    place.write("class/ann.sh", WRONG_ON_TWO);
    place.grade(&[]);
    fs::rename(place.path("results/double/grades.csv"), place.path("grades.csv")).unwrap();
    symlink("../../grades.csv", place.path("results/double/grades.csv")).unwrap();
    make_private(&place, "results/double/feedback/ann.txt");
    place.write("class/ann.sh", RIGHT);
    place.grade(&[]);
    assert!(place.read("grades.csv").contains("\nann,100,") && is_private(&place, "results/double/feedback/ann.txt"));
}

#[test]
fn generate_takes_no_name_in_use_and_a_hunt_leaves_notes_and_copies_edits() {
    let place = with_reference("generator = { source = 'make.sh' }");
    place.write("make.sh", "echo $(($1 % 50 + 5))\n");
    place.write("cases/double/generated/cases.toml", "[[case]]\nname = '001'\ninput = '1'\n");
    place.write("class/ann.sh", "read n; echo $((n < 5 ? n * 2 : 0))\n");
    place.grade(&["--hunt", "3"]);
    let kept = || place.path("results/double/counterexamples").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let [case] = &kept().collect::<Vec<_>>()[..] else { panic!("the hunt did not keep one case") };
    ["NOTES.txt", "case.toml"].iter().for_each(|name| fs::write(case.join(name), "# Mine.").unwrap());
    place.grader(&["grade", "double", "class", "--hunt", "3"]).exits(0).tells("case.toml) is kept in");
    place.write("class/ann.sh", RIGHT);
    place.grade(&["--hunt", "3"]);
    assert_eq!(Vec::from_iter(case.read_dir().unwrap().map(|entry| entry.unwrap().file_name())), ["NOTES.txt"]);

    place.grader(&["generate", "double", "--count", "2", "--seed", "1"]).exits(0);
    assert_eq!(place.grade(&[])["cases"].as_array().unwrap().len(), 3);
}

#[test]
fn edited_feedback_is_sent_unless_its_score_has_changed_since() {
    let place = Place::with_doubling("");
    for (id, upload) in [("11", "ann_11_101"), ("12", "bo_12_102"), ("13", "cy_13_103")] {
        place.write(&format!("class/{upload}_main.sh"), format!("# {id}\n{RIGHT}"));
    }
    place.grade(&[]);
    for path in ["11", "12"].map(|id| format!("results/double/feedback/{id}.txt")) {
        place.write(&path, place.read(&path) + "Come and see me.\n");
    }
    place.write("grader-marks/double.csv", "student,points,comment\n12,-3,Names\n");
    let report = place.grader(&["report", "results/double", "--feedback-zip", "back.zip"]).exits(0);
    report.tells("Using your edits of feedback/11.txt").tells("your edits of feedback/12.txt are left out");
    let mut zip = zip::ZipArchive::new(fs::File::open(place.path("back.zip")).unwrap()).unwrap();
    let [ann, bo] = [0, 1].map(|index| {
        let mut text = String::new();
        zip.by_index(index).unwrap().read_to_string(&mut text).unwrap();
        text
    });
    assert!(ann.ends_with("Come and see me.\n") && bo.contains("Score: 97 of 100") && !bo.contains("see me"));
}
