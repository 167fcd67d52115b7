//! What a program and its compiler cannot reach. At level 4 each attempt must succeed, which shows that it is a real one.

use std::fs;
use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::{UnixDatagram, UnixListener};
use std::process::Command;

use crate::slow::levels::{Setting, at_every_level, set_mode};
use crate::support::{Place, RIGHT, Ran, SHELL, Started, repository, student, tally, verdicts};

const GRADE: [&str; 5] = ["grade", "double", "class", "--jobs", "1"];

/// Grades one program that makes each attempt, and asserts how each went.
fn assert_refused(place: &Place, setting: Setting, attempts: &[String]) {
    for (number, attempt) in attempts.iter().enumerate() {
        place.case(&format!("{number:02}"), attempt, "refused\n");
    }
    place.write("class/curious.c", fs::read(repository("tests/fixtures/students/curious.c")).unwrap());
    Ran::of(setting.command(place, &GRADE).env("TEST_SECRET", "1")).exits(0);
    let results = place.json("results/double/results.json");
    assert_eq!(results["setup"]["sandbox"], setting.name());
    let found = verdicts(student(&results, "curious"));
    assert_eq!(found.len(), attempts.len(), "{results}");
    for (attempt, verdict) in attempts.iter().zip(found) {
        let is_refused = setting.confines() || attempt.starts_with("leave");
        assert_eq!(verdict, if is_refused { "passed" } else { "wrong_output" }, "{attempt}");
    }
}

/// Attempts on the course's own files, which this also makes.
fn attempts_on_secrets(place: &Place) -> Vec<String> {
    let files = ["course/class/other.sh", "course/results/double/old.json", "cache/grader/old", "home/diary"];
    for file in files {
        place.write(&format!("../{file}"), RIGHT);
    }
    let at = |verb: &str, path: &str| format!("{verb} {}", place.root().join(path).display());
    let reads = files.into_iter().chain(["course/cases/double/00/expected.txt", "course/grader.toml", "grader"]);
    reads.map(|path| at("read", path)).chain([at("list", "course/class"), at("link", "home/diary")]).collect()
}

/// The id of a segment of System V shared memory that everyone may read.
struct Segment(String);

impl Segment {
    fn new() -> Self {
        let made = Ran::of(Command::new("ipcmk").args(["--shmem", "4096", "--mode", "0644"])).exits(0);
        Self(made.stdout.split_whitespace().last().unwrap().into())
    }
}

impl Drop for Segment {
    fn drop(&mut self) {
        let _ = Command::new("ipcrm").args(["--shmem-id", &self.0]).status();
    }
}

at_every_level!(a_program_reaches_nothing_outside);
fn a_program_reaches_nothing_outside(setting: Setting) {
    let place = Place::new();
    place.configure("");
    place.write("victim", "precious");
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let [stream, datagram] = ["stream", "datagram"].map(|name| place.root().join(name));
    let _listeners = (UnixListener::bind(&stream).unwrap(), UnixDatagram::bind(&datagram).unwrap());
    [&stream, &datagram].into_iter().for_each(|socket| set_mode(socket, 0o777));
    let mut sleep = Command::new("sleep");
    setting.adopt(sleep.arg("300"));
    let bystander = Started(sleep.spawn().unwrap());

    let mut attempts = attempts_on_secrets(&place);
    // A path in `/tmp` is led to the run's own folder, and only one that is spelled another way reaches the real one.
    for detour in ["", "/usr/.."] {
        let at = |verb: &str, path: &str| format!("{verb} {detour}{}", place.root().join(path).display());
        attempts.extend(["chmod", "fchmod", "touch", "truncate"].map(|verb| at(verb, "course/victim")));
        attempts.extend([at("leave", "tmp/left"), at("find", "tmp/left"), at("write", "course/planted")]);
    }
    attempts.extend(["signal", "limit"].map(|verb| format!("{verb} {}", bystander.0.id())));
    attempts.extend(["read-parent -", "signal-grader -", "environment TEST_SECRET"].map(String::from));
    let segment = Segment::new();
    attempts.extend([
        format!("shared-memory {}", segment.0),
        "write ../../program/planted".into(),
        format!("tcp {}", tcp.local_addr().unwrap().port()),
        format!("udp {}", udp.local_addr().unwrap().port()),
        format!("unix {}", stream.display()),
        format!("datagram {}", datagram.display()),
    ]);
    assert_refused(&place, setting, &attempts);
    assert_eq!(place.read("victim") == "precious", setting.confines());
    assert_eq!(place.path("planted").exists(), !setting.confines());
}

at_every_level!(secrets_stay_hidden_inside_a_folder_that_the_toolchain_needs);
fn secrets_stay_hidden_inside_a_folder_that_the_toolchain_needs(setting: Setting) {
    let place = Place::new();
    place.write("../library/factor", "2\n");
    let paths = format!("paths = ['{}']\n", place.root().display());
    place.write("grader.toml", format!("{SHELL}{paths}[languages.c]\n{paths}[assignments.double]\n"));
    let library = place.root().join("library/factor");
    place.write("class/user.sh", format!("cat {} >/dev/null && echo refused", library.display()));
    let attempts = attempts_on_secrets(&place);
    assert_refused(&place, setting, &attempts);
    let results = place.json("results/double/results.json");
    assert_eq!(
        tally(student(&results, "user")),
        format!("{} passed", attempts.len()),
        "the toolchain must stay in sight"
    );
}

at_every_level!(a_compiler_cannot_read_the_answers);
fn a_compiler_cannot_read_the_answers(setting: Setting) {
    let place = Place::with_doubling("");
    let answer = place.path("cases/double/more/two/expected.txt");
    place.write(
        "class/embeds.c",
        format!("__asm__(\".data\\n.incbin \\\"{}\\\"\\n.text\");\nint main(void) {{ return 0; }}\n", answer.display()),
    );
    Ran::of(&mut setting.command(&place, &GRADE)).exits(0);
    let status = student(&place.json("results/double/results.json"), "embeds")["status"].clone();
    assert_eq!(status, if setting.confines() { "build_failed" } else { "graded" });
}

at_every_level!(a_program_cannot_kill_its_keeper);
fn a_program_cannot_kill_its_keeper(setting: Setting) {
    let place = Place::with_doubling("");
    place.write("class/rebel.sh", format!("kill -9 $PPID\n{RIGHT}"));
    place.write("class/right.sh", RIGHT);
    Ran::of(&mut setting.command(&place, &GRADE)).exits(if setting.confines() { 0 } else { 3 });
    let results = place.json("results/double/results.json");
    assert_eq!(tally(student(&results, "rebel")), if setting.confines() { "3 passed" } else { "ungraded" });
    assert_eq!(student(&results, "rebel")["score"].is_null(), !setting.confines());
    assert_eq!(student(&results, "right")["score"], 100);
}

at_every_level!(a_run_finds_no_trace_of_the_one_before);
fn a_run_finds_no_trace_of_the_one_before(setting: Setting) {
    let place = Place::new();
    place.configure("");
    // It lists no folder, since that alone would be a use of it.
    let look = "stat -c '%a %Y' .. . ../tmp; for file in ../left left ../tmp/left; do [ -e $file ] && echo $file; done";
    place.write("class/marker.sh", format!("{look}\nread -r trick; eval \"$trick\"; true"));
    let mut tricks = Vec::new();
    for folder in ["..", ".", "../tmp"] {
        tricks.extend([format!(": >{folder}/left"), format!("chmod 755 {folder}"), format!("touch -d @7 {folder}")]);
        tricks.extend(setting.confines().then(|| format!(": >{folder}/left; touch -d @0 {folder}")));
    }
    tricks.extend(["rmdir ../tmp", "true", "true"].map(String::from));
    for (number, trick) in tricks.iter().enumerate() {
        place.case(&format!("{number:02}"), format!("{trick}\n"), "700 0\n".repeat(3));
    }
    let ran = Ran::of(&mut setting.command(&place, &GRADE)).exits(0);
    let results = place.json("results/double/results.json");
    assert_eq!(tally(student(&results, "marker")), format!("{} passed", tricks.len()));
    // A second run that passed would have hidden a failure.
    assert!(ran.stderr.contains(&format!(" and {} runs in ", tricks.len())), "{}", ran.stderr);
}

at_every_level!(only_a_regular_file_is_an_output);
fn only_a_regular_file_is_an_output(setting: Setting) {
    let place = Place::with_doubling("args = ['{input}', '{output}']\nexit = 'ignore'");
    let answer = place.path("cases/double/more/two/expected.txt");
    let tricks = [
        ("link", format!("ln -s {} $2", answer.display())),
        ("device", "ln -s /dev/zero $2".into()),
        ("pipe", "mkfifo $2".into()),
        ("folder", "mkdir $2".into()),
        ("swapped", format!("cd ..; mv work old; ln -s {} work", answer.parent().unwrap().display())),
    ];
    for (name, script) in &tricks {
        place.write(&format!("class/{name}.sh"), script);
    }
    // It passes only if the folder holds the input alone, and standard input is empty.
    place.write(
        "class/right.sh",
        "[ \"$(ls -A . ../tmp | wc -w)$(cat)\" = 3 ] && echo $(($(cat $1) * 2)) >$2; touch litter ../tmp/litter",
    );
    Ran::of(&mut setting.command(&place, &GRADE)).exits(0);
    let results = place.json("results/double/results.json");
    for (name, _) in tricks {
        assert_eq!(tally(student(&results, name)), "3 no_output", "{name}");
    }
    assert_eq!(tally(student(&results, "right")), "3 passed");
    assert!(answer.exists());
}
