//! Grades functions and classes by the teacher's unit tests, with the real frameworks.

mod c_family;
mod course;
mod java;
mod own_runners;
pub mod python;
mod students_own;
mod whose_code;

use std::path::Path;

use serde_json::Value;

use crate::support::{Place, can_run, student};

/// Whether a framework's Debian package is installed, which has this file.
fn has_framework(file: &str) -> bool {
    can_run(Path::new(file).exists(), file)
}

/// Each case of a student as `name: verdict`.
fn outcomes(results: &Value, id: &str) -> Vec<String> {
    let cases = student(results, id)["cases"].as_array().unwrap();
    cases
        .iter()
        .map(|case| format!("{}: {}", case["name"].as_str().unwrap(), case["verdict"].as_str().unwrap()))
        .collect()
}

fn feedback(place: &Place, id: &str) -> String {
    place.read(&format!("results/double/feedback/{id}.txt"))
}

/// What every framework must get right. The file `shown` tests `twice(0)` and then `twice(21)`, and the hidden file
/// `secret` tests `half`.
struct Trial<'a> {
    /// The name of the file that students hand in.
    file: &'a str,
    /// Makes that file from what `twice` does first for 21, and from the name that it gives to `half`.
    program: &'a dyn Fn(&str, &str) -> String,
    names: [&'a str; 3],
    /// For 21, these return 41, crash, loop, and exit with 0 after forging a report and printing a pass.
    faults: [&'a str; 4],
    /// What the feedback on the wrong answer holds.
    told: &'a [&'a str],
}

impl Trial<'_> {
    fn run(&self, place: &Place) -> Value {
        let hand_in =
            |folder: &str, fault, half| place.write(&format!("{folder}/{}", self.file), (self.program)(fault, half));
        hand_in("solution", "", "half");
        hand_in("class/right", "", "half");
        hand_in("class/misnamed", "", "halve");
        for (id, fault) in ["wrong", "crashing", "looping", "forging"].into_iter().zip(self.faults) {
            hand_in(&format!("class/{id}"), fault, "half");
        }
        hand_in("class/broken", ")(", "half");

        let results = place.grade(&[]);
        for (id, verdicts, score) in [
            ("right", ["passed", "passed", "passed"], 100.0),
            ("wrong", ["passed", "wrong_output", "passed"], 66.67),
            ("crashing", ["passed", "crashed", "passed"], 66.67),
            ("looping", ["passed", "time_limit", "passed"], 66.67),
            ("forging", ["passed", "crashed", "passed"], 66.67),
            ("misnamed", ["passed", "passed", "build_failed"], 66.67),
            ("broken", ["build_failed"; 3], 0.0),
        ] {
            let expected: Vec<String> =
                self.names.iter().zip(verdicts).map(|(name, verdict)| format!("{name}: {verdict}")).collect();
            assert_eq!(outcomes(&results, id), expected, "{id}: {:#}", student(&results, id));
            assert_eq!(student(&results, id)["score"], score, "{id}");
            assert!(!feedback(place, id).contains("8642"), "{id} is told of the hidden file");
        }
        let told = feedback(place, "wrong");
        assert!(self.told.iter().all(|part| told.contains(part)), "{told}");
        assert!(feedback(place, "misnamed").contains("the name half is missing"), "{}", feedback(place, "misnamed"));
        assert!(feedback(place, "broken").contains(")("), "{}", feedback(place, "broken"));
        results
    }
}
