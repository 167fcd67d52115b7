//! Follows the manual's walkthroughs as they are written.
//!
//! A block marked `file=PATH` is saved there, and one marked `from=PATH` must be part of that file. In a `console` block
//! each `$` line is run, and every line under it must be in what it prints, white space aside. A `setup` comment is run too.

use std::path::{Path, PathBuf};

use regex::Regex;

use super::unit_tests::python::has_pytest;
use crate::support::{GRADER, Place, Ran, has_tool, repository, students};

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn pages() -> Vec<PathBuf> {
    let entries = std::fs::read_dir(repository("docs")).unwrap().flatten().map(|entry| entry.path());
    entries.filter(|path| path.is_file()).chain([repository("README.md").into()]).collect()
}

fn follow(page: &str) {
    let (place, text) = (Place::new(), std::fs::read_to_string(repository(page)).unwrap());
    let path = format!("{}:{}", Path::new(GRADER).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let run = |command: &str| {
        // A hunt ends when it has shrunk its find, so a slow machine only needs to be given the time.
        let command = &command.replace("grader hunt", "grader hunt --time 1h");
        let ran = Ran::of(
            place.program("sh").args(["-c", command]).env("PATH", &path).env("EXAMPLES", repository("examples")),
        );
        let printed = format!("{}\n{}", ran.stderr, ran.stdout);
        let may_find_failure = command.starts_with("grader check") || command.starts_with("grader hunt");
        assert_eq!(ran.code, Some(i32::from(may_find_failure)), "{command}\n{printed}");
        printed
    };
    for setup in text.lines().filter_map(|line| line.strip_prefix("<!-- setup: ")?.strip_suffix("-->")) {
        run(setup);
    }
    let mut commands = 0;
    for (kind, block) in text.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap()) {
        if let Some((_, file)) = kind.split_once(" file=") {
            place.write(file, block);
        }
        if let Some((_, file)) = kind.split_once(" from=") {
            assert!(place.read(file).contains(block), "{page} shows this, which {file} lacks:\n{block}");
        }
        let mut printed = String::new();
        for line in block.lines().filter(|_| kind == "console") {
            match line.strip_prefix("$ ") {
                Some(command) => (printed, commands) = (run(command), commands + 1),
                None => assert!(
                    squeezed(&printed).contains(&squeezed(line)),
                    "{page} shows\n{line}\nbut it prints\n{printed}"
                ),
            }
        }
    }
    assert!(commands >= 2, "{page} has lost its commands");
}

#[test]
fn the_assistant_grades_a_class() {
    follow("docs/assistant.md");
}

#[test]
fn the_teacher_sets_up_an_assignment() {
    if has_tool("python3") {
        follow("docs/teacher.md");
    }
}

#[test]
fn the_teacher_grades_a_tool() {
    if has_tool("python3") {
        follow("docs/tools.md");
    }
}

#[test]
fn the_teacher_writes_a_checker() {
    if has_tool("python3") {
        follow("docs/hunting.md");
    }
}

#[test]
fn the_teacher_grades_functions() {
    if has_pytest() {
        follow("docs/functions.md");
    }
}

#[test]
fn the_course_runs_its_own_suites() {
    if has_pytest() {
        follow("docs/projects.md");
    }
}

#[test]
fn the_teacher_imports_a_template() {
    follow("docs/import.md");
}

#[test]
fn the_teacher_runs_a_term() {
    if has_tool("python3") {
        follow("docs/term.md");
    }
}

#[test]
fn the_student_finds_a_bug() {
    follow("docs/student.md");
}

/// The table in teacher.md has every kind that `init` knows. Each writes the example that it links to, whose class has one
/// right student and at least one who loses points.
#[test]
fn each_kind_of_assignment_starts_from_an_example_that_grades() {
    if !has_pytest() || !has_tool("curl") {
        return;
    }
    let table = std::fs::read_to_string(repository("docs/teacher.md")).unwrap();
    let row = Regex::new(r"\| `(\S+)` \| \[(\w+)\]\(\.\./(examples/\S+)\)").unwrap();
    let mut kinds = Vec::new();
    for (_, [kind, name, example]) in row.captures_iter(&table).map(|found| found.extract()) {
        let place = Place::new();
        let told = place.grader(&["init", "--kind", kind]).exits(0).stdout;
        Ran::of(place.program("diff").args(["-r", "-x", "results", ".", &repository(example)])).exits(0);
        for command in told.split('`').filter_map(|text| text.strip_prefix("grader ")) {
            place.grader(&command.split(' ').collect::<Vec<_>>()).exits(0);
        }
        let results = place.json(&format!("results/{name}/results.json"));
        let (right, wrong): (Vec<_>, Vec<_>) =
            students(&results).iter().partition(|one| one["score"] == one["max_score"]);
        assert!(right.len() == 1 && !wrong.is_empty(), "{kind}: {results}");
        assert!(wrong.iter().all(|one| one["score"].as_f64() > Some(0.0)), "{kind}: {results}");
        kinds.push(kind);
    }
    Place::new().grader(&["init", "--kind", "?"]).exits(2).tells(&format!("[possible values: {}]", kinds.join(", ")));
}

#[test]
fn what_the_manual_quotes_from_an_example_is_there() {
    let manual: String = pages().iter().map(|page| std::fs::read_to_string(page).unwrap()).collect();
    let quotes: Vec<_> = manual.split("```").filter_map(|block| block.strip_prefix("toml from=examples/")).collect();
    assert!(!quotes.is_empty());
    for (file, quote) in quotes.iter().map(|block| block.split_once('\n').unwrap()) {
        assert!(std::fs::read_to_string(repository(&format!("examples/{file}"))).unwrap().contains(quote), "{file}");
    }
}

/// The links of a page that lead to no file, or to no heading in it.
fn broken_links(page: &Path) -> Vec<String> {
    let without_code = |page: &Path| std::fs::read_to_string(page).unwrap().split("```").step_by(2).collect::<String>();
    let anchor_of = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
    };
    let resolves = |link: &str| {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let target = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
        let has_heading =
            || without_code(&target).lines().any(|line| line.starts_with('#') && anchor_of(line) == anchor);
        target.exists() && (anchor.is_empty() || has_heading())
    };
    let text = without_code(page);
    let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
    links.filter(|link| !link.starts_with("https://") && !resolves(link)).map(String::from).collect()
}

#[test]
fn every_link_in_the_manual_resolves() {
    let broken: Vec<_> =
        pages().into_iter().map(|page| (broken_links(&page), page)).filter(|(links, _)| !links.is_empty()).collect();
    assert!(broken.is_empty(), "{broken:#?}");

    let place = Place::new();
    place.write("a.md", "# It's `here`\n[1](#its-here) [2](a.md#gone) [3](b.md) [4](a.md)");
    assert_eq!(broken_links(&place.path("a.md")), ["a.md#gone", "b.md"]);
}

/// Holds one block of the manual to the checks that a user's file gets, as far as they go without real programs.
fn read_as_a_user(block: &str) {
    let (place, table) = (Place::new(), block.parse::<toml::Table>().unwrap());
    let paths = block.split('"').skip(1).step_by(2).filter(|text| Path::new(text).extension().is_some());
    paths
        .filter(|path| !path.starts_with(['/', '.', '{']) && !path.ends_with('/'))
        .for_each(|path| place.write(path, "# A file that is named.\n"));
    for folder in block.lines().filter_map(|line| line.strip_prefix("project = \"").or(line.strip_prefix("files = \"")))
    {
        place.write(&format!("{}/file", folder.split('"').next().unwrap()), "");
    }
    if block.contains("student_tests") {
        place.write("solution/list.py", "right = True");
        place.write("faults/one/list.py", "right = False");
    }
    if !["assignments", "languages", "frameworks"].iter().any(|key| table.contains_key(*key)) {
        let program = if block.contains("./pick") { "pick" } else { "program" };
        place.write("grader.toml", format!("[assignments.a]\nprogram = '{program}'"));
        place.write(if table.contains_key("case") { "cases/a/cases.toml" } else { "cases/a/one/case.toml" }, block);
        place.write("cases/a/one/input.txt", "");
        place.grader(&["check", "a", "--case", "unheard-of"]).exits(2).tells("no case matches");
        return;
    }
    place.write("grader.toml", format!("{block}\n[assignments.another]"));
    let own = table.get("assignments").and_then(|all| all.as_table()).into_iter().flat_map(|all| all.keys());
    for name in own.map(String::as_str).chain(["another"]) {
        // This command reads the whole assignment before it looks at the input.
        place.grader(&["reference", name, "unheard-of"]).exits(2).tells("cannot read unheard-of");
    }
}

#[test]
fn every_configuration_in_the_manual_passes_a_users_checks() {
    let mut blocks = 0;
    for page in pages() {
        // A block that names a file belongs to a walkthrough, which runs it.
        for block in std::fs::read_to_string(page).unwrap().split("```toml\n").skip(1) {
            read_as_a_user(block.split("```").next().unwrap());
            blocks += 1;
        }
    }
    assert!(blocks >= 5);
}

#[test]
#[should_panic(expected = "there is no language")]
fn a_configuration_that_only_parses_does_not_pass() {
    read_as_a_user("[assignments.a]\nlanguages = [\"cobol\"]");
}

#[test]
fn every_command_has_an_example_and_completes() {
    let place = Place::new();
    let help = place.grader(&["--help"]).exits(0).stdout;
    let listed = help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    let commands: Vec<&str> = listed
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .collect();
    assert_eq!(commands.len(), 16, "{commands:?}");
    let completions = place.grader(&["completions", "bash"]).exits(0).stdout;
    for command in commands {
        place.grader(&[command, "--help"]).exits(0).prints("Example").prints(&format!("grader {command}"));
        assert!(completions.contains(command));
    }
}
