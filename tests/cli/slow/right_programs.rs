//! Right programs pass as they were handed in.

use crate::slow::levels::{Setting, User};
use crate::support::{Place, has_tool, repository, student, students};

/// Each is a student's id, a file's path in their folder, and its content.
type Class<'a> = [(&'a str, &'a str, &'a str)];

/// The one case gives `3 4` and expects `7`.
fn sum_course(keys: &str, class: &Class) -> Place {
    let place = Place::new();
    place.configure(keys);
    place.case("one", "3 4\n", "7\n");
    class.iter().for_each(|(id, path, text)| place.write(&format!("class/{id}/{path}"), text));
    place
}

#[track_caller]
fn assert_all_pass(place: &Place, count: usize) {
    for level in ["namespaces", "landlock"] {
        if (Setting { level, user: User::Ordinary }).is_possible() {
            let results = place.grade(&["--sandbox", level]);
            assert_eq!(students(&results).len(), count);
            for student in students(&results) {
                assert_eq!(student["score"], 100, "at {level}: {student}\n{}", results["failures"]);
            }
        }
    }
}

#[test]
fn submissions_that_other_graders_were_reported_to_fail() {
    if ["gcc", "python3", "javac"].into_iter().all(has_tool) {
        let place = sum_course("limits = { cpu = '20s' }", &[]);
        std::os::unix::fs::symlink(repository("tests/fixtures/right"), place.path("class")).unwrap();
        assert_all_pass(&place, 14);
    }
}

#[test]
fn c_gets_what_plain_gcc_gives_unless_the_course_sets_flags() {
    let posix = "#include <stdio.h>\n#include <string.h>\n#include <time.h>\nint main(void) { char s[9], *rest; \
        struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); fgets(s, 9, stdin); \
        typeof(1) a = *strtok_r(s, \" \", &rest); printf(\"%d\\n\", a + *rest - 96); }";
    let trigraph = "#include <stdio.h>\nint main(void) { printf(\"%d\\n\", (int) sizeof \"why??!\"); }";
    let typo = "#include <math.h>\nint main(void) { return M_PI + M_E + tpyo; }";
    let class = [("posix", "a.c", posix), ("trigraph", "a.c", trigraph)];
    assert_all_pass(&sum_course("", &class), 2);

    let results = sum_course("flags = { c = ['-std=c11', '-O2'] }", &class[..1]).grade(&[]);
    assert_eq!(student(&results, "posix")["status"], "build_failed");
    let told = student(&sum_course("", &[("typo", "a.c", typo)]).grade(&[]), "typo").to_string();
    assert_eq!(told.matches("error:").count(), 1, "{told}");
}

#[test]
fn python_imports_and_files_work_as_in_the_students_editor() {
    if !has_tool("python3") {
        return;
    }
    let ops = "def add(): return sum(map(int, input().split()))\n";
    let place = sum_course(
        "limits = { cpu = '10s' }",
        &[
            ("bare-package", "__main__.py", "from . import ops\nprint(ops.add())"),
            ("bare-package", "ops.py", ops),
            ("project-root", "src/main.py", "import random\nfrom src.util.ops import add\nrandom.seed()\nprint(add())"),
            ("project-root", "src/util/ops.py", ops),
            ("project-root", "random.py", "import src.main"),
            (
                "letter-case",
                "main.py",
                "import queue, pickle\nfrom tools.ops import add\nclass A: pass\n\
                pickle.dumps(A()), queue.SimpleQueue\nif __name__ == '__main__': print(add())",
            ),
            ("letter-case", "Tools/Ops.py", ops),
            ("letter-case", "Queue.py", ""),
            ("standard-name", "code/main.py", "from code.ops import add\nprint(add())"),
            ("standard-name", "code/ops.py", ops),
            ("standard-name", "code/__init__.py", ""),
            ("decomposed", "main.py", "from opérations import add\nprint(add())"),
            ("decomposed", "ope\u{301}rations.py", ops),
            (
                "beside-itself",
                "src/main.py",
                "from pathlib import Path\n\
                print((Path(__file__).parent.parent / 'data' / 'k.txt').read_text())",
            ),
            ("beside-itself", "data/k.txt", "7"),
        ],
    );
    place.write("class/latin-1.py", b"# Huffman coding\nprint(len('caf\xE9') + 3)\n");
    assert_all_pass(&place, 7);
}

#[test]
fn java_can_fill_its_memory_and_no_more() {
    if !has_tool("javac") {
        return;
    }
    let holding = |mib: u32| {
        format!(
            "public class Main {{ public static void main(String[] x) throws Exception {{ \
             byte[] all = new byte[{mib} << 20]; all[9] = (byte) Main.class.getResourceAsStream(\"/k.txt\").read(); \
             System.out.println((char) all[9]); }} }}"
        )
    };
    let (nearly_all, more) = (holding(116), holding(130));
    let place = sum_course(
        "limits = { cpu = '20s', memory = '128MiB' }",
        &[
            ("nearly-all", "src/main/java/Main.java", &nearly_all),
            ("nearly-all", "src/main/java/Scratch.java", "class Scratch { int unfinished }"),
            ("nearly-all", "src/main/resources/k.txt", "7"),
            ("more", "Main.java", &more),
        ],
    );
    let results = place.grade(&[]);
    assert_eq!(student(&results, "nearly-all")["score"], 100, "{results}");
    assert_eq!(student(&results, "more")["cases"][0]["verdict"], "memory_limit");
}

const SEVEN: &str = "int puts(const char *); int main(void) { puts(\"7\"); }";

#[test]
fn a_courses_own_make_gets_every_file_and_names_what_is_missing() {
    if !has_tool("make") {
        return;
    }
    let place = sum_course(
        "languages = ['make']\n[languages.make]\nmarkers = ['Makefile']\nbuild = ['make']\nrun = ['{dir}/main']",
        &[
            ("includes-a-file", "Makefile", "include flags.mk\nmain: a.c\n\tcc $(OUT) a.c"),
            ("includes-a-file", "flags.mk", "OUT = -o main"),
            ("includes-a-file", "a.c", SEVEN),
            ("includes-a-dotfile", "Makefile", "main: a.c\n\tcc -o main a.c\ninclude .depend"),
            ("includes-a-dotfile", ".depend", "a.o: a.c"),
            ("includes-a-dotfile", "a.c", SEVEN),
            ("other-target", "Makefile", "hw1: a.c\n\tcc -c a.c\n\tcc -o hw1 a.o"),
            ("other-target", "a.c", SEVEN),
        ],
    );
    let results = place.grade(&[]);
    assert_eq!(["includes-a-file", "includes-a-dotfile"].map(|id| student(&results, id)["score"].clone()), [100; 2]);
    let other = student(&results, "other-target");
    assert_eq!(other["status"], "build_failed");
    assert!(other.to_string().contains("The build made no main. It made hw1."), "{other}");
}

#[test]
fn the_built_in_make_is_used_only_where_it_is_named_and_runs_only_what_it_built() {
    if !has_tool("make") {
        return;
    }
    let class = [
        ("any-name", "makefile", "bin/hw1: a.c\n\tcc -o bin/hw1 a.c"),
        ("any-name", "bin/.gitkeep", ""),
        ("any-name", "a.c", SEVEN),
        ("stale", "Makefile", "all:\n\ttrue"),
        ("stale", "program", "#!/bin/sh\necho 7"),
        ("stale", "a.c", SEVEN),
    ];
    let results = sum_course("languages = ['make']", &class).grade(&[]);
    assert_eq!(student(&results, "any-name")["score"], 100, "{results}");
    assert_eq!(student(&results, "stale")["status"], "build_failed");
    assert_all_pass(&sum_course("", &class), 2);
}

#[test]
fn a_command_starts_each_executable_that_make_left() {
    if !has_tool("make") {
        return;
    }
    let makefile = "all: a.c\n\tcc -o first a.c\n\tmkdir bin\n\tcp first bin/second";
    let class = [("two", "Makefile", makefile), ("two", "a.c", SEVEN)];
    assert_all_pass(&sum_course("languages = ['make']\ncommand = './first > /dev/null && ./second'", &class), 1);
    assert_all_pass(&sum_course("languages = ['make']\nprogram = 'second'", &class), 1);
    let place = sum_course("languages = ['make']", &class);
    place.grader(&["check", "double", "class/two"]).exits(1).prints("made no program. It made first and bin/second.");
}

#[test]
fn a_memory_limit_that_nothing_fits_in_leaves_a_courses_own_language_ungraded() {
    let place = sum_course("limits = { memory = '1MiB' }", &[("right", "a.sh", "echo 7")]);
    place.grader(&["grade", "double", "class"]).exits(3).tells("even an empty sh program");
    assert_eq!(student(&place.json("results/double/results.json"), "right")["status"], "ungraded");
}

#[test]
fn what_works_on_a_students_machine_works_here() {
    if !["gcc", "javac"].into_iter().all(has_tool) {
        return;
    }
    let twice_signalled = "#include <signal.h>\n#include <stdio.h>\nint n = 5;\nvoid count(int s) { n++; }\n\
        int main(void) { signal(SIGINT, count); raise(SIGINT); raise(SIGINT); printf(\"%d\\n\", n); }";
    let with_tests = "#ifdef TEST\n#include <gtest/gtest.h>\n#endif\nint seven() { return 7; }";
    let calls = "#include <cstdio>\nint seven();\nint main() { std::printf(\"%d\\n\", seven()); }";
    let bundle = "public class Main { public static void main(String[] a) { \
        System.out.println(java.util.ResourceBundle.getBundle(\"messages\").getString(\"sum\")); } }";
    let logs = "#include <stdio.h>\nint main(void) { if (fopen(\"logs/run.txt\", \"w\")) puts(\"7\"); }";
    let class = [
        ("handler", "a.c", twice_signalled),
        ("switched-off-tests", "main.cpp", calls),
        ("switched-off-tests", "sum.cpp", with_tests),
        ("bundle", "Main.java", bundle),
        ("bundle", "messages.properties", "sum=7\n"),
        ("empty-folder", "a.c", logs),
        ("empty-folder", "logs/.gitkeep", ""),
    ];
    assert_all_pass(&sum_course("limits = { cpu = '20s' }", &class), 4);
}

#[test]
fn a_program_is_told_the_name_that_the_course_gives_it() {
    let usage = "int puts(const char *); int main(int count, char **words) { puts(words[0]); }";
    let place = sum_course("program = 'wgrep'", &[("usage", "a.c", usage)]);
    place.case("one", "", "./wgrep\n");
    assert_all_pass(&place, 1);
}

#[test]
fn a_cargo_projects_library_is_built_first() {
    if !has_tool("rustc") {
        return;
    }
    let (manifest, library) = ("[package]\nname = 'my-sum'", "mod parts; pub fn seven() -> u8 { crate::parts::SEVEN }");
    let class = [
        ("library", "hw/Cargo.toml", manifest),
        ("library", "hw/src/lib.rs", library),
        ("library", "hw/src/parts.rs", "pub const SEVEN: u8 = 7;"),
        ("library", "hw/src/main.rs", "use my_sum::seven; fn main() { println!(\"{}\", seven()); }"),
        ("module", "Cargo.toml", manifest),
        ("module", "src/lib.rs", "pub use crate::SIX;"),
        ("module", "src/main.rs", "mod lib; pub const SIX: u8 = 6; fn main() { println!(\"{}\", lib::SIX + 1); }"),
    ];
    assert_all_pass(&sum_course("", &class), 2);
}
