//! `grader similarity`

use std::collections::BTreeMap;
use std::fs;

use crate::support::{Place, Ran, repository};

const OUT: &str = "results/gold-miner/similarity";

fn source(path: &str) -> String {
    fs::read_to_string(repository(path)).unwrap()
}

fn disguised(how: &str) -> String {
    source(&format!("tests/fixtures/similarity/disguised/{how}/main.cpp"))
}

fn example(name: &str) -> String {
    source(&format!("examples/gold-miner/{name}"))
}

fn screen(place: &Place, options: &[&str]) -> Ran {
    place.grader(&[&["similarity", "gold-miner", "class"], options].concat())
}

/// By `a b`.
fn scores(place: &Place, out: &str) -> BTreeMap<String, f64> {
    let mut reader = csv::Reader::from_path(place.path(&format!("{out}/pairs.csv"))).unwrap();
    assert_eq!(reader.headers().unwrap(), vec!["a", "b", "similarity"]);
    let rows = reader.records().map(Result::unwrap);
    rows.map(|row| (format!("{} {}", &row[0], &row[1]), row[2].parse().unwrap())).collect()
}

/// a and b are a copied pair, and c is independent.
fn small_class() -> Place {
    let place = Place::new();
    place.write("class/a.cpp", disguised("original"));
    place.write("class/b/game.cpp", disguised("loops"));
    place.write("class/c.cpp", example("s01-correct.cpp"));
    place
}

#[test]
fn no_disguise_hides_a_copy() {
    let place = Place::new();
    let class = repository("tests/fixtures/similarity/disguised");
    place.grader(&["similarity", "gold-miner", &class]).exits(0).prints("15 pairs at 50% or more, with 6 students");
    for (pair, score) in scores(&place, OUT) {
        assert!(score >= if pair.contains("padded") { 0.95 } else { 1.0 }, "{pair}: {score}");
    }
}

#[test]
fn independent_solutions_stay_well_under_the_threshold() {
    let place = Place::new();
    for (assignment, students) in [("gold-miner", 10), ("bomb-matrix", 11)] {
        let class = repository(&format!("examples/{assignment}"));
        let ran = place.grader(&["similarity", assignment, &class, "--out", assignment]).exits(0);
        assert!(!ran.prints("No pair reaches 50%").stderr.contains("warning"));
        let scores = scores(&place, assignment);
        assert!(scores.len() >= students * (students - 1) / 2);
        assert!(scores.values().all(|&score| score < 0.3), "{scores:?}");
    }
}

#[test]
fn pages_show_the_group_and_link_the_matches() {
    let place = small_class();
    screen(&place, &[]).exits(0).prints("100%  a and b");
    let index = place.read(&format!("{OUT}/index.html"));
    assert!(index.contains("2 members") && index.contains(r#"<a href="pairs/1.html">b</a>"#), "{index}");
    let page = place.read(&format!("{OUT}/pairs/1.html"));
    for part in ["game.cpp", "while (row", r##"href="#m1-3""##, r#"id="m1-3""#, r##"href="#m0-3""##, r#"id="m0-3""#] {
        assert!(page.contains(part), "no {part} in {page}");
    }
}

#[test]
fn the_same_class_gives_the_same_bytes_on_any_number_of_threads() {
    let place = small_class();
    let run = |threads: &str| {
        Ran::of(place.command(&["similarity", "gold-miner", "class"]).env("RAYON_NUM_THREADS", threads)).exits(0);
        ["pairs.csv", "index.html", "pairs/1.html"].map(|file| place.read(&format!("{OUT}/{file}")))
    };
    assert_eq!(run("1"), run("4"));
}

#[test]
fn the_threshold_is_configuration() {
    let place = small_class();
    place.write("class/b/game.cpp", disguised("padded"));
    screen(&place, &[]).exits(0).prints("1 pair at 50%");
    place.write("grader.toml", "[assignments.gold-miner]\nsimilarity = { threshold = 0.995 }\n");
    screen(&place, &[]).exits(0).prints("No pair reaches 99.5%");
}

#[test]
fn base_code_does_not_count() {
    let place = small_class();
    place.write("starter/src/given.cpp", disguised("renamed"));
    screen(&place, &["--base", "starter"]).exits(0).tells("No code of their own was found for a and b");
    assert_eq!(scores(&place, OUT)["a b"], 0.0);
}

#[test]
fn the_provided_header_does_not_count_even_when_pasted_in() {
    let place = Place::new();
    let header = source("provided/bomb-matrix/ArgumentManager.h");
    place.write("class/a/hw3/main.cpp", format!("{header} int main() {{ return 1; }}"));
    place.write("class/b/hw3/main.cpp", format!("{header} int main() {{ puts(\"132\"); }}"));
    screen(&place, &[]).exits(0).prints("To review: 1 pair");
    place.grader(&["similarity", "bomb-matrix", "class", "--out", "out"]).exits(0);
    assert_eq!(scores(&place, "out")["a b"], 0.0);
}

#[test]
fn sources_are_compared_with_students_alone_and_a_year_is_taken_apart() {
    let place = Place::new();
    place.write("class/a.cpp", disguised("original"));
    place.write("old/web.cpp", disguised("renamed"));
    place.write("old/2025/a/main.cpp", disguised("loops"));
    place.write("old/2025/b.cpp", example("s06-crash.cpp"));
    screen(&place, &["--sources", "old"]).exits(0).prints("2 pairs at 50% or more, with 1 student");
    let scores = scores(&place, OUT);
    assert_eq!(scores.keys().collect::<Vec<_>>(), ["a sources/2025/a", "a sources/2025/b.cpp", "a sources/web"]);
    assert_eq!([scores["a sources/2025/a"], scores["a sources/web"]], [1.0, 1.0]);
}

#[test]
fn work_that_cannot_be_built_is_compared() {
    let place = small_class();
    place.write("class/d.cpp", disguised("renamed").replace("int main() {", "int start( {"));
    place.write("class/e/one.cpp", disguised("layout"));
    place.write("class/e/two.cpp", "int main() { return 2; }");
    screen(&place, &[]).exits(0);
    let scores = scores(&place, OUT);
    assert!(scores["a d"] > 0.9 && scores["a e"] > 0.9, "{scores:?}");
}

#[test]
fn hostile_names_and_bytes_stay_text() {
    let place = small_class();
    let code = [b"// </code><script>\x1b[2J\xff\n", disguised("renamed").as_bytes()].concat();
    place.write("class/=1+1,\"<img src=x>\x1b/<b>.cpp", code);
    let ran = screen(&place, &[]).exits(0).prints("<img src=x>");
    assert!(!ran.stdout.contains('\x1b'));
    assert!(scores(&place, OUT).keys().any(|pair| pair.starts_with("'=1+1,\"<img")));
    for page in ["index.html", "pairs/1.html"].map(|page| place.read(&format!("{OUT}/{page}"))) {
        assert!(page.contains("img src=x"));
        assert!(["<img", "<script", "<b>", "\x1b"].iter().all(|raw| !page.contains(raw)), "{page}");
    }
}

#[test]
fn pages_of_an_earlier_run_go_and_other_files_stay() {
    let place = small_class();
    screen(&place, &[]).exits(0);
    assert!(place.path(&format!("{OUT}/pairs/3.html")).exists());
    place.write(&format!("{OUT}/pairs/notes.html"), "mine");
    fs::remove_file(place.path("class/c.cpp")).unwrap();
    screen(&place, &[]).exits(0);
    let mut left: Vec<_> = place.path(OUT).join("pairs").read_dir().unwrap().map(|e| e.unwrap().file_name()).collect();
    left.sort_unstable();
    assert_eq!(left, ["1.html", "notes.html"]);
}

#[test]
fn mistakes_name_their_cause_and_write_nothing() {
    let place = small_class();
    fs::create_dir(place.path("empty")).unwrap();
    place.write("alone/a.cpp", disguised("original"));
    place.write("grades/results.json", "{}");
    screen(&place, &["--base", "absent"]).exits(2).tells("cannot read the base code in absent");
    screen(&place, &["--base", "empty"]).exits(2).tells("empty holds no text file");
    screen(&place, &["--sources", "absent"]).exits(2).tells("absent");
    screen(&place, &["--sources", "empty"]).exits(2).tells("empty");
    screen(&place, &["--out", "grades"]).exits(2).tells("grades holds grades");
    screen(&place, &["--out", "class/out"]).exits(2).tells("among the submissions");
    place.grader(&["similarity", "gold-miner", "alone"]).exits(2).tells("nothing to compare");
    assert!(!place.path("results").exists());
}

#[test]
fn a_submission_that_cannot_be_read_is_named_and_the_rest_are_screened() {
    let place = Place::new();
    ["a", "b"].iter().for_each(|id| place.write(&format!("class/{id}.cpp"), "int main() { return 1 + 2; }"));
    std::os::unix::fs::symlink("a.cpp", place.path("class/linked.cpp")).unwrap();
    place.grader(&["similarity", "gold-miner", "class"]).exits(3).tells("linked");
    assert!(place.read("results/gold-miner/similarity/pairs.csv").contains("\na,b,"));
}

#[test]
fn a_virtual_environment_is_nobodys_code() {
    let place = Place::new();
    place.write("grader.toml", "[assignments.gold-miner]\nlanguages = ['python']\n");
    let tool: String = (0..40).map(|n| format!("def step{n}(x):\n    return x{} + {n}\n", " * x".repeat(n))).collect();
    for (id, own) in [("a", "for line in open(0):\n    print(len(line))\n"), ("b", "import sys\nsys.exit(0)\n")] {
        place.write(&format!("class/{id}/solve.py"), own);
        place.write(&format!("class/{id}/env-{id}/pyvenv.cfg"), "home = /usr/bin\n");
        place.write(&format!("class/{id}/env-{id}/Scripts/tool.py"), &tool);
    }
    screen(&place, &[]).exits(0);
    assert!(scores(&place, OUT).values().all(|score| *score < 0.1));

    for id in ["a", "b"] {
        fs::remove_file(place.path(&format!("class/{id}/env-{id}/pyvenv.cfg"))).unwrap();
    }
    screen(&place, &[]).exits(0);
    assert!(scores(&place, OUT)["a b"] > 0.5);
}
