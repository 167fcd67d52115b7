//! Projects as editors and build tools lay them out.

use super::*;

const APP: &[u8] = b"package org.example; public class App { public static void main(String[] x) {} }";
const JUNIT: &[u8] = b"package org.example; import static org.junit.Assert.*; public class AppTest { App app; }";

fn with_make() -> Rules {
    Rules { languages: vec![Language::make("program")], ..Rules::default() }
}

#[test]
fn java_projects_build_only_their_program() {
    for (sources, tests, tool_file) in [
        ("src/main/java", "src/test/java", "pom.xml"),
        ("app/src/main/java", "app/src/test/java", "app/build.gradle.kts"),
        ("src", "test", "nbproject/project.xml"),
        ("src", "src", "src/module-info.java"),
    ] {
        let [app, test] = [format!("{sources}/org/example/App.java"), format!("{tests}/org/example/AppTest.java")];
        let opened = open(&[(&app, APP), (&test, JUNIT), (tool_file, b"module a { requires junit; }")]);
        assert_eq!(opened.sources().compile, ["App.java"], "{tool_file}");
        assert_eq!(opened.sources().main_class, "org.example.App");
    }
    assert_eq!(open(&[("src/org/example/App.java", APP), ("old/org/example/App.java", &APP[..70])]).names().len(), 1);
}

#[test]
fn a_java_package_that_is_used_by_its_full_name_is_no_side_folder() {
    let files = |body: &str| {
        let main = format!("class App {{ static void main(String[] x) {{ {body} }} }}");
        open(&[("App.java", main.as_bytes()), ("out/Printer.java", b"package out; public class Printer {}")])
            .files
            .len()
    };
    assert_eq!([files("new out.Printer();"), files("System.out.println();")], [2, 1]);
}

#[test]
fn a_start_that_was_passed_over_is_named() {
    let start = |name: &str| format!("public class {name} {{ public static void main(String[] x) {{}} }}");
    let opened = open(&[("Main.java", start("Main").as_bytes()), ("Adder.java", start("Adder").as_bytes())]);
    opened.assert_noted("started in Main.java, and not in: Adder.java");
    open(&[("main.py", b"print(1)"), ("adder.py", b"print(2)")]).assert_noted("in main.py, and not in: adder.py");
    assert_eq!(open(&[("main.py", b"import adder"), ("adder.py", b"print(2)")]).notes, [""; 0]);
}

#[test]
fn a_project_file_settles_between_two_programs() {
    for (project, text) in [
        ("CMakeLists.txt", "# add_executable(old a.cpp)\nadd_executable(hw b.cpp)"),
        ("hw.vcxproj", r#"<ClCompile Include="src\b.cpp" />"#),
    ] {
        let opened = open(&[("a.cpp", MAIN), ("b.cpp", OTHER_MAIN), (project, text.as_bytes())]);
        assert_eq!(opened.sources().compile, ["b.cpp"]);
        opened.assert_noted(project);
    }
    open(&[("a.c", MAIN), ("b.c", OTHER_MAIN), ("CMakeLists.txt", b"a.c b.c")]).assert_refused("a.c and b.c");
}

#[test]
fn visual_studios_own_headers_do_not_stop_a_build() {
    let main = b"#include \"stdafx.h\"\nint main() {}";
    assert_eq!(open(&[("a.cpp", main)]).text("a.cpp"), "#include <stddef.h>\nint main() {}");
    let opened = open(&[("a.cpp", main), ("stdafx.h", b"#include <tchar.h>\n#include <vector>")]);
    assert_eq!(opened.files["a.cpp"], main);
    assert_eq!(opened.text("stdafx.h"), "#include <stddef.h>\n#include <vector>");
}

#[test]
fn a_students_own_c_tests_are_not_built() {
    let files: &FileList =
        &[("hw.cpp", MAIN), ("test_list.cpp", OTHER_MAIN), ("checks.cpp", b"#include <gtest/gtest.h>\nTEST(a, b) {}")];
    assert_eq!(open(files).sources().compile, ["hw.cpp"]);
}

#[test]
fn environments_are_litter_whatever_they_are_called() {
    for litter in [
        &["env/pyvenv.cfg", "env/Scripts/tool.py", "env/Lib/os.py"][..],
        &["pyvenv.cfg", "bin/tool.py", "lib/python3.11/main.py"],
        &["e/bin/activate_this.py", "e/lib/python2.7/main.py"],
        &["my conda/conda-meta/history", "my conda/cwp.py", "my conda/pkgs/a/main.py"],
        &["node_modules/gyp/main.py", "a.egg-info/main.py"],
    ] {
        let mut files: Vec<(&str, &[u8])> = litter.iter().map(|path| (*path, &b"print(0)"[..])).collect();
        files.extend([("adder.py", &b"from lib import ops"[..]), ("lib/ops.py", b"x = 1")]);
        assert_eq!(open(&files).names(), ["adder.py", "lib/ops.py"], "{litter:?}");
    }
}

#[test]
fn python_keeps_the_folders_that_its_imports_name() {
    let layout = |main: &[u8]| {
        let opened = open(&[("hw/calc/main.py", main), ("hw/calc/ops.py", b"x = 1")]);
        (opened.sources().main.clone(), opened.sources().needs_import_help)
    };
    assert_eq!(layout(b"import ops, os.path\nfrom math import pi"), ("main.py".into(), false));
    assert_eq!(layout(b"from .ops import x"), ("calc/main.py".into(), true));
    assert_eq!(layout(b"from hw.calc import (\n  ops as o,\n)"), ("hw/calc/main.py".into(), true));
    assert_eq!(layout(b"import Ops"), ("main.py".into(), true));
    let opened = open(&[("run.py", b"from calc.main import go\ngo()"), ("calc/main.py", b"def go(): pass")]);
    assert_eq!(opened.sources().main, "run.py");
}

#[test]
fn a_make_project_keeps_what_its_build_needs_and_nothing_that_a_build_made() {
    let makefile = b"include flags.mk\nBIN = run\n$(BIN): Main.o\n\tcc -o $@ obj/Main.o\nbuild:\n\tmkdir -p build\n";
    let opened = open_with(
        &[
            ("README.md", b"x"),
            ("hw/Makefile", makefile),
            ("hw/Flags.mk", b"x"),
            ("hw/main.c", MAIN),
            ("hw/grammar/words.l", b"x"),
            ("hw/run", b"#!/bin/sh"),
            ("hw/program", b"\x7fELF"),
            ("hw/main.d", b"main.o: /Users/a/main.c"),
            ("hw/obj/main.o", b"L\x01"),
            ("hw/build/log", b"x"),
            ("hw/report.pdf", b"%PDF-"),
        ],
        &with_make(),
    );
    assert_eq!(opened.names(), ["Main.c", "Makefile", "flags.mk", "grammar/words.l", "obj/.keep"]);
}

#[test]
fn names_that_differ_only_in_form_are_found() {
    let opened = open(&[("a.c", "#include \"café.h\"\nint main() {}".as_bytes()), ("Cafe\u{301}.h", b"//")]);
    assert_eq!(opened.names(), ["a.c", "café.h"]);
    let opened = open(&[("main.rs", b"mod utils; fn main() {}"), ("Utils.rs", b"//")]);
    assert_eq!(opened.names(), ["main.rs", "utils.rs"]);
}

fn data_of(source: (&str, &str), files: &[&str], rules: &Rules) -> (Vec<String>, Vec<String>) {
    let mut all: Vec<(&str, &[u8])> = files.iter().map(|path| (*path, path.as_bytes())).collect();
    all.push((source.0, source.1.as_bytes()));
    let data = open_with(&all, rules).sources().data.clone();
    let show = |(name, bytes): (String, Vec<u8>)| format!("{name}={}", String::from_utf8(bytes).unwrap());
    (data.provided.into_iter().map(show).collect(), data.handed_in.into_iter().map(show).collect())
}

#[test]
fn handed_in_files_go_to_the_run_by_the_names_that_the_source_opens() {
    let files = ["p/data/Words.txt", "p/level1.map", "p/out.txt", "p/a/same.txt", "p/b/same.txt"];
    for (code, expected) in [
        (r#"f("./data/words.txt");"#, &["data/words.txt=p/data/Words.txt"][..]),
        (r#"f("data\\Words.txt");"#, &[r"data\Words.txt=p/data/Words.txt"]),
        (r#"f("level%d.map");"#, &["level1.map=p/level1.map"]),
        (r#"f("data/" + name);"#, &["data/Words.txt=p/data/Words.txt"]),
        (r#"f("b/same.txt", "same.txt");"#, &["b/same.txt=p/b/same.txt"]),
        (r#"f("../data/Words.txt");"#, &["../data/Words.txt=p/data/Words.txt"]),
        (r#"f(join("..", "level1.map"));"#, &["../level1.map=p/level1.map", "level1.map=p/level1.map"]),
        (r#"f("../../out.txt", "/out.txt", "out"); // "out.txt""#, &[]),
    ] {
        let source = format!("int main() {{ {code}\n}}");
        assert_eq!(data_of(("p/src/main.c", &source), &files, &any_language()).1, expected, "{code}");
    }
}

#[test]
fn the_courses_data_always_goes_to_the_run_and_only_an_enforced_file_outranks_the_students() {
    let source = ("main.py", "open('k.txt')");
    let ours = vec!["k.txt=ours".to_owned()];
    assert_eq!(data_of(("main.py", "pass"), &[], &providing("k.txt", b"ours", false)), (ours.clone(), vec![]));
    assert_eq!(data_of(source, &["k.txt"], &providing("k.txt", b"ours", true)), (ours.clone(), vec![]));
    assert_eq!(data_of(source, &["k.txt"], &providing("k.txt", b"ours", false)), (ours, vec!["k.txt=k.txt".into()]));
    assert_eq!(data_of(source, &[], &providing("k.py", b"ours", false)), (vec![], vec![]));
}

#[test]
fn too_much_data_is_left_out_and_refuses_nothing() {
    let mut files: Files = (0..=limits::DATA_FILES).map(|number| (format!("data/{number}"), Vec::new())).collect();
    files.insert("main.py".into(), b"listdir('data')".into());
    let opened = from_files(files, &any_language());
    assert_eq!(opened.sources().data.handed_in.len(), limits::DATA_FILES);
    opened.assert_noted("was left out");
}
