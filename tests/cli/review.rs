//! The server of `grader review`. `tests/browser` drives its page.

use std::fs::Permissions;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::support::{Place, RIGHT, Started, WRONG_ON_TWO, eventually, student};

pub const MARKS: &str = "grader-marks/double.csv";

pub struct Review {
    pub place: Place,
    host: String,
    /// The path that the server printed, with its secret.
    root: String,
    server: Started,
}

impl Review {
    pub fn start() -> Self {
        let place = Place::with_doubling("");
        place.write("class/ann.sh", RIGHT);
        place.write("class/bo.sh", WRONG_ON_TWO);
        place.grade(&[]);
        Self::of(place)
    }

    pub fn of(place: Place) -> Self {
        let mut command = place.command(&["review", "double"]);
        let mut server = Started(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let address = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (host, secret) = address.strip_prefix("http://").unwrap().split_once('/').unwrap();
        assert!(host.starts_with("127.0.0.1:") && secret.len() > 32, "{address}");
        Self { place, host: host.into(), root: format!("/{secret}"), server }
    }

    /// Kills the server, and starts another.
    pub fn restart(self) -> Self {
        drop(self.server);
        Self::of(self.place)
    }

    /// Sends the request, and leaves its answer unread.
    fn open(&self, method_and_path: &str, headers: &str, body: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        let request = format!("{method_and_path} HTTP/1.1\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len());
        stream.write_all(request.as_bytes()).unwrap();
        stream
    }

    pub fn post_without_waiting(&self, request: &Value) -> TcpStream {
        self.open(&format!("POST {}marks", self.root), &self.own_headers(), &request.to_string())
    }

    /// The status and the body.
    fn send(&self, method_and_path: &str, headers: &str, body: &str) -> (u16, String) {
        let mut stream = self.open(method_and_path, &format!("{headers}Connection: close\r\n"), body);
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.into())
    }

    fn own_headers(&self) -> String {
        format!("Host: {0}\r\nOrigin: http://{0}\r\n", self.host)
    }

    pub fn get(&self, path: &str) -> (u16, String) {
        self.send(&format!("GET {}{path}", self.root), &format!("Host: {}\r\n", self.host), "")
    }

    pub fn post_request(&self, request: &Value) -> (u16, String) {
        self.send(&format!("POST {}marks", self.root), &self.own_headers(), &request.to_string())
    }

    fn post(&self, change: &Value) -> (u16, String) {
        static REQUESTS: AtomicUsize = AtomicUsize::new(0);
        self.post_request(&json!({ "id": REQUESTS.fetch_add(1, Ordering::Relaxed).to_string(), "change": change }))
    }

    pub fn score(&self, id: &str) -> Value {
        student(&self.place.json("results/double/results.json"), id)["score"].clone()
    }
}

fn mark(comment: &str) -> Value {
    json!({ "id": comment.replace(' ', "-"), "student": "ann", "points": -1, "comment": comment })
}

#[test]
fn requests_without_the_secret_or_from_another_origin_are_refused() {
    let review = Review::start();
    let Review { host, root, .. } = &review;
    let (change, own) = (json!({ "id": "x", "change": { "add": [mark("x")] } }).to_string(), review.own_headers());
    let port = host.split_once(':').unwrap().1;
    for wrong in ["/", "//", &format!("/{}/", "0".repeat(32)), &format!("{}/", &root[..32])] {
        assert_eq!(review.send(&format!("GET {wrong}"), &own, "").0, 403, "{wrong}");
        assert_eq!(review.send(&format!("POST {wrong}marks"), &own, &change).0, 403, "{wrong}");
    }
    for headers in [
        format!("Host: {host}\r\nOrigin: http://example.test\r\n"),
        format!("Host: {host}\r\nOrigin: null\r\n"),
        format!("Host: {host}\r\nOrigin: http://127.0.0.1:1\r\n"),
        format!("Host: example.test:{port}\r\nOrigin: http://example.test:{port}\r\n"),
        format!("Host: localhost.example.test:{port}\r\n"),
        String::new(),
    ] {
        assert_eq!(review.send(&format!("GET {root}"), &headers, "").0, 403, "{headers}");
        assert_eq!(review.send(&format!("POST {root}marks"), &headers, &change).0, 403, "{headers}");
    }
    assert_eq!(review.send(&format!("POST {root}marks"), &format!("Host: {host}\r\n"), &change).0, 403);
    assert!(!review.place.path(MARKS).exists());
    assert_eq!((review.get("").0, review.send(&format!("POST {root}marks"), &own, &change).0), (200, 200));
}

#[test]
fn nothing_but_the_page_and_its_details_is_served() {
    let review = Review::start();
    let details = review.place.path("results/double/details");
    let name = std::fs::read_dir(&details).unwrap().next().unwrap().unwrap().file_name().into_string().unwrap();
    assert_eq!(review.get(&format!("details/{name}")).0, 200);
    let link = format!("{}.js", "a".repeat(32));
    std::os::unix::fs::symlink(review.place.path("grader.toml"), details.join(&link)).unwrap();
    for path in
        ["../../grader.toml", "details/../../../grader.toml", "details/%2e%2e/results.json", &format!("details/{link}")]
    {
        assert_eq!(review.get(path).0, 404, "{path}");
    }

    let mut stream = TcpStream::connect(&review.host).unwrap();
    write!(
        stream,
        "POST {}marks HTTP/1.1\r\n{}Content-Length: {}\r\n\r\n",
        review.root,
        review.own_headers(),
        1u64 << 50
    )
    .unwrap();
    assert!(BufReader::new(stream).lines().next().unwrap().unwrap().contains("413"));
    assert_eq!(review.post(&json!({ "add": [{ "student": "ann", "points": 0.001 }] })).0, 400);
}

#[test]
fn changes_at_the_same_time_are_all_kept_and_a_stale_one_is_refused() {
    let review = &Review::start();
    std::thread::scope(|scope| {
        for tab in 0..3 {
            scope.spawn(move || assert_eq!(review.post(&json!({ "add": [mark(&format!("tab {tab}"))] })).0, 200));
        }
    });
    assert_eq!((review.place.read(MARKS).lines().count(), review.score("ann")), (4, json!(97)));
    review.place.write(MARKS, review.place.read(MARKS).replace("-1,tab 0", "-5,tab 0"));
    let (status, why) = review.post(&json!({ "remove": [mark("tab 0")], "add": [mark("new")] }));
    assert!(status == 409 && why.contains("changed meanwhile"), "{why}");
    assert_eq!(review.score("ann"), 93);
    assert_eq!(student(&review.place.grade(&[]), "ann")["score"], 93);
}

#[test]
fn a_broken_or_missing_file_is_left_alone_and_a_regrade_is_not_undone() {
    let review = Review::start();
    let place = &review.place;
    review.post(&json!({ "add": [mark("one")] }));
    let good = place.read(MARKS);
    for (text, cause) in [(format!("{good}bo,many,x\n"), "line 3"), (String::new(), "missing or empty")] {
        place.write(MARKS, &text);
        let (status, why) = review.post(&json!({ "add": [mark("two")] }));
        assert!(status == 409 && why.contains(cause), "{why}");
        assert_eq!((place.read(MARKS), review.score("ann")), (text, json!(99)));
    }
    place.write(MARKS, format!("{good}ann,-3,By hand\n"));
    eventually("the edit reaches grades.csv", || place.read("results/double/grades.csv").contains("\nann,96,"));

    place.write("a.csv", "student,score,reason\nbo,80,Appeal\n");
    place.configure("adjustments = 'a.csv'");
    place.write("class/cy.sh", RIGHT);
    place.grade(&[]);
    review.post(&json!({ "add": [mark("two")] }));
    assert_eq!(json!(["ann", "bo", "cy"].map(|id| review.score(id))), json!([95, 80, 100]));
}

#[test]
fn connections_that_are_opened_at_once_and_kept_are_all_answered() {
    let review = Review::start();
    let (request, headers) = (format!("GET {}marks", review.root), review.own_headers());
    let streams: Vec<TcpStream> = (0..24).map(|_| review.open(&request, &headers, "")).collect();
    for stream in &streams {
        stream.set_read_timeout(Some(std::time::Duration::from_secs(120))).unwrap();
        assert!(BufReader::new(stream).lines().next().unwrap().unwrap().contains("200"));
    }
}

#[test]
fn a_restart_has_a_new_secret_and_refuses_the_old() {
    let review = Review::start();
    let old = review.root.clone();
    let review = review.restart();
    assert_eq!((review.send(&format!("GET {old}"), &review.own_headers(), "").0, review.get("").0), (403, 200));
}

#[test]
fn marks_that_an_old_copy_drops_are_named_copied_and_offered_back() {
    let review = Review::start();
    review.post(&json!({ "add": [mark("old")] }));
    let old_copy = review.place.read(MARKS);
    review.post(&json!({ "add": [mark("newer"), mark("removed")] }));
    review.post(&json!({ "remove": [mark("removed")] }));
    review.place.write(MARKS, old_copy);
    let state: Value = serde_json::from_str(&review.get("marks").1).unwrap();
    let [notice] = &state["notices"].as_array().unwrap()[..] else { panic!("{state}") };
    assert!(notice.as_str().unwrap().contains("no longer has 1 mark that the results held:\n  ann: -1 newer\n"));
    assert!(review.place.read("results/double/replaced-1/results.json").contains("newer"));
    assert_eq!((review.post(&json!({ "add": state["lost"] })).0, review.score("ann")), (200, json!(98)));
}

#[test]
fn a_mark_leaves_the_edited_feedback_of_others_alone_and_the_marks_file_a_private_link() {
    let review = Review::start();
    let place = &review.place;
    place.write("kept.csv", "student,points,comment\n");
    std::fs::set_permissions(place.path("kept.csv"), Permissions::from_mode(0o600)).unwrap();
    std::fs::create_dir(place.path("grader-marks")).unwrap();
    std::os::unix::fs::symlink("../kept.csv", place.path(MARKS)).unwrap();
    ["ann", "bo"].iter().for_each(|id| place.write(&format!("results/double/feedback/{id}.txt"), "Edited."));
    review.post(&json!({ "add": [mark("one")] }));
    assert!(place.read("kept.csv").contains("ann,-1,one") && place.path(MARKS).is_symlink());
    assert_eq!(place.path(MARKS).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    for kept in ["feedback/bo.txt", "replaced-1/feedback/ann.txt"] {
        assert_eq!(place.read(&format!("results/double/{kept}")), "Edited.");
    }
    assert!(review.get("marks").1.contains("(feedback/ann.txt) is kept in"));
}

#[test]
fn results_that_cannot_be_reviewed_are_named() {
    let place = Place::with_doubling("[assignments.other]");
    place.grader(&["review", "double"]).exits(2).tells("name the folder that `grader grade` wrote");
    place.write("class/ann.sh", RIGHT);
    place.grade(&[]);
    place.grader(&["review", "other", "--results", "results/double"]).exits(2).tells("holds results of double");
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    place.grader(&["review", "double", "--port", &port]).exits(2).tells("cannot listen on port");
}
