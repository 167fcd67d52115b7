//! Waiting is seen in every way that programs wait, at every level and under load. Servers are kept apart.

use std::net::TcpListener;
use std::sync::atomic::{AtomicBool, Ordering};

use super::levels::{Setting, at_every_level};
use crate::support::{Place, Ran, has_tool, student, students, tally};
use crate::talk::{course, summaries};

const NODE: &str = "[languages.node]\nextensions = ['js']\nrun = ['node', '{dir}/{main}']\n";
const C_START: &str = "#include <poll.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <sys/epoll.h>\n#include <sys/select.h>\n#include <unistd.h>\n";

/// Each prompts twice, after a nap in which nothing may be typed, and prints the sum.
fn adders() -> Vec<(&'static str, String)> {
    let in_c = |wait: &str| {
        format!(
            "{C_START}int ask(void) {{ int n; usleep(20000); printf(\"N: \"); fflush(stdout); {wait} scanf(\"%d\", &n); return n; }}\n\
             int main(void) {{ int n = ask(); printf(\"%d\\n\", n + ask()); }}"
        )
    };
    let epoll = "int e = epoll_create1(0); struct epoll_event v = {EPOLLIN}; epoll_ctl(e, EPOLL_CTL_ADD, 0, &v); epoll_wait(e, &v, 1, -1);";
    let java = "public class Main { public static void main(String[] a) throws Exception { var in = new java.util.Scanner(System.in); int sum = 0;
                for (int i = 0; i < 2; i++) { Thread.sleep(20); System.out.print(\"N: \"); sum += in.nextInt(); } System.out.println(sum); } }";
    let node = "const io = require('readline').createInterface({ input: process.stdin, output: process.stdout });
                io.question('N: ', a => io.question('N: ', b => { console.log(String(+a + +b)); io.close(); }));";
    vec![
        ("scanf.c", in_c("")),
        ("poll.c", in_c("struct pollfd p = {0, POLLIN}; poll(&p, 1, -1);")),
        ("select.c", in_c("fd_set s; FD_ZERO(&s); FD_SET(0, &s); select(1, &s, 0, 0, 0);")),
        ("epoll.c", in_c(epoll)),
        ("input.py", "import time\ntime.sleep(0.02)\nprint(int(input('N: ')) + int(input('N: ')))".into()),
        ("editor.py", "import readline\nprint(int(input('N: ')) + int(input('N: ')))".into()),
        ("scanner/Main.java", java.into()),
        ("node.js", node.into()),
        ("children.sh", "ask() { sleep 0.02; printf 'N: ' >/dev/stderr; head -n 1 /dev/tty; }; sleep 100 & echo $(($(ask) + $(ask)))".into()),
    ]
}

fn adding_course(programs: &[(&str, String)], count: usize) -> Place {
    let case = |n: usize| {
        format!("[[case]]\nname = '{n}'\ninput = \"{n}\\n1\\n\"\nexpected = \"N: {n}\\nN: 1\\n{}\\n\"\n", n + 1)
    };
    let keys = format!("terminal = true\nlimits = {{ cpu = '5s', wall = '30s' }}\n{NODE}");
    let place = course(&keys, &(0..count).map(case).collect::<String>(), &[]);
    programs.iter().for_each(|(path, source)| place.write(&format!("class/{path}"), source));
    place
}

at_every_level!(every_way_of_waiting_gives_the_same_screen);
fn every_way_of_waiting_gives_the_same_screen(setting: Setting) {
    if !["gcc", "python3", "javac", "node"].into_iter().all(has_tool) {
        return;
    }
    let place = adding_course(&adders(), 2);
    Ran::of(&mut setting.command(&place, &["grade", "double", "class"])).exits(0);
    for one in students(&place.json("results/double/results.json")) {
        assert_eq!(tally(one), "2 passed", "{one}");
    }
}

#[test]
fn load_changes_no_screen() {
    if !has_tool("gcc") {
        return;
    }
    let quick: Vec<_> =
        adders().into_iter().take(4).map(|(path, source)| (path, source.replace("usleep(20000);", ""))).collect();
    let (place, is_done) = (adding_course(&quick, 250), AtomicBool::new(false));
    let ran = std::thread::scope(|scope| {
        for _ in 0..2 * std::thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                while !is_done.load(Ordering::Relaxed) {
                    std::hint::spin_loop()
                }
            });
        }
        let ran = place.grader(&["grade", "double", "class", "--jobs", "8"]);
        is_done.store(true, Ordering::Relaxed);
        ran
    });
    ran.exits(0).tells("and 1000 runs");
    for one in students(&place.json("results/double/results.json")) {
        // A wrong screen that a second run put right would have made the program unstable.
        assert_eq!((tally(one), one.get("unstable")), ("250 passed".into(), None));
    }
}

at_every_level!(a_shell_stops_and_resumes_its_jobs);
fn a_shell_stops_and_resumes_its_jobs(setting: Setting) {
    let turns = "{ send = 'sleep 1000' }, { key = 'ctrl-z' }, { expect = 'Stopped' }, { send = 'fg' }, { key = 'ctrl-c' }, \
                 { send = 'echo $?' }, { expect = '^130$' }, { key = 'ctrl-d' }";
    let place = course("", &format!("[[case]]\nname = 'a'\ndialogue = [{turns}]"), &[("a", "exec bash --norc")]);
    Ran::of(&mut setting.command(&place, &["check", "double", "class/a.sh"])).exits(0);
}

at_every_level!(a_program_reaches_no_terminal_but_its_own);
fn a_program_reaches_no_terminal_but_its_own(setting: Setting) {
    if !setting.confines() || !has_tool("python3") {
        return;
    }
    let ours = rustix::pty::openpt(rustix::pty::OpenptFlags::RDWR | rustix::pty::OpenptFlags::NOCTTY).unwrap();
    rustix::pty::unlockpt(&ours).unwrap();
    let name = rustix::pty::ptsname(&ours, Vec::new()).unwrap().into_string().unwrap();
    let place = course("terminal = true", "[[case]]\nname = 'a'\nexpected = \"refused\\n\"", &[]);
    let source = format!(
        "import fcntl, termios, os\ntry:\n    if os.ttyname(0) != '{name}': open('{name}', 'w').write('reached\\n')\nexcept OSError: pass\n\
         try: fcntl.ioctl(0, termios.TIOCSTI, b'x')\nexcept OSError: print('refused')"
    );
    place.write("a.py", source);
    Ran::of(&mut setting.command(&place, &["check", "double", "a.py"])).exits(0);
    assert_eq!(rustix::io::ioctl_fionread(&ours), Ok(0));
}

#[test]
fn output_that_was_never_flushed_is_named() {
    if has_tool("gcc") {
        let place = course("", "[[case]]\nname = 'a'\ndialogue = [{ expect = 'Name' }, { send = 'a' }]", &[]);
        place
            .write("a.c", format!("{C_START}int main(void) {{ char line[9]; printf(\"Name: \"); read(0, line, 9); }}"));
        place.grader(&["check", "double", "a.c"]).exits(1).prints("at step 1 of 2").prints("never flushed");
    }
}

#[test]
fn a_program_that_polls_between_the_shortest_naps_gets_its_key() {
    if has_tool("gcc") {
        // It gives up after a number of naps, long before it would count as spinning.
        let place =
            course("limits = { cpu = '9s' }", "[[case]]\nname = 'a'\ndialogue = [{ key = 'ctrl-c' }]\nexit = 130", &[]);
        place.write("a.c", format!("{C_START}int main(void) {{ for (int n = 0; n < 10000; n++) usleep(100); }}"));
        place.grader(&["check", "double", "a.c"]).exits(0);
    }
}

const C_SERVER: &str = r#"#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(int count, char **words) {
    usleep(50000);
    struct sockaddr_in address = {AF_INET, htons(atoi(words[1]))};
    int server = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(server, (struct sockaddr *)&address, sizeof address) || listen(server, 4)) return 1;
    for (int visits = 1;; visits++) {
        char request[999];
        int client = accept(server, 0, 0);
        read(client, request, sizeof request);
        dprintf(client, "HTTP/1.0 200 OK\r\n\r\n%d", visits);
        close(client);
        /* FAULT */
    }
}
"#;
const PYTHON_SERVER: &str = "import http.server, itertools, sys
visits = itertools.count(1)
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(str(next(visits)).encode())
http.server.HTTPServer(('', int(sys.argv[1])), Handler).serve_forever()
";

#[test]
fn thirty_servers_listen_on_one_port_at_once_and_reach_nothing_else() {
    if !["gcc", "python3", "curl"].into_iter().all(has_tool) {
        return;
    }
    let ours = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = ours.local_addr().unwrap().port();
    let visit = |n: u32| format!("[[case]]\nname = '{n}'\ncommand = 'curl -s localhost:{port}'\nexpected = '{n}'\n");
    let cases = format!("sequence = true\nbackground = './program {port}'\n{}", [1, 2, 3].map(visit).concat());
    let place = course("network = 'loopback'\nlimits = { cpu = '5s', wall = '20s' }", &cases, &[("deaf", "exit 0")]);
    for number in 0..15 {
        place.write(&format!("class/c{number}.c"), format!("{C_SERVER}// {number}"));
        place.write(&format!("class/p{number}.py"), format!("{PYTHON_SERVER}# {number}"));
    }
    place.write("class/crashes.c", C_SERVER.replace("/* FAULT */", "if (visits == 2) abort();"));
    let results = place.grade(&["--jobs", "30"]);
    assert_eq!(students(&results).iter().filter(|one| tally(one) == "3 passed").count(), 30, "{results}");
    assert_eq!(tally(student(&results, "crashes")), "2 crashed, 1 passed");
    assert_eq!(summaries(&results, "deaf")[0], format!("crashed: `./program {port}` never listened for a connection"));
    ours.set_nonblocking(true).unwrap();
    assert!(ours.accept().is_err());
    place.grader(&["grade", "double", "class", "--sandbox", "2"]).exits(2).tells("a loopback of its own");
}

#[test]
fn a_broken_question_in_c_costs_only_its_own_cases() {
    if !has_tool("gcc") {
        return;
    }
    let case = |n: u32| format!("[[case]]\nname = '{n}'\nmain = 'q{n}.c'\nexpected = '{n}'\n");
    let place = course("", &[1, 2, 3].map(case).concat(), &[]);
    for (path, source) in [
        ("q1.c", "#include <stdio.h>\n#include \"one.h\"\nint main(void) { printf(\"%d\", one()); }"),
        ("one.h", "int one(void);"),
        ("one.c", "int one(void) { return 1; }"),
        ("q2.c", "int mian( {"),
        ("two.c", "int two( {"),
        ("q3.c", "#include <stdio.h>\nint main(void) { printf(\"3\"); }"),
        ("scratch.c", "int main(void) {}"),
    ] {
        place.write(&format!("class/a/{path}"), source);
    }
    assert_eq!(summaries(&place.grade(&[]), "a"), ["", "build failed: q2.c is missing or does not build", ""]);
}

#[test]
fn a_search_that_is_given_up_gives_no_grade() {
    let case = "[[case]]\nname = 'a'\ncompare = 'regex'\nexpected = '^(?=a)(a+)+\\1b'\n";
    let place = course(
        "",
        case,
        &[("found", "echo aaaab"), ("other", "echo b"), ("long", &format!("echo {}", "a".repeat(60)))],
    );
    place.grader(&["grade", "double", "class"]).exits(3);
    let results = place.json("results/double/results.json");
    assert_eq!(summaries(&results, "found"), [""]);
    assert_eq!(summaries(&results, "other"), ["wrong output: the expected pattern was not found"]);
    assert!(student(&results, "long")["notes"][0].as_str().unwrap().contains("takes too long; simplify that pattern"));
}
