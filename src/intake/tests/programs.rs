use proptest::prelude::*;

use super::*;

#[test]
fn two_mains_are_refused_by_name_and_stay_readable() {
    let opened = open(&[("a.cpp", MAIN), ("b.cpp", OTHER_MAIN), ("c.cpp", b"int x;")]);
    opened.assert_refused("defines main: a.cpp and b.cpp.");
    assert_eq!(opened.files.len(), 3);
    open(&[("v1/a.c", MAIN), ("v1/b.h", b"1"), ("v2/a.c", MAIN), ("v2/b.h", b"2")]).assert_refused("v1/a.c and v2/a.c");
    open(&[("a.c", MAIN), ("main.py", b"print(1)")]).assert_refused("a.c and main.py");
}

#[test]
fn what_only_looks_like_main_is_no_rival() {
    for text in [
        "// int main() {}",
        "// \\\r\nint main() {}",
        "/* int main() {} */",
        "auto s = \"\\\" int main() {}\";",
        "auto s = R\"x( )\" \nint main() {} )x\";",
        "#if 0\nit's\n#if 1\n#endif\nint main() {}\n#endif",
        "#if 1\n#else\nint main() {}\n#endif",
        "#ifdef TEST\nint main() {}\n#endif",
        "#define RUN \\\n int main() {}",
        "int main(int, char**) noexcept;",
        "struct A { int main() { return 0; } };",
        "namespace a { int main() {} }",
        "int A::main() {}",
        "int domain() { return main(); }",
    ] {
        assert_eq!(open(&[("a.cpp", text.as_bytes()), ("z.cpp", MAIN)]).sources().main, "z.cpp", "{text}");
    }
}

#[test]
fn main_is_found_however_it_is_written() {
    for text in [
        "\u{FEFF}#include <a>\rsigned\nmain /* */ ( void )\n{}",
        "int n = 1'000; char c = '{'; auto main() -> int {}",
        "main(argc, argv) int argc; char **argv; {}",
        "#if 0\n{\n#else\nextern \"C\" { int main() try {} catch (...) {} }\n#endif",
        "#ifdef A\nvoid f(int) {\n#else\nvoid f() {\n#endif\n}\nint main() {}",
    ] {
        open(&[("a.cpp", text.as_bytes()), ("z.cpp", MAIN)]).assert_refused("a.cpp and z.cpp");
    }
}

#[test]
fn without_a_visible_main_the_build_decides() {
    let opened = open(&[("a.c", b"#define GO int main()\nGO {}")]);
    assert_eq!(opened.sources().compile, ["a.c"]);
    opened.assert_noted("define main");
}

#[test]
fn an_included_source_is_built_once() {
    let main = b"#include \"list.h\"\n// #include \"other.cpp\"\nint main() {}";
    let files: &FileList = &[
        ("main.cpp", main),
        ("list.h", b"#include \"list.cpp\""),
        ("list.cpp", b"#include \"list.h\""),
        ("other.cpp", b"//"),
    ];
    assert_eq!(open(files).sources().compile, ["main.cpp", "other.cpp"]);
    assert_eq!(open(&[("all.cpp", b"#include \"main.cpp\""), ("main.cpp", MAIN)]).sources().compile, ["all.cpp"]);
}

#[test]
fn copies_side_folders_and_tools_are_no_rivals() {
    assert_eq!(open(&[("a copy.c", MAIN), ("a.c", MAIN)]).sources().compile, ["a.c"]);
    assert_eq!(
        open(&[("a.c", MAIN), ("b.c", b"//"), ("x/a.c", MAIN), ("x/b.c", b"//")]).sources().compile,
        ["a.c", "b.c"]
    );
    assert_eq!(open(&[("a.c", MAIN), ("old/a.c", OTHER_MAIN), ("gen.py", b"print(1)")]).sources().compile, ["a.c"]);
    assert_eq!(open(&[("a.h", b"//"), ("test/a.c", MAIN)]).sources().compile, ["test/a.c"]);
}

#[test]
fn c_files_beside_cpp_files_are_built_when_the_program_uses_them() {
    let main = b"extern \"C\" {\n#include \"b.h\"\n}\nint main() {}";
    let opened = open_with(&[("a.cpp", main), ("b.h", b"//"), ("b.c", b"int f() {}")], &only("cpp"));
    assert_eq!(opened.sources().compile, ["a.cpp", "b.c"]);
    assert!(opened.text("b.c").starts_with("extern \"C\""));
    assert_eq!(open(&[("a.cpp", MAIN), ("scratch.c", b"?")]).sources().compile, ["a.cpp"]);
    assert_eq!(open(&[("a.c", MAIN), ("scratch.cpp", b"?")]).sources().language, "c");
}

#[test]
fn a_provided_driver_starts_the_program() {
    let with_driver = |files: &FileList, replace| open_with(files, &providing("driver.cpp", MAIN, replace));
    assert_eq!(with_driver(&[("x/list.cpp", b"//")], false).sources().compile, ["driver.cpp", "list.cpp"]);
    assert_eq!(with_driver(&[("list.h", b"//")], true).sources().compile, ["driver.cpp"]);
    assert_eq!(with_driver(&[("own.cpp", OTHER_MAIN)], false).sources().compile, ["own.cpp"]);
    assert_eq!(with_driver(&[("own.cpp", OTHER_MAIN), ("list.h", b"//")], true).sources().compile, ["driver.cpp"]);
    with_driver(&[("own.cpp", OTHER_MAIN)], true).assert_refused("driver.cpp and own.cpp");
}

#[test]
fn java_starts_in_its_class_whatever_the_file_is_called() {
    let main = b"\xEF\xBB\xBFpackage a.b; public class Game { Stack s; public static void main(String[] x) {} }";
    let opened = open(&[("s01.java", main), ("Stack.java", b"class Stack { static void main(String[] x) {} }")]);
    assert_eq!((&*opened.sources().main, &*opened.sources().main_class), ("Game.java", "a.b.Game"));
    assert!(opened.text("Game.java").starts_with("package"));
}

#[test]
fn python_starts_in_the_script_that_no_other_imports() {
    let opened = open(&[("game.py", b"from bag import Bag"), ("bag.py", b"Bag = 1"), ("test_game.py", b"import game")]);
    assert_eq!((&*opened.sources().main, opened.sources().compile.len()), ("game.py", 2));
    open(&[("a.py", b"print(1)"), ("b.py", b"print(2)")]).assert_refused("a.py and b.py");
    let rules = providing("check.py", b"import main", true);
    assert_eq!(open_with(&[("main.py", b"x = 1")], &rules).sources().main, "check.py");
}

#[test]
fn rust_starts_at_its_top_level_main() {
    let opened =
        open(&[("a.rs", b"/* /* */ fn main() {} */ mod t { fn main() {} }"), ("b.rs", b"fn f<'a>() {} fn main() {}")]);
    assert_eq!(opened.sources().main, "b.rs");
}

#[test]
fn a_marker_file_chooses_its_language() {
    let mut rules = any_language();
    rules.languages.push(Language { name: "make".into(), markers: vec!["Makefile".into()], ..Language::default() });
    let opened = open_with(&[("p/Makefile", b"all:"), ("p/a.c", MAIN), ("p/tests/b.c", OTHER_MAIN)], &rules);
    assert_eq!((&*opened.sources().language, opened.names()), ("make", vec!["Makefile", "a.c", "tests/b.c"]));
}

#[test]
fn a_package_is_no_side_folder() {
    let main = b"import com.example.Bag;\nclass Main { static void main(String[] x) {} }";
    assert_eq!(open(&[("Main.java", main), ("com/example/Bag.java", b"class Bag {}")]).sources().compile.len(), 2);
    assert_eq!(open(&[("main.py", b"from template import a"), ("template/a.py", b"#")]).sources().compile.len(), 2);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_gives_sources_among_the_files(
        text in r##"(#include |#if 0|#else|"|'|R"|r#"|/\*|//|\\|\n|<|>|a\.h|\{|\}|\(|\)|main|class |public |é|;){1,16}"##,
        name in "a\\.(cpp|java|rs|py)",
    ) {
        let opened = open(&[(&name, text.as_bytes()), ("a.h", b"//")]);
        if let Ok(sources) = &opened.program {
            prop_assert!(sources.compile.contains(&sources.main));
            prop_assert!(sources.compile.iter().all(|path| opened.files.contains_key(path)));
        }
    }
}
