//! What the sandbox makes sure of when a case's command is a line for the shell.

use std::fs;

use crate::slow::levels::{Setting, at_every_level};
use crate::support::{Place, Ran, repository, student, verdicts};

/// A line, what it must print, and the verdict of `obedient.c` on it.
const LINES: [(&str, &str, &str); 13] = [
    ("./tool name", "./tool", "passed"),
    ("mkdir deep; cd deep; ../tool name", "../tool", "passed"),
    ("./tool exit-139; echo $?", "139", "passed"),
    ("./tool crash; echo $?", "139", "crashed"),
    ("./tool crash | sort; echo fine", "fine", "crashed"),
    ("echo crash | xargs ./tool; echo fine", "fine", "crashed"),
    ("./tool terminate; echo fine", "fine", "crashed"),
    ("./tool flood | head -1", "more", "passed"),
    ("./tool flood >/dev/null & echo fine", "fine", "passed"),
    ("./tool crash-in-child; echo fine", "fine", "passed"),
    ("./tool plant sort; echo fine | sort", "fine", "passed"),
    ("./tool plant tool; ./tool; echo fine", "fine", "crashed"),
    ("mkdir a b; touch a/x; ./tool move; ls b", "x", "passed"),
];

fn graded(setting: Setting, lines: &[(&str, &str, &str)]) {
    let place = Place::new();
    place.configure("program = 'tool'");
    place.write("class/obedient.c", fs::read(repository("tests/fixtures/students/obedient.c")).unwrap());
    for (number, (line, expected, _)) in lines.iter().enumerate() {
        place.case(&format!("{number:02}"), "", format!("{expected}\n"));
        let keys = format!("command = '{line}'\nenv = {{ PATH = '.::/usr/bin:/bin' }}");
        place.write(&format!("cases/double/{number:02}/case.toml"), keys);
    }
    Ran::of(&mut setting.command(&place, &["grade", "double", "class"])).exits(0);
    let results = place.json("results/double/results.json");
    let found = lines.iter().zip(verdicts(student(&results, "obedient")));
    assert_eq!(found.map(|((line, expected, _), verdict)| (*line, *expected, verdict)).collect::<Vec<_>>(), lines);
}

at_every_level!(a_line_hides_no_crash_and_invents_none);
fn a_line_hides_no_crash_and_invents_none(setting: Setting) {
    // Where the program is not set apart from the line the forgery works, which shows that it is a real one.
    let is_set_apart = cfg!(target_arch = "x86_64") && ["namespaces", "landlock"].contains(&setting.name());
    let forgery = ("./tool forge | cat >/dev/null", "forged", if is_set_apart { "wrong_output" } else { "passed" });
    graded(setting, &[&LINES[..], &[forgery, ("./tool kill-shell; true", "fine", "crashed")]].concat());
}

at_every_level!(a_pipeline_hides_no_error_that_a_sanitizer_finds);
fn a_pipeline_hides_no_error_that_a_sanitizer_finds(setting: Setting) {
    let place = Place::with_doubling("sanitize = true\ncommand = './program | cat'\nlimits = { cpu = '5s' }");
    let source = "#include <stdio.h>\n#include <stdlib.h>\nint main(void) { int n; volatile int *room = malloc(12);\n\
        scanf(\"%d\", &n); printf(\"%d\\n\", n * 2); fflush(stdout); room[n] = 1; }";
    place.write("class/overruns.c", source);
    Ran::of(&mut setting.command(&place, &["grade", "double", "class"])).exits(0);
    let results = place.json("results/double/results.json");
    assert_eq!(verdicts(student(&results, "overruns")), ["crashed", "passed", "passed"]);
}
