//! Who is who from one assignment to the next, on each platform.

use crate::support::{Place, RIGHT, WRONG_ON_TWO};
use crate::term::{TERM, configure, course, grade, hand_in, rows, run};

const WORKSHEET: &str =
    "Identifier,Full name,Email address,Status,Grade,Last modified (submission),Last modified (grade)";

fn name_arrivals(place: &Place) {
    let text = place.read("grader.toml");
    let add = |text: String, name| {
        text.replace(&format!("'in/{name}'\n"), &format!("'in/{name}'\narrivals = '{name}.csv'\n"))
    };
    place.write("grader.toml", ["a", "b"].iter().fold(text, add));
}

#[test]
fn moodle_needs_its_worksheets_and_its_numbers_are_never_matched() {
    let place = course(TERM, "");
    // Two students have one name, and swap their numbers.
    for (name, month, people) in
        [("b", 9, [(11, "one", 12), (12, "two", 10)]), ("a", 10, [(12, "one", 12), (11, "two", 12)])]
    {
        let mut worksheet = format!("{WORKSHEET}\n");
        for (number, login, day) in people {
            place.write(&format!("in/{name}/Jo Doe_{number}_assignsubmission_file/main.sh"), RIGHT);
            worksheet +=
                &format!("Participant {number},Jo Doe,{login}@example.edu,Submitted,,2026-{month:02}-{day} 12:00,-\n");
        }
        place.write(&format!("{name}.csv"), worksheet);
    }
    grade(&place, "b");
    run(&place, "grade a").exits(0).tells("provisional").tells("grading worksheet");
    run(&place, "term").exits(2).tells("Moodle numbers students anew").tells("`arrivals`");

    name_arrivals(&place);
    grade(&place, "a b");
    run(&place, "term").exits(0);
    assert_eq!(rows(&place), ["one@example.edu,100,90,190,3,0", "two@example.edu,100,100,200,2,1"]);
    let headings = "First name,Last name,Email address,Assignment: a (Real),Assignment: b (Real)";
    place.write("export.csv", format!("{headings}\nJo,Doe,one@example.edu,-,-\nJo,Doe,two@example.edu,-,-\n"));
    run(&place, "term --gradebook export.csv").exits(0);
    assert!(
        place.read("results/term/gradebook.csv").ends_with("one@example.edu,90,100\nJo,Doe,two@example.edu,100,100\n")
    );

    // A group has one score, which cannot follow two members' different days.
    std::fs::remove_dir_all(place.path("in/a")).unwrap();
    place.write("in/a/Red_7_assignsubmission_file/main.sh", RIGHT);
    place.write("a.csv", place.read("a.csv").replace("(grade)\n", "(grade),Group\n").replace(",-\n", ",-,Red\n"));
    run(&place, "grade a").exits(0).tells("provisional").tells("`teams`");
}

#[test]
fn a_late_flag_asks_for_times() {
    let place = course(TERM, "");
    place.write("in/b/doejo_LATE_41_901_main.sh", RIGHT);
    place.write("in/b/roeal_42_902_main.sh", RIGHT);
    place.write("export.csv", "Student,ID,Section,b (1)\n\"Doe, Jo\",41,x,\n\"Roe, Al\",42,x,\n");
    run(&place, "grade b").exits(0).tells("times are needed").tells("`arrivals`");
    run(&place, "term --gradebook export.csv").exits(0).tells("times are needed");
    assert!(place.read("results/term/gradebook.csv").ends_with("41,x,\n\"Roe, Al\",42,x,100\n"));

    name_arrivals(&place);
    place.write("b.csv", "student,time\n41,2026-09-11T08:00:00Z\n");
    grade(&place, "b");
    run(&place, "term").exits(0);
    assert_eq!(rows(&place), ["41,100,100,1,2", "42,100,100,0,3"]);
}

#[test]
fn an_id_is_followed_through_its_spellings_but_not_to_another_name() {
    let place = course(TERM, "");
    for (name, id) in [("b", "JDoe"), ("b", "007"), ("a", "jdoe@example.edu"), ("a", "7"), ("c", "jdoe"), ("c", "=new")]
    {
        hand_in(&place, name, id, 1, RIGHT);
    }
    grade(&place, "b a c");
    run(&place, "term").exits(0);
    assert_eq!(rows(&place), ["007,100,100,0,200,2,1", "'=new,0,0,100,100,1,2", "JDoe,100,100,100,300,3,0"]);

    let place = course(TERM, "");
    for (name, who, program) in [("b", "doejo", RIGHT), ("a", "poeed", WRONG_ON_TWO)] {
        place.write(&format!("in/{name}/{who}_41_901_main.sh"), program);
        place.write(&format!("in/{name}/roeal_42_902_main.sh"), RIGHT);
    }
    grade(&place, "b a");
    run(&place, "term").exits(0).tells("41 (poeed) may be that of 41 (doejo)");
    assert_eq!(rows(&place)[0], "41,100,,,0,3");
    configure(&place, &format!("{TERM}\ntrust_ids = true"), "");
    run(&place, "term").exits(0);
    assert_eq!(rows(&place)[0], "41,100,50,150,0,3");
}
