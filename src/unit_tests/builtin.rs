//! The built-in frameworks. Each has a small harness in `templates/frameworks`, which starts the framework through its
//! public interface and adds a listener. `judge/entries.rs` describes what a listener writes.

use std::time::Duration;

use include_dir::{Dir, include_dir};

use super::framework::Framework;
use crate::model::language::JAVA;
use crate::store::files::Files;

static HARNESSES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/templates/frameworks");

/// Where Debian and Ubuntu install Java libraries.
const JARS: &str = "/usr/share/java";
const JUNIT4_JARS: &str = "junit4 hamcrest";
const JUNIT5_JARS: &str = "junit-jupiter-api junit-jupiter-engine junit-jupiter-params junit-platform-commons \
                           junit-platform-engine junit-platform-launcher opentest4j apiguardian-api univocity-parsers \
                           junit4 hamcrest";
const PYTEST_SETTINGS: &str = "pytest.toml .pytest.toml pytest.ini .pytest.ini pyproject.toml tox.ini setup.cfg";
const GUARD: &str =
    "Your code runs when the tests import it. Put all but its definitions under `if __name__ == \"__main__\":`.";

const MISSING_IN_PYTHON: [&str; 2] =
    [r"(?:cannot import name|has no attribute|NameError: name) '(\w+)'", r"No module named '(?:\w+\.)*(\w+)'"];
const MISSING_IN_JAVA: [&str; 3] = [
    r"symbol:\s+(?:class|method|variable|static) (\w+)",
    r"package ([\w.]+) does not exist",
    r"(?:no suitable (?:method|constructor) found for|error: (?:method|constructor)) (\w+)",
];
/// In the words of GCC, Clang and their linkers.
const MISSING_IN_CPP: [&str; 4] = [
    r"(?:no (?:member|type|template) named|undeclared identifier|unknown type name) [‘'](\w+)",
    r"(\w+)[’'] (?:was not declared|has not been declared|is not a member|does not name|in namespace|is not a template)",
    r"(?:undefined reference to|no matching function for call to) [`‘'](?:[^(\n]*::)?(\w+)[(\[<’']",
    r"fatal error: '?([\w./-]+)(?:: No such file|' file not found)",
];

pub fn frameworks() -> Vec<Framework> {
    vec![
        pytest(),
        junit("junit4", JUNIT4_JARS),
        junit("junit5", JUNIT5_JARS),
        cpp("gtest", "libgtest-dev libgmock-dev", "gtest.h", "-lgmock -lgtest"),
        cpp("catch2", "catch2", "catch.hpp catch_amalgamated.hpp catch_amalgamated.cpp", "-lCatch2"),
        cpp("doctest", "doctest-dev", "doctest.h", ""),
    ]
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(String::from).collect()
}

/// What all have in common. The harness is in the folder of the framework's name, and in that of its language's.
fn base(name: &str, language: &str, packages: &str, missing: &[&str]) -> Framework {
    let folders = [language, name].into_iter().filter_map(|folder| HARNESSES.get_dir(folder));
    let harness: Files = folders
        .flat_map(Dir::files)
        .filter_map(|file| Some((file.path().file_name()?.to_str()?.to_owned(), file.contents().to_vec())))
        .collect();
    Framework {
        name: name.into(),
        language: language.into(),
        missing: missing.iter().map(|pattern| pattern.to_string()).collect(),
        packages: words(packages),
        harness,
        ..Framework::default()
    }
}

fn pytest() -> Framework {
    Framework {
        version: words("{runtime} -B -s harness.py"),
        prepare: words("{runtime} -B -s harness.py"),
        build: words("cp -R {dir} .grader"),
        run: words("{runtime} -B -s {flags} {dir}/.grader/harness.py {file}"),
        loading_advice: Some(GUARD),
        companions: words(&format!("conftest.py __init__.py {PYTEST_SETTINGS}")),
        reserved: words(&format!("conftest.py pytest.py unittest.py test_*.py *_test.py {PYTEST_SETTINGS}")),
        ..base("pytest", "python", "python3-pytest", &MISSING_IN_PYTHON)
    }
}

fn junit(name: &str, jars: &str) -> Framework {
    let jars = words(jars).iter().map(|jar| format!("{JARS}/{jar}.jar")).collect::<Vec<_>>().join(":");
    // The student's classes come last, so that none can stand in for one of JUnit's.
    let class_path = format!("{{dir}}/.grader/harness:{{dir}}/.grader/lib/*:{jars}:{{dir}}/.grader/classes:.");
    let options = JAVA.split(' ').filter(|word| word.starts_with("-X")).collect::<Vec<_>>().join(" ");
    let is_test = r"(?m)^\s*@(Test|ParameterizedTest|TestFactory|RunWith)\b|^\s*package\s+(org\.)?junit\b";
    Framework {
        version: words(&format!("bash build.sh {{compiler}} {jars}")),
        prepare: words(&format!("bash build.sh {{compiler}} {jars}")),
        build: words(&format!("bash {{dir}}/build.sh {{compiler}} {jars} {{file}} {{flags}} {{sources}}")),
        run: words(&format!("{{runtime}} -ea {options} -cp {class_path} grader.Main {{dir}}/.grader/classes {{file}}")),
        reserved: words("junit-platform.properties"),
        startup: Duration::from_secs(1),
        shared: words("*.jar"),
        test_pattern: Some(is_test.into()),
        // Naming the folder makes a newly installed or removed JUnit count as another toolchain.
        paths: vec![JARS.into()],
        ..base(name, "java", name, &MISSING_IN_JAVA)
    }
}

fn cpp(name: &str, packages: &str, own_files: &str, libraries: &str) -> Framework {
    let is_test = r#"(?m)^\s*#\s*include\s*["<]([^">\n]*/)?(gtest\.h|gmock\.h|doctest\.h|catch(_\w+)?\.hpp)[">]"#;
    Framework {
        version: words("bash version.sh {compiler} {flags}"),
        prepare: words(&format!("bash prepare.sh {{compiler}} {{flags}} -- {libraries}")),
        build: words("bash {dir}/build.sh {compiler} {file} {flags} -- {sources}"),
        run: words("{dir}/.grader/tests"),
        shared: words(own_files),
        reserved: words(own_files),
        tools: words("nm"),
        test_pattern: Some(is_test.into()),
        ..base(name, "cpp", packages, &MISSING_IN_CPP)
    }
}
