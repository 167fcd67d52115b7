//! What an assignment forbids or requires costs its penalty once.

use serde_json::json;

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

#[test]
fn rules_alone_grade_from_the_full_points_and_each_table_has_its_own_penalty() {
    let place = Place::new();
    let rules = "[assignments.double]\npoints = 10\n\
                 forbid = [{ constructs = ['loop'], within = ['f'], penalty = 1 }, { words = ['goto'], penalty = 2 }]\n\
                 require = { constructs = ['recursion'], within = ['f'], penalty = 4 }\n";
    place.write("grader.toml", rules);
    place.write("class/keeps.py", "def f(n): return n and f(n - 1)\n");
    place.write("class/breaks/hw/f.c", "void f() {\n  for (;;) goto end;\n  end: while (1);\n}\n");
    place.write("class/lacks.java", "class A {}\n");
    place.write("class/empty.c", "");
    let results = place.grade(&[]);
    let scores = ["keeps", "breaks", "lacks", "empty"].map(|id| student(&results, id)["score"].as_i64());
    assert_eq!(scores, [Some(10), Some(3), Some(6), None]);
    let breaks = student(&results, "breaks");
    let earned: Vec<_> = breaks["lines"].as_array().unwrap().iter().map(|line| &line["earned"]).collect();
    assert_eq!(earned, [10, -1, -2, -4]);
    // The page knows the file without the folder that wraps it.
    let finding = |line| json!({ "file": "f.c", "line": line, "message": "The assignment forbids a loop within f." });
    assert_eq!(breaks["broken_rules"][0]["findings"], json!([finding(2), finding(3)]));

    place.grader(&["check", "double", "class/keeps.py"]).exits(0).prints("Score: 10 of 10");
    place.grader(&["check", "double", "class/breaks"]).exits(1).prints("requires recursion within f at hw/f.c:1");
    place.grader(&["check", "double", "class/lacks.java"]).prints("there is no function of that name");

    assert!(!place.read("results/double/index.html").contains("No program passed"));
    place.grader(&["export", "double", "--for", "students", "--out", "kit"]).exits(0);
    place.grader(&["check", "double", "class/breaks", "--config", "kit/grader.toml"]).prints("Score: 3 of 10");

    place.write("grader.toml", format!("{rules}cases = 'misspelt'\n"));
    place.grader(&["grade", "double", "class"]).exits(2).tells("misspelt");
    place.write("grader.toml", "[assignments.double]\nrequire = [{ construct = ['loop'] }]\n");
    place.grader(&["grade", "double", "class"]).exits(2).tells("construct");
}

#[test]
fn the_questions_of_a_problem_set_are_held_to_the_rules_together() {
    if !has_tool("python3") {
        return;
    }
    let place = Place::new();
    place.write(
        "grader.toml",
        "[assignments.double]\ncases = 'cases'\nlimits = { cpu = '10s' }\nforbid = { words = ['eval'], penalty = 1 }\n\
         require = { constructs = ['loop'], penalty = 2 }\n",
    );
    let case = |name| format!("[[case]]\nname = '{name}'\nmain = '{name}.py'\ninput = ''\nexpected = ''\n");
    place.write("cases/cases.toml", case("q1") + &case("q2"));
    for (path, text) in [("uses/q1", "eval('1')"), ("uses/q2", "1"), ("keeps/q1", "for x in []: 1"), ("keeps/q2", "1")]
    {
        place.write(&format!("class/{path}.py"), text);
    }
    place.write("class/keeps/scratch.py", "eval('1')");
    let results = place.grade(&[]);
    assert_eq!(["uses", "keeps"].map(|id| &student(&results, id)["score"]), [97, 100]);
}
