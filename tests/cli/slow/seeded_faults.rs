//! The shipped cases catch the faults that students make, and `hunt` finds and shrinks them.

use std::fs;

use crate::support::{Place, repository, student, tally};

/// The seeded solution with one fault switched on.
fn with_fault(assignment: &str, fault: usize) -> String {
    let source = fs::read_to_string(repository(&format!("tests/fixtures/faults/{assignment}.cpp"))).unwrap();
    format!("#define FAULT {fault}\n{source}")
}

/// Grades every fault, and returns the smallest failing input of each that needs no large one.
fn prove(assignment: &str) -> Vec<Vec<String>> {
    let place = Place::new();
    place.grader(&["init"]).exits(0);
    let source = with_fault(assignment, 0);
    let listed = source.lines().filter_map(|line| line.strip_prefix("// fault ")?.split_once(':')?.0.split_once(' '));
    let faults: Vec<(usize, bool)> = listed.map(|(number, size)| (number.parse().unwrap(), size == "small")).collect();
    assert!(faults.len() >= 20);
    for fault in faults.iter().map(|(fault, _)| *fault).chain([0]) {
        place.write(&format!("class/{fault}.cpp"), with_fault(assignment, fault));
    }
    place
        .grader(&["grade", assignment, "class", "--hunt", "300"])
        .exits(0)
        .tells("The hunt found a failing input for ");
    let results = place.json(&format!("results/{assignment}/results.json"));
    let right = student(&results, "0");
    assert_eq!(right["score"], 100, "{}", tally(right));
    assert!(right["hunt"]["inputs_tried"] == 300 && right["hunt"]["counterexample"].is_null(), "{}", right["hunt"]);

    let mut smallest = Vec::new();
    for (fault, is_small) in faults {
        let faulty = student(&results, &fault.to_string());
        assert!(
            faulty["status"] == "graded" && faulty["score"] != 100,
            "no case catches fault {fault}: {}",
            tally(faulty)
        );
        if is_small {
            let input = faulty["hunt"]["counterexample"]["input"]
                .as_str()
                .unwrap_or_else(|| panic!("fault {fault} was not found"));
            smallest.push(input.split_whitespace().map(String::from).collect());
        }
    }
    smallest
}

fn median(inputs: &[Vec<String>], measure: impl Fn(&[usize]) -> usize) -> usize {
    let sizes = |words: &Vec<String>| words.iter().map_while(|word| word.parse().ok()).collect::<Vec<_>>();
    let mut measures: Vec<usize> = inputs.iter().map(|words| measure(&sizes(words))).collect();
    measures.sort_unstable();
    measures[measures.len() / 2]
}

#[test]
fn gold_miner_faults_are_caught_found_and_shrunk() {
    let smallest = prove("gold-miner");
    let [columns, levels, actions] = [0, 1, 2].map(|index| median(&smallest, |sizes| sizes[index]));
    assert!(columns <= 3 && levels <= 3 && actions <= 4, "{columns} {levels} {actions}");
}

#[test]
fn bomb_matrix_faults_are_caught_found_and_shrunk() {
    assert!(median(&prove("bomb-matrix"), |sizes| sizes[0] * sizes[1]) <= 12);
}
