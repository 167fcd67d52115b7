//! A term: defaults, late days, one score in every command, and the gradebook at its end.

use serde_json::json;

use crate::review::Review;
use crate::support::{Place, RIGHT, Ran, SHELL, WRONG_ON_TWO, has_tool, repository, student};

pub const TERM: &str = "late_days = { budget = 3, per_assignment = 2 }";

/// Assignments b, a and c, due in that order on the 10th of September, October and November. Each has two cases.
pub fn course(term: &str, defaults: &str) -> Place {
    let place = Place::new();
    configure(&place, term, defaults);
    place.case("one", "1\n", "2\n");
    place.case("two", "2\n", "4\n");
    for name in ["a", "b", "c"] {
        place.write(&format!("{name}-adjustments.csv"), "student,extension,score,reason\n");
    }
    place
}

pub fn configure(place: &Place, term: &str, defaults: &str) {
    let mut text = format!("{SHELL}[term]\n{term}\n[defaults]\ncases = 'cases/double'\n{defaults}\n");
    text += if defaults.contains("late =") { "" } else { "late = { zone = 'UTC', per_day = '10%' }\n" };
    for (name, month) in [("a", 10), ("b", 9), ("c", 11)] {
        text += &format!("[assignments.{name}]\nsubmissions = 'in/{name}'\nlate = {{ due = '2026-{month:02}-10' }}\n");
        text += &format!("adjustments = '{name}-adjustments.csv'\n");
    }
    place.write("grader.toml", text);
}

/// As Blackboard names it, so that it has a time.
pub fn hand_in(place: &Place, name: &str, id: &str, days_late: u32, program: &str) {
    let month = 9 + "bac".find(name).unwrap();
    place.write(&format!("in/{name}/HW_{id}_attempt_2026-{month:02}-{}-12-00-00_main.sh", 10 + days_late), program);
    place.write(
        &format!("in/{name}/HW_{id}_attempt_2026-{month:02}-{}-12-00-00.txt", 10 + days_late),
        format!("Name: ({id})\n"),
    );
}

pub fn run(place: &Place, line: &str) -> Ran {
    place.grader(&line.split(' ').collect::<Vec<_>>())
}

pub fn grade(place: &Place, names: &str) {
    names.split(' ').for_each(|name| _ = run(place, &format!("grade {name}")).exits(0));
}

/// The rows of term.csv.
pub fn rows(place: &Place) -> Vec<String> {
    place.read("results/term/term.csv").lines().skip(1).map(String::from).collect()
}

fn adjust(place: &Place, name: &str, rows: &str) {
    place.write(&format!("{name}-adjustments.csv"), format!("student,extension,score,reason\n{rows}"));
}

#[test]
fn the_example_equals_its_calculation_by_hand_in_any_order() {
    if !has_tool("python3") {
        return;
    }
    let files = ["hw2/grades.csv", "hw3/grades.csv", "hw3/feedback/s01.txt", "hw3/feedback/s02.txt", "term/index.html"];
    let [forward, backward] = ["hw1 hw2 hw3", "hw3 hw2 hw1"].map(|order| {
        let place = Place::new();
        Ran::of(place.program("cp").args(["-r", &repository("examples/term/."), "."])).exits(0);
        grade(&place, order);
        let told = run(&place, "term --gradebook export.csv").exits(0).stderr;
        assert!(!told.contains("warning"), "{told}");
        let by_hand = place.read("README.md").split("```csv\n").nth(1).unwrap().replace("```\n", "");
        assert_eq!(place.read("results/term/term.csv"), by_hand);
        let mut filled = place.read("export.csv");
        for scores in ["100,100,50", "90,100,45", "75,100,50", "85,100,0", "50,0,0"] {
            filled = filled.replacen(",,,\n", &format!(",{scores}\n"), 1);
        }
        assert_eq!(place.read("results/term/gradebook.csv"), filled);
        let ill = student(&place.json("results/hw3/results.json"), "s03").clone();
        assert_eq!((&ill["days_late"], &ill["late_days"]), (&json!(1), &json!({ "used": 1, "left": 2 })));
        files.map(|file| place.read(&format!("results/{file}")))
    });
    assert_eq!(forward, backward);
    assert!(forward[3].contains("This assignment used 1 late day. You have 0 late days left.\n"), "{}", forward[3]);
}

#[test]
fn a_day_is_spent_only_where_it_gains() {
    let place = course(TERM, "late = { zone = 'UTC', per_day = 30 }");
    for (id, days, program) in [
        ("zero", 1, "true"),
        ("hopeless", 4, WRONG_ON_TWO),
        ("saved", 3, WRONG_ON_TWO),
        ("set", 1, RIGHT),
        ("ill", 2, RIGHT),
    ] {
        hand_in(&place, "b", id, days, program);
    }
    adjust(&place, "b", "set,,70,appeal\nill,2,,flu\n");
    grade(&place, "b");
    run(&place, "term").exits(0);
    assert_eq!(
        rows(&place),
        ["hopeless,0,0,0,3", "ill,100,100,0,3", "saved,20,20,2,1", "set,70,70,0,3", "zero,0,0,0,3"]
    );

    // A flat penalty is lifted whole or not at all.
    configure(&place, TERM, "late = { zone = 'UTC', flat = 25 }");
    adjust(&place, "b", "");
    run(&place, "term").exits(0);
    assert_eq!(
        rows(&place),
        ["hopeless,25,25,0,3", "ill,100,100,2,1", "saved,25,25,0,3", "set,100,100,1,2", "zero,0,0,0,3"]
    );
}

#[test]
fn a_provisional_score_says_so_and_fills_no_gradebook() {
    let place = course(TERM, "");
    ["b", "a"].iter().for_each(|name| hand_in(&place, name, "s1", 2, RIGHT));
    place.write("export.csv", "id,a\ns1,\n");
    run(&place, "grade a").exits(0).tells("provisional").tells("results/b");
    for file in ["feedback/s1.txt", "grades.csv", "index.html"] {
        assert!(place.read(&format!("results/a/{file}")).contains("provisional"), "{file}");
    }
    assert_eq!(
        run(&place, "report results/a --gradebook export.csv").exits(0).tells("provisional").stdout,
        "id,a\ns1,\n"
    );
    run(&place, "term --gradebook export.csv").exits(0).tells("provisional");
    assert_eq!(
        (rows(&place), place.read("results/term/gradebook.csv")),
        (vec!["s1,100,100,2,1".into()], "id,a\ns1,\n".into())
    );

    run(&place, "grade b").exits(0).tells("carry over to a");
    assert_eq!(run(&place, "report results/a --gradebook export.csv").exits(0).stdout, "id,a\ns1,90\n");
    run(&place, "term results/a").exits(0).tells("moved 1 score: s1");
    assert_eq!(rows(&place), ["s1,90,90,3,0"]);
    for file in ["a/feedback/s1.txt", "a/grades.csv", "a/index.html", "a/results.json", "term/index.html"] {
        assert!(!place.read(&format!("results/{file}")).contains("provisional"), "{file}");
    }
    assert!(!place.path("results/term/gradebook.csv").exists());

    // An extension of the earlier work gives its days back, with no grading.
    adjust(&place, "b", "s1,2,,flu\n");
    assert_eq!(student(&run(&place, "report results/a --format json").exits(0).json(), "s1")["score"], 100);
}

#[test]
fn earlier_results_are_found_beside_but_never_in_another_course() {
    let [place, last_year] = [0, 1].map(|_| course(TERM, ""));
    for place in [&place, &last_year] {
        ["b", "a"].iter().for_each(|name| hand_in(place, name, "s1", 2, RIGHT));
    }
    run(&last_year, &format!("grade b --out {}", place.path("out/b").display())).exits(0);
    run(&place, "grade a --out out/a").exits(0).tells("provisional");
    run(&place, "term out/a out/b").exits(2).tells("not of this course");
    run(&place, "grade b --out out/first").exits(0);
    run(&place, "grade a --out out/a").exits(0).prints(" 90.00");
    run(&place, "term out/a out/first --out results/term").exits(0);
    assert_eq!(rows(&place), ["s1,100,90,190,3,0"]);
    run(&place, "term out/a out/a").exits(2).tells("both hold a");
    run(&place, "term out/a --out out/first").exits(2).tells("whose page would be lost");
    run(&place, "term").exits(2).tells("there are no results");
}

#[test]
fn the_best_attempt_follows_the_days_that_are_left() {
    let place = course(TERM, "attempts = 'best'\nlate = { zone = 'UTC', per_day = 60 }");
    hand_in(&place, "b", "s1", 2, RIGHT);
    hand_in(&place, "b", "s2", 0, RIGHT);
    for (id, first) in [("s1", WRONG_ON_TWO), ("s2", RIGHT)] {
        hand_in(&place, "a", id, 0, first);
        hand_in(&place, "a", id, 2, &format!("{RIGHT}# again"));
    }
    run(&place, "grade a").exits(0);
    assert_eq!(student(&place.json("results/a/results.json"), "s1")["attempt"], 2);
    grade(&place, "b");
    run(&place, "term").exits(0);
    assert_eq!(rows(&place), ["s1,100,50,150,2,1", "s2,100,100,200,0,3"]);
    let files =
        || ["grades.csv", "feedback/s1.txt", "feedback/s2.txt"].map(|file| place.read(&format!("results/a/{file}")));
    let details = || std::fs::read_dir(place.path("results/a/details")).unwrap().count();
    let after_term = (files(), details());
    grade(&place, "a");
    assert_eq!((files(), details()), after_term);
}

#[test]
fn missing_work_counts_zero_and_ungraded_work_has_no_total() {
    let place = course(&format!("{TERM}\nroster = 'export.csv'"), "");
    place.write("export.csv", "Student,ID,SIS Login ID,Section,b (1),a (2)\n  Points Possible,,,,100,100\nA,1,s1,x,,\nB,2,s2,x,,40\nC,3,s3,x,EX,\n");
    ["b", "a"].iter().for_each(|name| hand_in(&place, name, "s1", 1, RIGHT));
    hand_in(&place, "b", "S2", 0, RIGHT);
    hand_in(&place, "b", "guest", 0, RIGHT);
    grade(&place, "b a");
    run(&place, "term --gradebook export.csv").exits(0).tells("not on the roster").tells("guest, scored 100");
    assert_eq!(rows(&place), ["s1,100,100,200,2,1", "s2,100,0,100,0,3", "s3,0,0,0,0,3"]);
    assert!(place.read("results/term/gradebook.csv").ends_with("s1,x,100,100\nB,2,s2,x,100,40\nC,3,s3,x,EX,0\n"));

    // A score for work that never came counts with no grading, and a file that has gone is written again.
    adjust(&place, "a", "s3,,65,oral exam\n");
    std::fs::remove_file(place.path("results/a/feedback/s1.txt")).unwrap();
    run(&place, "term").exits(0);
    assert_eq!(rows(&place)[2], "s3,0,65,65,0,3");
    assert!(place.path("results/a/feedback/s1.txt").exists());

    let mut results = place.json("results/b/results.json");
    let failed = results["students"].as_array_mut().unwrap().iter_mut().find(|one| one["id"] == "s1").unwrap();
    (failed["status"], failed["cases"]) = (json!("ungraded"), json!([]));
    place.write("results/b/results.json", results.to_string());
    run(&place, "term --gradebook export.csv").exits(3).tells("no total for s1").tells("a is provisional for s1");
    assert_eq!(rows(&place)[0], "s1,,100,,1,2");
    assert!(place.read("results/term/gradebook.csv").contains("s1,x,,\n"));
}

#[test]
fn report_fills_the_named_column_into_a_file_and_replaces_no_other() {
    let place = Place::with_doubling("submissions = 'class'\ngradebook_column = 'Homework 1'");
    place.write("class/s1.sh", RIGHT);
    place.write("export.csv", "id,name,double,Homework 1\ns1,A,,\n");
    place.write("notes.csv", "student,extension\ns1,2\n");
    run(&place, "grade double").exits(0);
    for _ in 0..2 {
        assert_eq!(run(&place, "report results/double --gradebook export.csv --out filled.csv").exits(0).stdout, "");
        assert_eq!(place.read("filled.csv"), "id,name,double,Homework 1\ns1,A,,100\n");
    }
    run(&place, "report results/double --gradebook export.csv --out notes.csv").exits(2).tells("is not this gradebook");
    run(&place, "report results/double --gradebook export.csv --column double").exits(0).prints("s1,A,100,\n");
    place.configure("");
    run(&place, "grade double").exits(2).tells("submissions = ");
}

#[test]
fn defaults_are_merged_key_by_key_and_keep_their_lines() {
    let place = Place::with_doubling("");
    place.write("class/s1.sh", "read n; echo $((n * $1)) $A $B | tr -d ' ' | sed s/xy//");
    let defaults = "[defaults]\npoints = 20\ncommand = 'false'\nenv = { A = 'x', B = 'x' }\ntolerance = 0.1\n\
                    reference = { builtin = 'gold-miner' }\nlate = { zone = 'UTC', per_day = 5 }\n";
    place.configure(&format!(
        "args = ['2']\nenv = {{ B = 'y' }}\ncompare = 'exact'\nreference = {{ source = 'class/s1.sh' }}\n{defaults}"
    ));
    assert_eq!(student(&place.grade(&[]), "s1")["score"], 20);
    for (keys, cause) in [
        ("[defaults]\npionts = 20", "7 | pionts = 20"),
        (
            "late = { due = '2026-09-01' }\n[defaults]\nlate = { zone = 'Gotham', flat = 1 }",
            "8 | late = { zone = 'Gotham'",
        ),
        ("late = { per_day = 5 }", "`per_day` needs a date"),
        ("[term]\nlate_days = 5", "such as { budget = 5"),
        ("[term]\nlate_days = { budget = -1 }", "7 | late_days"),
    ] {
        place.configure(keys);
        run(&place, "grade double class").exits(2).tells(cause);
    }
}

#[test]
fn the_terms_keys_reach_no_kit_and_no_cache_and_shards_count_days_when_merged() {
    let place = course("", "");
    for (name, id) in [("b", "s1"), ("b", "s2"), ("a", "s1"), ("a", "s2")] {
        hand_in(&place, name, id, 2, RIGHT);
    }
    grade(&place, "a");
    place.write("roster.csv", "id\ns1\ns2\n");
    configure(&place, &format!("{TERM}\nroster = 'roster.csv'"), "gradebook_column = 'Column'");
    run(&place, "grade a").exits(0).tells("0 runs");
    run(&place, "grade a --shard 1/2").exits(0);
    grade(&place, "b");
    run(&place, "grade a --shard 2/2").exits(0);
    let merged = run(&place, "merge results/a/shard-1-of-2 results/a/shard-2-of-2 --out results/a").exits(0);
    assert!(!merged.stderr.contains("provisional"), "{}", merged.stderr);
    assert_eq!(student(&place.json("results/a/results.json"), "s2")["score"], 90);

    configure(&place, TERM, "gradebook_column = 'Column'\npoints = 20");
    place.write("cases/double/one/case.toml", "hidden = false");
    run(&place, "export a --for students --out kit").exits(0);
    let kit = place.read("kit/grader.toml");
    assert!(kit.contains("points = 20"), "{kit}");
    assert!(["term", "late", "Column", "in/a", "defaults"].iter().all(|word| !kit.contains(word)), "{kit}");

    place.configure("project = 'in'\nsubmit = ['*.sh']\nsubmissions = 'in/a'");
    run(&place, "export double --for students --out other").exits(2).tells("in/a lies in `project`");
}

#[test]
fn a_review_shows_late_days_and_follows_the_earlier_assignment() {
    let place = course(TERM, "");
    place.write("grader.toml", place.read("grader.toml").replace("assignments.a]", "assignments.double]"));
    ["b", "a"].iter().for_each(|name| hand_in(&place, name, "s1", 2, RIGHT));
    grade(&place, "double");
    let review = Review::of(place);
    let state = || serde_json::from_str::<serde_json::Value>(&review.get("marks").1).unwrap();
    assert!(state()["warnings"].to_string().contains("provisional"));
    grade(&review.place, "b");
    assert_eq!((&state()["standings"][0]["score"], &state()["warnings"]), (&json!(90), &json!([])));
    adjust(&review.place, "b", "s1,1,,flu\n");
    assert_eq!((state()["standings"][0]["score"].clone(), review.score("s1")), (json!(100), json!(100)));
}
