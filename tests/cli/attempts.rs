//! Several attempts of one student, and teams.

use serde_json::Value;

use crate::support::{Place, RIGHT, WRONG_ON_TWO, has_tool, student, students, without_timings};

const LATE: &str = "late = { due = '2026-10-04 20:00', zone = 'UTC', per_day = '20%' }";

fn scores(results: &Value) -> Vec<String> {
    students(results)
        .iter()
        .map(|student| format!("{} {}", student["id"].as_str().unwrap(), student["score"]))
        .collect()
}

fn hand_in(place: &Place, student: &str, day: u8, program: &str) {
    place.write(&format!("class/HW_{student}_attempt_2026-10-0{day}-12-00-00_main.sh"), program);
}

#[test]
fn the_best_attempt_is_the_best_after_its_own_lateness() {
    let place = Place::with_doubling(LATE);
    for (student, attempts) in [
        ("a", [(3, RIGHT), (4, WRONG_ON_TWO)]),
        ("b", [(4, WRONG_ON_TWO), (5, RIGHT)]),
        ("c", [(4, WRONG_ON_TWO), (6, RIGHT)]),
    ] {
        attempts.into_iter().for_each(|(day, program)| hand_in(&place, student, day, program));
    }
    assert_eq!(scores(&place.grade(&[])), ["a 66.67", "b 80", "c 60"]);
    place.configure(&format!("{LATE}\nattempts = 'best'"));
    place.grader(&["grade", "double", "class"]).exits(0).prints("2 scores moved").prints("another attempt");
    assert_eq!(scores(&place.json("results/double/results.json")), ["a 100", "b 80", "c 66.67"]);
    let feedback = place.read("results/double/feedback/c.txt");
    assert!(
        feedback.contains("Of 2 attempts the best counts, which is number 1, handed in 2026-10-04 12:00"),
        "{feedback}"
    );
}

#[test]
fn a_later_data_file_makes_a_program_late_only_if_it_helps() {
    let place = Place::with_doubling(LATE);
    hand_in(&place, "needs", 4, "read n; read k < factor.txt; echo $((n * k))\n");
    hand_in(&place, "spares", 4, "read n; k=2; [ -f factor.txt ] && read k < factor.txt; echo $((n * k))\n");
    for student in ["needs", "spares"] {
        place.write(&format!("class/HW_{student}_attempt_2026-10-05-12-00-00_factor.txt"), "2\n");
    }
    assert_eq!(scores(&place.grade(&[])), ["needs 80", "spares 100"]);
}

#[test]
fn a_team_is_scored_alike_in_shards_but_an_extension_is_personal() {
    let place =
        Place::with_doubling(&format!("{LATE}\nteams = 'teams.csv'\nadjustments = 'changes.csv'\nattempts = 'best'"));
    place.write("teams.csv", "team,student\nred,a\nred,b\nred,c\nblue,d\n");
    place.write("changes.csv", "student,extension,reason\nc,2,Illness\n");
    hand_in(&place, "a", 4, WRONG_ON_TWO);
    hand_in(&place, "b", 6, RIGHT);
    hand_in(&place, "d", 4, RIGHT);
    let whole = place.grade(&[]);
    assert_eq!(scores(&whole), ["a 66.67", "b 66.67", "c 100", "d 100"]);
    place.grader(&["check", "double", "class", "--student", "c"]).exits(0).prints("handed in by b");

    let shard = |part, out| place.grader(&["grade", "double", "class", "--shard", part, "--out", out]).exits(0);
    let merge = || place.grader(&["merge", "one", "two", "--out", "merged"]);
    shard("1/2", "one");
    shard("2/2", "two");
    merge().exits(0);
    assert_eq!(without_timings(place.json("merged/results.json")), without_timings(whole));
    hand_in(&place, "a", 4, RIGHT);
    shard("2/2", "two");
    merge().exits(2).tells("submissions");
}

#[test]
fn a_team_has_one_vote_on_a_case_and_is_regraded_together() {
    let place = Place::with_doubling("teams = 'teams.csv'");
    place.write("teams.csv", "team,student\nred,a\nred,b\nred,c\n");
    place.write("class/a.sh", WRONG_ON_TWO);
    place.write("class/d.sh", "true");
    let wrong = place.grade(&[]);
    assert_eq!(scores(&wrong), ["a 66.67", "b 66.67", "c 66.67", "d 0"]);
    assert!(!place.read("results/double/index.html").contains("is suspect"));

    place.write("class/a.sh", RIGHT);
    place.write("class/d.sh", RIGHT);
    assert_eq!(scores(&place.grade(&["--student", "b"])), ["a 100", "b 100", "c 100", "d 0"]);
}

#[test]
fn similarity_pairs_no_teammates() {
    let place = Place::with_doubling("teams = 'teams.csv'");
    place.write("teams.csv", "team,student\nred,a\nred,b\nblue,c\n");
    ["a", "b", "c"].iter().for_each(|id| place.write(&format!("class/{id}.sh"), WRONG_ON_TWO.repeat(5)));
    place.grader(&["similarity", "double", "class"]).exits(0);
    let pairs = place.read("results/double/similarity/pairs.csv");
    assert_eq!(pairs.lines().skip(1).map(|line| &line[..3]).collect::<Vec<_>>(), ["a,c", "b,c"]);
}

#[test]
fn a_late_file_that_no_test_uses_makes_nothing_late() {
    if !has_tool("python3") {
        return;
    }
    let place = Place::new();
    place.configure(
        "reference = { source = 'solution' }\ntests = { framework = 'pytest', visible = ['test_fare.py'] }\n\
         late = { due = '2027-02-01 20:00', zone = 'UTC', per_day = '10%' }",
    );
    let (right, wrong, demo) = ("def fare(): return 2", "def fare(): return 3", "import fare; print(fare.fare())");
    place.write("solution/fare.py", right);
    place.write(
        "test_fare.py",
        "import fare, unittest\nclass T(unittest.TestCase):\n  def test_it(self): self.assertEqual(fare.fare(), 2)",
    );
    for (id, day, name, text) in [
        ("adds", 1, "fare", right),
        ("adds", 2, "demo", demo),
        ("changes", 1, "fare", right),
        ("changes", 1, "demo", "pass"),
        ("changes", 2, "demo", demo),
        ("spoils", 1, "fare", right),
        ("spoils", 1, "demo", demo),
        ("spoils", 2, "fare", wrong),
    ] {
        place.write(&format!("class/hw_{id}_attempt_2027-02-0{day}-10-00-00_{name}.py"), text);
    }
    let results = place.grade(&[]);
    assert_eq!(["adds", "changes", "spoils"].map(|id| student(&results, id)["score"].clone()), [100, 100, 0]);
}
