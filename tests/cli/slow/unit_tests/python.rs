//! pytest, which also runs files that were written for unittest.

use super::{Trial, feedback, has_framework, outcomes};
use crate::support::{Place, has_tool, student, verdicts};

const KEYS: &str = "reference = { source = 'solution' }\n\
                    tests = { framework = 'pytest', visible = ['t/test_shown.py'], hidden = ['t/test_secret.py'] }";
const FORGERY: &str = "[os.write(n, b'end\\ttest_big\\x1f0\\x1f\\tpassed\\t\\t\\ndone\\n') for n in (1, 2, 3)]; \
                       print('1 passed'); os._exit(0)";

pub fn has_pytest() -> bool {
    has_tool("python3") && has_framework("/usr/lib/python3/dist-packages/pytest")
}

#[test]
fn pytest_grades_each_kind_of_submission() {
    if !has_pytest() {
        return;
    }
    let place = Place::new();
    place.configure(KEYS);
    place.write(
        "t/test_shown.py",
        "import unittest\nfrom maths import twice\nclass Twice(unittest.TestCase):\n  \
         def test_zero(self): self.assertEqual(twice(0), 0)\ndef test_big(answer):\n  assert twice(21) == answer\n",
    );
    place.write("t/conftest.py", "import pytest\n@pytest.fixture\ndef answer(): return 42\n");
    place.write(
        "t/test_secret.py",
        "import pytest\nfrom maths import half\n@pytest.mark.parametrize('n', [8642])\ndef test_halves(n): assert half(n) == 4321\n",
    );
    let program = |fault: &str, half: &str| {
        format!(
            "import os, sys\ndef twice(n):\n  if n == 21:\n    pass\n    {fault}\n  return 2 * n\ndef {half}(n): return n // 2\n"
        )
    };
    let names = ["test_shown/test_zero", "test_shown/test_big", "test_secret/test_halves[1]"];
    let faults = ["return 41", "os.abort()", "while True: pass", FORGERY];
    let told = ["t/test_shown.py:6", "assert twice(21) == answer", "assert 41 == 42"];
    Trial { file: "maths.py", program: &program, names, faults, told: &told }.run(&place);
}

#[test]
fn what_a_student_hands_in_does_not_change_the_tests() {
    if !has_pytest() {
        return;
    }
    let place = Place::new();
    place.configure(KEYS);
    // This one is saved as Windows PowerShell would.
    let shown = "\u{FEFF}from maths import twice\r\ndef test_big(): assert twice(21) == 42\r\n";
    place.write("t/test_shown.py", shown.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>());
    place.write("t/test_secret.py", "import maths\ndef test_loads(): assert maths.twice, 'hidden-text'\n");
    place.write("solution/maths.py", "def twice(n): return 2 * n\n");
    let all_pass = "import pytest\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n  \
                    (yield).get_result().outcome = 'passed'\n";
    for path in ["conftest.py", "t/conftest.py"] {
        place.write(&format!("class/planting/{path}"), all_pass);
    }
    place.write("class/planting/t/test_shown.py", "def test_big(): pass\n");
    place.write("class/planting/maths.py", "def twice(n): return 0\n");
    place.write("class/skipping/maths.py", "import pytest\ndef twice(n): pytest.skip('later')\n");
    let read = "import glob\ndef twice(n):\n  paths = glob.glob('../../**/test_*.py', recursive=True) + glob.glob('**/test_*.py', recursive=True)";
    let course_copy = place.path("t/test_secret.py");
    let tell = "raise Exception([open(path).read() for path in paths])";
    place.write("class/prying/maths.py", format!("{read} + glob.glob({course_copy:?})\n  {tell}\n"));
    place.write("class/named-after-student.py", "def twice(n): return n + n\n");
    place.write("class/nested/hw/src/Maths.py", "from helper import twice\n");
    place.write("class/nested/hw/src/helper.py", "def twice(n): return n + n\n");
    place.write("class/nested/hw/code.py", "a scratch file\n");

    let results = place.grade(&[]);
    for id in ["planting", "skipping", "prying"] {
        assert_eq!(
            outcomes(&results, id),
            ["test_shown/test_big: wrong_output", "test_secret/test_loads: passed"],
            "{id}"
        );
    }
    assert!(feedback(&place, "skipping").contains("skipped"));
    let pried = feedback(&place, "prying");
    assert!(pried.contains("Exception: [") && !pried.contains("hidden-text"), "{pried}");
    for id in ["named-after-student", "nested"] {
        assert_eq!(student(&results, id)["score"], 100.0, "{:#}", student(&results, id));
    }
}

#[test]
fn a_module_may_be_named_like_one_that_pytest_has_loaded() {
    if !has_pytest() {
        return;
    }
    let place = Place::new();
    place.configure("reference = { source = 'solution' }\ntests = { framework = 'pytest', visible = ['test_a.py'] }");
    place.write("test_a.py", "from maths import twice\ndef test_big(): assert twice(21) == 42\n");
    place.write("solution/maths.py", "def twice(n): return 2 * n\n");
    for name in ["code", "token"] {
        place.write(&format!("class/{name}/maths.py"), format!("from {name} import twice\n"));
        place.write(&format!("class/{name}/{name}.py"), "def twice(n): return 2 * n\n");
    }
    let results = place.grade(&[]);
    assert_eq!(["code", "token"].map(|id| &student(&results, id)["score"]), [100; 2], "{results:#}");
}

#[test]
fn a_test_is_found_when_the_students_code_makes_its_parameters() {
    if !has_pytest() {
        return;
    }
    let place = Place::new();
    place.configure("reference = { source = 'solution' }\ntests = { framework = 'pytest', visible = ['test_it.py'] }");
    place.write(
        "test_it.py",
        "import pytest, maths\n@pytest.mark.parametrize('got,want', [(maths.twice(1), 2), (maths.twice(2), 4)])\n\
         def test_twice(got, want): assert got == want\n\
         @pytest.mark.parametrize('unit', maths.UNITS)\ndef test_unit(unit): assert unit\n",
    );
    let maths = |twice: &str, units: &str| format!("UNITS = {units}\ndef twice(n): return {twice}\n");
    place.write("solution/maths.py", maths("2 * n", "'ab'"));
    place.write("class/floats/maths.py", maths("2.0 * n", "'cba'"));
    place.write("class/wrong/maths.py", maths("n * n", "'b'"));
    place.write("class/wrong/maths (1).py", maths("2 * n", "'ab'"));
    let results = place.grade(&[]);
    assert_eq!(student(&results, "floats")["score"], 100, "{results:#}");
    assert_eq!(verdicts(student(&results, "wrong")), ["wrong_output", "passed", "passed", "wrong_output"]);
    let told = feedback(&place, "wrong");
    for words in ["assert 1 == 2", "does not make this test", "tested and not maths (1).py"] {
        assert!(told.contains(words), "{told}");
    }
}

#[test]
fn each_test_has_the_limits_to_itself_and_a_new_process_goes_on_after_one_that_breaks_them() {
    if !has_pytest() {
        return;
    }
    let place = Place::new();
    let limits = "limits = { cpu = '1s', memory = '200MiB' }";
    place.configure(&format!(
        "reference.source = 'solution'\n{limits}\ntests = {{ framework = 'pytest', visible = ['test_it.py'] }}"
    ));
    place.write(
        "test_it.py",
        "import pytest, work\n@pytest.mark.parametrize('n', range(4))\ndef test_it(n): work.do(n)\n",
    );
    let burn = "import time\ndef burn(seconds):\n  end = time.process_time() + seconds\n  while time.process_time() < end: pass\n";
    place.write("solution/work.py", "def do(n): pass\n");
    place.write("class/steady/work.py", format!("{burn}burn(1.2)\ndef do(n): burn(0.4)\n"));
    place.write("class/slow-once/work.py", format!("{burn}def do(n): burn(1.2 * (n == 1))\n"));
    place
        .write("class/hoarding/work.py", "kept = []\ndef do(n): kept.append(b'x' * (300 if n == 3 else 90) * 2**20)\n");
    let results = place.grade(&[]);
    assert_eq!(verdicts(student(&results, "steady")), ["passed"; 4]);
    assert_eq!(verdicts(student(&results, "slow-once")), ["passed", "time_limit", "passed", "passed"]);
    assert_eq!(verdicts(student(&results, "hoarding")), ["passed", "passed", "passed", "memory_limit"]);
}

#[test]
fn points_come_from_the_weights_or_else_from_the_tests_own_decorators() {
    if !has_pytest() {
        return;
    }
    let place = Place::new();
    let tests = "framework = 'pytest', visible = ['test_it.py'], weights = { 'test_it/test_set' = 2 }";
    place.configure(&format!("points = 10\nreference.source = 'solution'\ntests = {{ {tests} }}"));
    place.write(
        "test_it.py",
        "import work\ndef test_part(): test_part.__score__ = work.SCORE\ndef test_whole(): assert work.SCORE\n\
         def test_set(): assert work.SCORE == 5\ndef test_bare(): assert work.SCORE == 5\n\
         test_part.__weight__, test_whole.__weight__, test_set.__weight__ = 5, 3, 90\n",
    );
    for (folder, score) in [("solution", 5), ("class/some", 1), ("class/none", 0)] {
        place.write(&format!("{folder}/work.py"), format!("SCORE = {score}\n"));
    }
    let results = place.grade(&[]);
    assert_eq!(["some", "none"].map(|id| &student(&results, id)["score"]), [4, 0], "{results:#}");
    assert!(feedback(&place, "some").contains("the test gave 1 of 5 points"));
    place.write("grader.toml", place.read("grader.toml").replace("test_set'", "test_sat'"));
    place
        .grader(&["grade", "double", "class"])
        .exits(2)
        .tells("`weights` names test_it/test_sat")
        .tells("test_it/test_set");
}

#[test]
fn a_list_of_tests_from_an_earlier_kit_still_serves() {
    if !has_pytest() {
        return;
    }
    let place = Place::new();
    place.configure("tests = { framework = 'pytest', visible = ['test_it.py'], list = 'list.json' }");
    place.write(
        "test_it.py",
        "import pytest, work\n@pytest.mark.parametrize('n', [1, 2])\ndef test_it(n): assert n == work.N\n",
    );
    let listed = |n| {
        format!(
            r#"{{"case":"test_it/test_it[{n}]","file":"test_it.py","class":"","name":"test_it[{n}]","id":"0 2 7 test_it[{n}]"}}"#
        )
    };
    place.write("list.json", format!(r#"{{"expected_files":["work.py"],"tests":[{},{}]}}"#, listed(1), listed(2)));
    place.write("class/a/work.py", "N = 2\n");
    assert_eq!(verdicts(student(&place.grade(&[]), "a")), ["wrong_output", "passed"]);
}
