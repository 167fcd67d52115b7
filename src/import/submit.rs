//! Chooses `submit` for a template. Classroom grades a repository as it stands, so every path is the student's, except
//! for the template's tests and the files that say how they are run.

use indexmap::IndexSet;

use crate::text::pattern::pattern;

/// Whether a file or a folder is named like a test, or like a tool's settings.
fn is_the_courses(name: &str) -> bool {
    let tests =
        pattern!(r"(?i:(^|[^a-z])(tests?|specs?|autograd\w*|grader|grading)([^a-z]|$))|Tests?([^a-z]|$)|^test[A-Z]");
    let tools = pattern!(
        r"(?x)^( (GNUm|[Mm])akefile | CMakeLists\.txt | pom\.xml | (build|settings)\.gradle(\.kts)? | gradlew? | mvnw
            | package(-lock)?\.json | (jest|vitest|playwright|babel)\.config\.\w+ | Cargo\.toml | go\.mod
            | pyproject\.toml | setup\.cfg | tox\.ini | (check|grade)\.sh )$"
    );
    tests.is_match(name) || tools.is_match(name)
}

/// `files` are the template's, and `commands` is all that its tests run.
pub fn patterns(files: &[String], commands: &str) -> Vec<String> {
    let mut kept: IndexSet<String> = [".github/**".into()].into();
    for path in files.iter().filter(|path| !path.starts_with(".github/") && !path.starts_with("node_modules/")) {
        // The outermost name decides, so that a folder of tests is kept whole.
        let names: Vec<&str> = path.split('/').collect();
        kept.extend(names.iter().position(|name| is_the_courses(name)).map(|depth| {
            globset::escape(&names[..=depth].join("/")) + if depth + 1 < names.len() { "/**" } else { "" }
        }));
    }
    // These would change how the tests run even where the template has none of them.
    if commands.contains("pytest") {
        kept.extend(["**/conftest.py", "pytest.ini"].map(String::from));
    }
    kept.extend(files.iter().any(|path| path == "package.json").then(|| "node_modules/**".into()));
    // A file whose name starts with a dot is taken only where a pattern names it.
    let dotfiles = commands.split_whitespace().filter(|word| pattern!(r"^\.\w[\w.-]*$").is_match(word));
    let taken: IndexSet<String> = ["**"].into_iter().chain(dotfiles).map(String::from).collect();
    taken.into_iter().chain(kept.iter().map(|path| format!("!{path}"))).collect()
}
