//! Runs each recipe of docs/lint.md as it is written there, with the real linter.

use crate::support::{Place, has_tool, repository, student};

/// `messy` has findings at `places`, though it holds comments and settings that would turn the linter off.
fn try_recipe(linter: &str, clean: &[(&str, &str)], messy: &[(&str, &str)], places: &[&str]) {
    if !has_tool(linter) {
        return;
    }
    let (place, page) = (Place::new(), std::fs::read_to_string(repository("docs/lint.md")).unwrap());
    let blocks = page.split("```toml\n").skip(1).map(|block| block.split("```").next().unwrap());
    place.write("grader.toml", blocks.collect::<String>());
    for (id, files) in [("clean", clean), ("messy", messy)] {
        files.iter().for_each(|(path, text)| place.write(&format!("class/{id}/{path}"), text));
    }
    let ran = place.grader(&["grade", linter, "class", "--out", "out"]).exits(0);
    assert!(!ran.stderr.contains("the linter failed"), "{}", ran.stderr);
    let results = place.json("out/results.json");
    assert_eq!(student(&results, "clean")["score"], 100, "{}", student(&results, "clean"));
    let messy = student(&results, "messy");
    let findings = messy["broken_rules"][0]["findings"].as_array().unwrap_or_else(|| panic!("{messy}"));
    let found: Vec<_> =
        findings.iter().map(|one| format!("{}:{}", one["file"].as_str().unwrap(), one["line"])).collect();
    assert_eq!(found, places, "{messy}");
    assert_eq!(messy["score"], 100.0 - 0.5 * places.len() as f64);
}

const CLEAN_PYTHON: (&str, &str) = ("main.py", "\"\"\"Greets.\"\"\"\n\nprint(\"hello\")\n");
const CLEAN_CPP: (&str, &str) = ("main.cpp", "int main() { return 0; }\n");

#[test]
fn ruff() {
    let messy = [
        ("main.py", "# ruff: noqa\nimport os  # noqa\n\nprint(\"ruff.toml\", __file__)\n"),
        ("ruff.toml", "lint.select = []\n"),
    ];
    try_recipe("ruff", &[CLEAN_PYTHON], &messy, &["main.py:2"]);
}

#[test]
fn pylint() {
    let messy = [("main.py", "# pylint: skip-file\nimport os\n"), ("pylintrc", "[MAIN]\ndisable=all\n")];
    try_recipe("pylint", &[CLEAN_PYTHON], &messy, &["main.py:1", "main.py:2"]);
}

#[test]
fn clang_tidy() {
    let messy = [
        ("main.cpp", "#include \"sign.h\"\nint main() { return sign(0); }\n"),
        (
            "sign.h",
            "#pragma once\ninline int sign(int value) {\n  if (value < 0) return -1;  // NOLINT\n  return 1;\n}\n",
        ),
        (".clang-tidy", "Checks: '-*'\n"),
    ];
    try_recipe("clang-tidy", &[CLEAN_CPP], &messy, &["sign.h:3"]);
}

#[test]
fn cpplint() {
    let clean = [CLEAN_CPP, ("sign.h", "#ifndef SIGN_H_\n#define SIGN_H_\n#endif  // SIGN_H_\n")];
    let messy = [("main.cpp", "\nint main(){ return 0; }  // NOLINT\n"), ("CPPLINT.cfg", "filter=-whitespace\n")];
    try_recipe("cpplint", &clean, &messy, &["main.cpp:2"]);
}

#[test]
fn checkstyle() {
    let class = |body: &str| {
        format!(
            "/** Starts. */\npublic class Main {{\n  /** Greets. */\n  public static void main(String[] args) {{\n{body}  }}\n}}\n"
        )
    };
    let (clean, messy) = (class("    System.exit(0);\n"), class("    System.exit( 0);\n"));
    try_recipe("checkstyle", &[("Main.java", &clean)], &[("Main.java", &messy)], &["Main.java:5"]);
}
