//! `grader.toml`, and what is said when it is wrong.

use crate::support::{Place, RIGHT, Ran, SHELL, WRONG_ON_TWO, student};

#[test]
fn mistakes_name_the_file_and_the_cause() {
    let place = Place::with_doubling("");
    place.write("class/right.sh", RIGHT);
    for (keys, words) in [
        ("pionts = 3", "line 6"),
        ("limits = { cpu = 2 }", "like \"2s\""),
        ("limits = { memory = 256 }", "like \"256MiB\""),
        ("limits = { cpu = '0s' }", "from 1ms"),
        ("limits = { cpu = '9s', wall = '1s' }", "`wall` is shorter"),
        ("compare = “trim”", "curly quotes"),
        ("compare = 'loose'", "`tokens`"),
        ("languages = ['c++']", "Use one of c, cpp"),
        ("args = ['{inptu}']", "{inptu}"),
        ("points = 0", "more than 0"),
        ("provided = ['gone.h']", "gone.h"),
        ("compare = 'exact'\ntolerance = 0.1", "tokens"),
        ("reference = { builtin = 'gold' }", "gold-miner"),
    ] {
        place.configure(keys);
        place.grader(&["grade", "double", "class"]).exits(2).tells("error: grader.toml").tells(words);
    }
    place.configure("");
    place.grader(&["grade", "triple", "class"]).exits(2).tells("It has: double");
    place.grader(&["grade", "double", "nobody"]).exits(2).tells("nobody");
    place.grader(&["grade", "double", "class", "--out", "class/right/results"]).exits(2).tells("--out");
    assert!(!place.path("class/right").exists());
}

#[test]
fn it_is_read_however_it_was_saved() {
    let place = Place::with_doubling("");
    place.write("class/right.sh", RIGHT);
    let text = format!("{SHELL}# é\n[assignments.double]\npoints = 7.5\n");
    let wide: Vec<u8> = format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin = text.chars().map(|character| character as u8).collect();
    for saved in [
        format!("\u{FEFF}{}", text.replace('\n', "\r\n")).into_bytes(),
        text.replace('\n', "\r").into_bytes(),
        wide,
        latin,
    ] {
        place.write("grader.toml", saved);
        assert_eq!(student(&place.grade(&[]), "right")["score"], 7.5);
    }
}

#[test]
fn the_nearest_configuration_counts_unless_a_student_could_have_put_it_there() {
    let place = Place::with_doubling("");
    place.write("class/s01/main.sh", WRONG_ON_TWO);
    place.write("class/s01/grader.toml", "[assignments.double]\npoints = 1000\n");
    assert_eq!(student(&place.grade(&[]), "s01")["score"], 66.67);
    place.grader(&["check", "double", "class/s01"]).tells("Using grader.toml").prints("66.67 of 100");
    let mut from_inside = place.command(&["grade", "double", "..", "--out", "../../out"]);
    Ran::of(from_inside.current_dir(place.path("class/s01"))).exits(0).tells("Using ../../grader.toml");
}

#[test]
fn weights_are_scaled_to_the_points() {
    let place = Place::with_doubling("points = 40");
    place.write("cases/double/more/two/case.toml", "weight = 0.5\nhidden = false");
    place.write("cases/double/more/three/case.toml", "weight = 2.5");
    place.write("class/s01.sh", WRONG_ON_TWO);
    let results = place.grade(&[]);
    assert_eq!(student(&results, "s01")["score"], 35);
    let hidden: Vec<_> =
        results["cases"].as_array().unwrap().iter().map(|case| case["hidden"].as_bool().unwrap()).collect();
    assert_eq!(hidden, [true, false, false]);
    place.write("cases/double/more/two/case.toml", "\nwieght = 1");
    place.grader(&["grade", "double", "class"]).exits(2).tells("more/two/case.toml").tells("line 2");
}
