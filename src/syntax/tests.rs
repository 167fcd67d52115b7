use super::*;

const PATHS: [&str; 5] = ["a.c", "a.cpp", "A.java", "a.py", "a.rs"];

fn source(path: &str, text: impl AsRef<[u8]>) -> Source {
    Source::new(Syntax::of_file(path), path, text.as_ref())
}

#[test]
fn every_query_compiles() {
    for topic in [Topic::Text, Topic::Summary, Topic::Definitions, Topic::Statements] {
        PATHS.iter().for_each(|path| assert!(source(path, "").find(topic).len() <= 1));
    }
}

#[test]
fn each_language_has_its_own_comments_and_strings() {
    for (path, text, expected) in [
        ("a.cpp", "\u{FEFF}a/*b*/1'000 '\\'' // c\\\r\nd\nR\"x()\")x\"", "a·1'000·'\\''·R\"x()\")x\""),
        ("a.c", "a /* open\nnext 'rest of line\nb", "a·open·next·'rest of line·b"),
        (
            "A.java",
            "class É { String s = \"\"\"\n\"a\"\n\"\"\"; } // b",
            "class·É·{·String·s·=·\"\"\"\n\"a\"\n\"\"\"·;·}",
        ),
        ("a.py", "\u{FEFF}a // b # c\r'''d\n'''\nf'{e}g'", "a·/·/·b·'''d\n'''·f'{e}g'·e"),
        ("a.rs", "/* /* */ */ f!(&'a 'b' r#\"\"\"#);", "f·!·(·&·'·a·'b'·r#\"\"\"#·)·;"),
        ("a.sh", "a 'b c' # d", "a·'b c'"),
    ] {
        let source = source(path, text);
        assert_eq!(source.tokens().iter().map(Token::spelling).collect::<Vec<_>>().join("·"), expected);
    }
}

#[test]
fn a_mistake_elsewhere_does_not_hide_main() {
    for (path, text) in [
        ("a.c", "void f() { if (a) {\nint main() { return 0; }"),
        ("a.cpp", "int main() { for (;;) { if (a { f(); }"),
        ("A.java", "public class A { void f( { public static void main(String[] a) { if (a {"),
        ("a.rs", "fn f( { fn main() { let"),
    ] {
        assert_eq!(source(path, text).summary().defines_main, Truth::Yes, "{text}");
    }
}

#[test]
fn a_file_that_is_too_long_is_parsed_in_part_and_still_gives_its_main_and_includes() {
    let text = format!("/*{}*/\n#include \"a.h\"\nint main() {{}}", " ".repeat(2 << 20));
    let source = source("a.c", &text);
    assert!(source.parsed().length < text.len());
    assert_eq!((source.summary().defines_main, source.directives.includes.len()), (Truth::Yes, 1));
}

/// Without its bounds the parser would take minutes, or many GiB, over such text.
#[test]
fn text_that_is_nothing_like_code_is_cut_short_and_long_tables_are_not() {
    for text in ["a<".repeat(100_000), "{".repeat(100_000), "a=*;".repeat(100_000), "/* \nx;".repeat(100_000)] {
        assert!(source("A.java", &text).parsed().length < text.len() / 2);
    }
    let table =
        format!("int a[][2] = {{{}}};\n{}", "{A, f(B)},".repeat(2_000), "void f() { g(a < b); }\n".repeat(2_000));
    assert!(source("a.c", table).parsed().unsure.is_empty());
}

#[test]
fn deep_and_tangled_text_is_read_without_a_crash() {
    for piece in ["{", "(", "a<", "if (a) ", "\\'", "class A { ", "f'{", "a.", ") ( ] x", "void f() {", "\u{0}é"] {
        for source in PATHS.map(|path| source(path, piece.repeat(3_000))) {
            assert_eq!(source.summary().defines_main, Truth::No);
            assert!(definitions::Definitions::of(&source).loops.is_empty());
        }
    }
}

#[test]
fn the_innermost_loop_round_all_the_lines_is_found() {
    let text = "int main() {
        while (1) {
            // for ever
            for (i = 0; i < n; i++)
                if (a[i]) b();
                else { c(\"}\"); }
            n--;
        }
        do
            n++;
        while (n);
        return 0;
    }";
    for (lines, expected) in
        [(4..=6, Some(4)), (4..=7, Some(2)), (7..=7, Some(2)), (10..=11, Some(9)), (12..=12, None), (7..=10, None)]
    {
        assert_eq!(source("a.c", text).enclosing_loop(lines.clone()), expected, "{lines:?}");
    }
}
