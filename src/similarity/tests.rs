use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::fingerprint::Base;
use super::pages::Pages;
use super::passage::passages;
use super::regions::matching_lines;
use super::*;

const ORIGINAL: &str = include_str!("../../tests/fixtures/similarity/disguised/original/main.cpp");
const LOOPS: &str = include_str!("../../tests/fixtures/similarity/disguised/loops/main.cpp");

fn file(path: &str, text: &str) -> File {
    File::new(path, text.as_bytes())
}

fn works(path: &str, texts: &[impl AsRef<str>]) -> Vec<Specimen> {
    let work = |(at, text): (usize, &str)| Specimen { id: format!("s{at}"), team: None, files: vec![file(path, text)] };
    texts.iter().map(AsRef::as_ref).enumerate().map(work).collect()
}

fn screen(texts: &[impl AsRef<str>]) -> Screening {
    Screening::new(works("main.cpp", texts), Vec::new(), &[], 0.5)
}

fn score(screening: &Screening, sides: [usize; 2]) -> f64 {
    screening.pairs().iter().find(|pair| pair.sides() == sides).unwrap().score.fraction()
}

/// Statements whose every run has a number in it, so that different ranges share no run.
fn statements(numbers: std::ops::Range<usize>) -> String {
    numbers.map(|number| format!("put({number});\n")).collect()
}

fn program(body: &str) -> String {
    format!("int main() {{\n{body}}}\n")
}

/// The normal form of the code that has an effect.
fn normal(source: &str) -> String {
    let files = [file("main.cpp", source)];
    let list = passages(&files).list;
    let tokens = list.iter().filter(|passage| !passage.idle).flat_map(|passage| &passage.tokens);
    tokens.map(|token| token.text).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_for_loop_is_read_as_a_while_loop() {
    assert_eq!(
        normal("void f() { for (int i = 0, j = n; j > i; ++i, j--) g(i); }"),
        "void f ( ) { i = 0 ; j = n ; while i < j { g ( i ) ; i += 1 ; j -= 1 ; } }"
    );
}

#[test]
fn spellings_of_the_same_code_have_one_normal_form() {
    for [one, other] in [
        ["a[i]++;", "a[i] = a[i] + 1;"],
        ["if (a) f(); else if (b) g();", "if (a) { f(); } else { if (b) { g(); } }"],
        ["if (a) if (b) f(); else g();", "if (a) { if (b) { f(); } else { g(); } }"],
        ["do f(); while (a > b);", "do { f(); } while (b < a);"],
        ["while (f());", "for (; f();) {}"],
        ["for (auto x : xs) f(x);", "for (const auto x : xs) { f(x); }"],
        ["int i; for (i = 0; i < n; i++) f(i);", "{ long i = 0; while (i < n) { { f(i); } i += 1; } }"],
        ["for (;; i++) { if (a) continue; f(); }", "while (true) { if (a) { ++i; continue; } f(); ++i; }"],
        ["std::map<int, std::set<int>> m(9); f(m);", "map<int, set<int> > m(9); /* } */ f(m); // {"],
        ["auto g = [&]() { for (;;) f(); }; g();", "auto g = [&]() { while (1) { f(); } }; g();"],
        ["int d[] = {1, 2}, e = 3; f(d, e);", "int d[] = {1, 2};\nint e = 3; f(d, e);"],
        ["switch (a) { case 1: i++; break; }", "switch (a) { case 1: { i += 1; break; } }"],
        ["f();", "int x = 1; int y = x; if (y) x++; if (0) g(x); (void)y; f();"],
    ] {
        assert_eq!(normal(&program(one)), normal(&program(other)), "{one}");
    }
}

#[test]
fn code_with_an_effect_is_never_idle() {
    for body in ["int x = g();", "int x = 1; if (x) g();", "total = g;", "if (0) f(); else g();", "while (in >> g) {}"]
    {
        assert!(normal(&program(body)).contains(" g "), "{body}");
    }
}

#[test]
fn the_score_is_the_shared_part_of_both_sides() {
    let screening = screen(&[program(&statements(0..100)), program(&statements(0..300))]);
    // 500 runs on each side are shared, and 1,000 on one side are not, at a weight of 21/22.
    assert!((score(&screening, [0, 1]) - 1000.0 / 1954.5).abs() < 0.01);
}

#[test]
fn different_use_of_variables_is_a_difference() {
    let [same, other] = ["a = a * b + a;", "a = b * c + d;"].map(|line| program(&line.repeat(20)));
    assert!(score(&screen(&[same, other]), [0, 1]) < 0.1);
}

#[test]
fn broken_code_is_still_compared() {
    for (good, bad) in
        [("bottom--;\n    }", "bottom--;"), ("if (full) {", "if (full {"), ("int main", "/* \"\nint main")]
    {
        let screening = screen(&[ORIGINAL, &ORIGINAL.replace(good, bad)]);
        assert!(score(&screening, [0, 1]) > 0.6, "{bad}");
    }
}

#[test]
fn every_way_of_saving_a_file_scores_the_same() {
    let wide: Vec<u8> = format!("\u{FEFF}{ORIGINAL}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let mut class = works("main.cpp", &[ORIGINAL, &ORIGINAL.replace('\n', "\r\n"), &ORIGINAL.replace('\n', "\r")]);
    class.push(Specimen { id: "wide".into(), team: None, files: vec![File::new("MAIN.CPP", &wide)] });
    let screening = Screening::new(class, Vec::new(), &[], 1.0);
    assert_eq!(screening.flagged().len(), 6);
}

#[test]
fn other_languages_are_compared_by_tokens() {
    let one = "def total(xs):\n    s = 0\n    for x in xs:\n        s += x * x\n    return s\n";
    let two = "def show(n):\n    while n > 0:\n        print(n % 10, end=' ')\n        n //= 10\n";
    let disguised = format!("{two}# mine\n{}", one.replace('x', "item"));
    let unrelated = "import sys\nprint(sum(int(word) ** 2 for word in sys.stdin.read().split()))\n";
    let screening = Screening::new(works("a.py", &[&format!("{one}{two}"), &disguised, unrelated]), vec![], &[], 0.5);
    assert_eq!([score(&screening, [0, 1]), score(&screening, [0, 2])], [1.0, 0.0]);
}

/// `sharing` of `size` students have the same 70% of their code.
fn ring(sharing: usize, size: usize) -> Screening {
    let student = |at: usize| {
        let own = 1000 * (at + 1);
        program(&(statements(if at < sharing { 0..70 } else { own + 30..own + 100 }) + &statements(own..own + 30)))
    };
    screen(&(0..size).map(student).collect::<Vec<_>>())
}

#[test]
fn a_small_class_does_not_hide_a_pair_or_a_ring() {
    for (sharing, size) in [(2, 2), (2, 3), (5, 5), (5, 6), (5, 10), (8, 10), (20, 200)] {
        let screening = ring(sharing, size);
        assert_eq!(screening.flagged().len(), sharing * (sharing - 1) / 2, "{sharing} of {size}");
        assert_eq!(screening.groups().iter().map(Vec::len).collect::<Vec<_>>(), [sharing]);
    }
}

#[test]
fn code_that_most_of_a_class_shares_counts_for_less() {
    // 70 shared parts at full weight, and 30 unshared at 50/80.
    assert!((score(&ring(2, 60), [0, 1]) - 70.0 / 88.75).abs() < 0.01);
    assert!(score(&ring(55, 60), [0, 1]) < 0.2);
}

#[test]
fn many_copies_of_one_program_do_not_make_it_common_and_bring_a_warning() {
    let screening = screen(&[ORIGINAL; 200]);
    assert_eq!(screening.pairs().last().unwrap().score.fraction(), 1.0);
    assert!(screening.warnings[0].starts_with("200 of 200 students reach 50%"));
    assert_eq!(ring(5, 6).warnings, [""; 0]);
}

#[test]
fn next_to_no_code_is_not_flagged() {
    let screening = screen(&["int main() { return 0; }", "int main() { return 0; }", "// nothing"]);
    assert!(screening.flagged().is_empty());
    assert!(screening.warnings[0].contains("No code of their own was found for s2,"));
    assert!(screening.warnings[1].contains("so short"));
}

#[test]
fn base_code_does_not_count_even_when_disguised_and_pasted_in() {
    let class = [0, 100].map(|from| format!("{LOOPS} void f() {{ {} }}", statements(from..from + 20)));
    assert!(score(&screen(&class), [0, 1]) > 0.9);
    let screening = Screening::new(works("main.cpp", &class), Vec::new(), &[file("given.h", ORIGINAL)], 0.5);
    assert_eq!(score(&screening, [0, 1]), 0.0);
}

#[test]
fn another_edition_of_a_provided_header_does_not_count_but_a_filled_in_one_does() {
    let function = |numbers| format!("void f() {{ {} }}", statements(numbers));
    let with_header = |numbers: std::ops::Range<usize>| {
        let mut class = works("main.cpp", &[1000, 2000].map(|from| program(&(statements(from..from + 10) + "f();"))));
        class.iter_mut().for_each(|work| work.files.push(file("hw/Given.h", &function(numbers.clone()))));
        Screening::new(class, Vec::new(), &[file("Given.h", &function(0..30))], 0.5)
    };
    let edition = with_header(100..150);
    assert_eq!(score(&edition, [0, 1]), 0.0);
    assert!(edition.warnings[0].starts_with("2 submissions have the same Given.h"));
    assert_eq!(with_header(0..60).flagged().len(), 1, "it keeps the provided code");
    assert_eq!(with_header(100..200).flagged().len(), 1, "it outgrows the provided code");
}

#[test]
fn marks_fall_on_the_copied_lines_of_both_sides() {
    let a = [file("a.c", &program(&(statements(0..5) + &statements(10..15) + &statements(20..25))))];
    let b = [file("b.c", "int x = 4;"), file("c.c", &program(&(statements(20..25) + &statements(10..15))))];
    let marked = matching_lines([&a, &b], &Base::default())
        .map(|marks| marks.into_iter().filter_map(|(place, mark)| Some((place, mark?))).collect::<Vec<_>>());
    let lines = |file, from: u32, mark| (from..from + 5).map(move |line| ((file, line), mark));
    assert_eq!(marked[0], lines(0, 6, 1).chain(lines(0, 11, 2)).collect::<Vec<_>>());
    assert_eq!(marked[1], lines(1, 1, 2).chain(lines(1, 6, 1)).collect::<Vec<_>>());
}

#[test]
fn a_large_ring_leaves_a_page_for_a_lower_pair() {
    let mut class = vec![ORIGINAL.to_string(); 40];
    class.extend([0, 10].map(|from| program(&statements(from..from + 50))));
    let screening = screen(&class);
    let pages = Pages::new("task", &screening);
    assert_eq!((screening.flagged().len(), pages.pair_count()), (781, 500));
    assert!(pages.pair(500).unwrap().contains("<title>s40 and s41"));
}

#[test]
fn huge_and_deep_code_gives_a_warning_and_a_bounded_page() {
    for piece in ["{", "if (a)\n", "f(1);\n", "a = ("] {
        let screening = screen(&[piece.repeat(MAX_TOKENS), piece.repeat(MAX_TOKENS) + ORIGINAL]);
        assert!(screening.warnings.iter().any(|warning| warning.contains("tokens were compared for s0 and s1")));
        let pages = Pages::new("task", &screening);
        assert!((1..=pages.pair_count()).all(|page| pages.pair(page).unwrap().len() < 500_000));
    }
}

fn scraps() -> impl Strategy<Value = String> {
    let words =
        "for while do if else case : continue int x y = ++ 0 , ; ; ( ) { } < > [ ] #define \n \" ' /* é \\ main";
    prop::collection::vec(prop::sample::select(words.split(' ').collect::<Vec<_>>()), 0..120).prop_map(|w| w.join(" "))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_is_scored_the_same_in_either_order(a in scraps(), b in scraps(), c in scraps()) {
        let b = format!("{a} {b}");
        let [forward, backward] = [screen(&[&a, &b, &c]), screen(&[&c, &b, &a])];
        prop_assert_eq!(score(&forward, [0, 1]), score(&backward, [1, 2]));
        prop_assert!(score(&forward, [0, 1]) <= 1.0);
        let pages = Pages::new("task", &forward);
        prop_assert!((1..=pages.pair_count()).all(|page| pages.pair(page).is_ok()));
    }
}
