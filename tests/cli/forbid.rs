//! What an assignment forbids costs its penalty once.

use crate::support::{Place, has_tool, student};

#[test]
fn the_penalty_is_one_line_that_names_each_place() {
    if !has_tool("python3") {
        return;
    }
    let place = Place::with_doubling(
        "forbid = { imports = ['collections'], words = ['eval'], penalty = 20 }\nprovided = ['given.py']\n\
         limits = { cpu = '10s' }",
    );
    place.write("given.py", "import collections\n");
    place.write("class/breaks/hw/main.py", "import twice\nprint(twice.of(eval(input())))\n");
    place
        .write("class/breaks/hw/twice.py", "# No eval here.\nfrom collections import deque\ndef of(n): return 2 * n\n");
    place.write("class/keeps/main.py", "import given\nprint(2 * int(input()))  # eval\n");
    place.write("class/keeps/scratch.py", "import collections\n");
    let results = place.grade(&[]);
    let breaks = student(&results, "breaks");
    assert_eq!([&breaks["raw_score"], &breaks["score"], &student(&results, "keeps")["score"]], [100, 80, 100]);
    let line = breaks["lines"].as_array().unwrap().last().unwrap();
    assert_eq!((&line["source"], &line["earned"]), (&"forbid".into(), &(-20).into()));
    assert_eq!(
        line["reason"],
        "the code uses what is forbidden: eval at hw/main.py:2 and collections at hw/twice.py:2"
    );
    place.grader(&["check", "double", "class/breaks"]).prints("eval at hw/main.py:2");

    place.configure("forbid = { includes = ['stack, queue'] }");
    place.grader(&["grade", "double", "class"]).exits(2).tells("one header's name in each entry");
}
