use super::*;

/// The notes in short: what breaks a rule and where, or `open` for what the source leaves open.
fn checked([forbid, require]: [&str; 2], sources: &[(&str, &str)], course: &[(&str, &str)]) -> String {
    let [forbid, require]: [CodeRules; 2] = [forbid, require].map(|keys| toml::from_str(keys).unwrap());
    forbid.validate("forbid").and(require.validate("require")).unwrap();
    let files_of =
        |list: &[(&str, &str)]| list.iter().map(|(path, text)| (path.to_string(), text.as_bytes().into())).collect();
    let (checked, mut notes) = (sources.iter().map(|(path, _)| *path).collect(), Notes::default());
    let broken = check([&forbid, &require], &files_of(sources), &checked, &files_of(course), &mut notes);
    let notes = notes.finish();
    assert_eq!(broken.is_empty(), !notes.iter().any(|note| note.starts_with("The assignment")));
    let short = |note: &String| match note.splitn(4, ' ').collect::<Vec<_>>()[..] {
        ["The", "assignment", _, place] => place.trim_end_matches('.').to_owned(),
        ["The", "source", ..] => "open".into(),
        _ => note.clone(),
    };
    notes.iter().map(short).collect::<Vec<_>>().join("; ")
}

fn found_in(keys: &str, sources: &[(&str, &str)], course: &[(&str, &str)]) -> String {
    checked([keys, ""], sources, course)
}

#[track_caller]
fn assert_found(keys: &str, path: &str, rows: &[(&str, &str)]) {
    for (source, expected) in rows {
        assert_eq!(found_in(keys, &[(path, source)], &[]).replace(&format!("{path}:"), ""), *expected, "{source}");
    }
}

#[test]
fn a_header_is_found_by_its_include_or_by_its_names() {
    assert_found(
        "includes = ['stack', '<queue>', 'algorithm', 'string.h']",
        "a.cpp",
        &[
            ("// one\r\n/* two\r*/ #  include<stack>", "<stack> at 3"),
            ("#include \"queue\"\n#include <cstring>", "<queue> at 1; <cstring> at 2"),
            ("#include <bits/stdc++.h>\nstd :: stack<int> a;\nstd::stack<int> b;", "stack from <stack> at 2"),
            ("using namespace std;\nstack<pair<int, int>> stack;", "stack from <stack> at 2"),
            ("void f(priority_queue<int> &q);", "priority_queue from <queue> at 1"),
            ("namespace s = std; struct stack { s::stack<int> inner; };", "stack from <stack> at 1"),
            ("#define S std::stack", "stack from <stack> at 1"),
            ("typedef queue<int> Q;", "queue from <queue> at 1"),
            ("void f() { if (sort(a, b), 1) {} }", "sort from <algorithm> at 1"),
            ("int strlen(char *);\nint f() { return ::strlen(s); }", "strlen from <string.h> at 2"),
        ],
    );
}

#[test]
fn the_students_own_names_and_what_is_no_code_cost_nothing() {
    for source in [
        "#include <bits/stdc++.h>\nusing namespace std; vector<int> v;",
        "// #include <stack>\n/* std::stack<int> goto */ auto s = \"std::stack<int> goto\";",
        "#if 0\n#include <stack>\nstd::stack<int> s; goto x;\n#endif",
        "#include \"stack.h\"\n#include <mine/queue>\nint gotox;",
        "template <class T> class stack {}; stack<int> s;",
        "typedef struct { int n; } queue; queue q; queue *p;",
        "namespace mine { template <class T> struct queue; } mine::queue<int> q;",
        "int *stack, queue[9]; bool b = stack < top && a > c; int n = *stack * 2;",
        "void sort(int *a) {} int main() { sort(a); list.reverse(); node->find(1); }",
        "struct A { int count; A() : count(0), fill(1) {} bool search(int) const; }; bool A::search(int) const {}",
    ] {
        assert_found("includes = ['stack', 'queue', 'algorithm']\nwords = ['goto']", "a.cpp", &[(source, "")]);
    }
}

#[test]
fn python_imports_are_followed_through_aliases_and_stars() {
    assert_found(
        "imports = ['queue', 'collections.deque']\nwords = ['sorted', '.sort(']",
        "a.py",
        &[
            ("import os, queue as q", "queue at 1"),
            ("if x:\n  from collections import (Counter,\n    deque)", "collections.deque at 3"),
            ("import collections as c\nd = c.deque()", "collections.deque at 2"),
            ("from collections import *\nd = deque()", "collections.deque at 2"),
            ("q = __import__('queue')", "queue at 1"),
            ("print(f'{{sorted}} {x}')\nprint(f'{sorted(x)}')\nx . sort ()", "sorted at 2; .sort( at 3"),
            ("import collections\nqueue = collections.Counter()\nqueue.pop()\n'''\nimport queue\n''' # sorted", ""),
            ("from . import queue\nfrom collections import *\nclass deque: pass\ndeque()", ""),
        ],
    );
    assert_eq!(found_in("imports = ['queue']", &[("a.py", "import queue"), ("queue.py", "")], &[]), "");
}

#[test]
fn java_classes_are_found_by_any_of_their_names() {
    assert_found(
        "imports = ['java.util.Stack', 'LinkedList', 'java.util.Arrays.sort', 'java.math.*']",
        "A.java",
        &[
            ("import java.util.Stack;", "java.util.Stack at 1"),
            ("import java.util.*;\nclass A { Stack<String> s; }", "java.util.Stack at 2"),
            ("class A { Object o = new java.util.LinkedList<>(); }", "LinkedList at 1"),
            ("import java.util.Arrays;\nclass A {{ Arrays.fill(a);\nArrays.sort(a); }}", "java.util.Arrays.sort at 3"),
            ("import static java.util.Arrays.*;\nclass A {{ sort(a); }}", "java.util.Arrays.sort at 2"),
            ("import java.math.BigInteger;", "java.math.* at 1"),
            ("import java.util.*; class Stack {} class LinkedList { Stack s; Scanner in; }", ""),
            ("import mine.Stack; import mine.LinkedList; import java.util.*; class A { Stack s; LinkedList l; }", ""),
        ],
    );
}

#[test]
fn rust_paths_are_found_in_any_form_of_use() {
    assert_found(
        "imports = ['std::collections::VecDeque']\nwords = ['unsafe']",
        "a.rs",
        &[
            ("use std::{io, collections::{HashMap,\nVecDeque as Q}};", "std::collections::VecDeque at 2"),
            ("use std::collections::{self as c};\nfn f(q: c::VecDeque<u8>) {}", "std::collections::VecDeque at 2"),
            ("use std::collections::*;\nfn f() { VecDeque::new(); }", "std::collections::VecDeque at 2"),
            (
                "fn f<'a>(q: ::std::collections::VecDeque<u8>) { unsafe {} }",
                "std::collections::VecDeque at 1; unsafe at 1",
            ),
            ("use std::collections::HashMap; struct VecDeque; const A: &str = r#\"\"unsafe\"#;", ""),
        ],
    );
}

#[test]
fn lines_that_the_course_wrote_are_not_the_students() {
    let starter = [("args.h", "#include <vector>\nstd::vector<int> words;\n")];
    let edited = "#include <vector>\r\n  std::vector<int> words;\r\nstd::vector<int> mine;\r\n";
    assert_eq!(found_in("includes = ['vector']", &starter, &starter), "");
    assert_eq!(found_in("includes = ['vector']", &[("Args.h", edited)], &starter), "vector from <vector> at Args.h:3");
}

#[test]
fn an_entry_that_could_never_be_found_is_refused() {
    for keys in ["includes = ['stack, queue']", "imports = ['']", "words = [' ']", "penalty = 5", "penalty = -1"] {
        assert!(toml::from_str::<CodeRules>(keys).unwrap().validate("forbid").is_err(), "{keys}");
    }
}

#[track_caller]
fn assert_lacks(keys: &str, path: &str, rows: &[(&str, &str)]) {
    for (source, expected) in rows {
        assert_eq!(checked(["", keys], &[(path, source)], &[]).replace(&format!("{path}:"), ""), *expected, "{source}");
    }
}

#[test]
fn an_own_name_hides_the_librarys_only_where_it_can_be_meant() {
    let found = "reverse from <algorithm> at 2";
    assert_found(
        "includes = ['algorithm']",
        "a.cpp",
        &[
            ("struct L { void reverse() {} };\nint main() { reverse(v.begin(), v.end()); }", found),
            ("struct L { void reverse(int a, int b) {} };\nint main() { reverse(v.begin(), v.end()); }", found),
            ("void reverse(string &s) {\n  reverse(s.begin(), s.end()); }", found),
            ("void reverse(int *a, int n) {\n  reverse(a, a + n); }", found),
            ("void f() { bool reverse; }\nvoid g() { reverse(a, b); }", found),
            ("int x;\n#define TURN(v) reverse(v.begin(), v.end())", found),
            (
                "struct L { void reverse(int a, int b = 0); void f() { reverse(1); } }; void L::reverse(int a, int b) {}",
                "",
            ),
            ("struct A { void reverse() {} }; struct B : A { void f() { reverse(); } };", ""),
            ("struct A { friend void reverse(A &a) {} }; int main() { reverse(a); }", ""),
            ("namespace n { void reverse(int); } void n::reverse(int) {} int main() { reverse(1); }", ""),
            ("int main() { auto reverse = [](int a) {}; reverse(1); vector<int> count(n), fill(9); }", ""),
            ("template <class F> void f(F reverse) { reverse(1, 2); }", ""),
            ("void reverse int *a) { }\nint main() { reverse(a); }", "open"),
        ],
    );
    assert_found(
        "words = ['sorted', '.sort(']",
        "a.py",
        &[
            ("def sorted(xs): return xs\nsorted([1])", ""),
            ("class A:\n  def sorted(self): return sorted(self.xs)", "sorted at 2"),
            ("class A:\n  def sort(self): pass\n  def f(self): self.sort()", ""),
            ("def sort(xs): xs.sort()", ".sort( at 1"),
        ],
    );
    let wrapper = "class A { static void sort(int[] a) { Arrays.sort(a); } }";
    assert_found("words = ['Arrays.sort']", "A.java", &[(wrapper, "Arrays.sort at 1")]);
}

#[test]
fn loops_are_found_in_every_language_and_in_macros() {
    for (path, source, expected) in [
        ("a.c", "void f() { // for\n do g(); while (x); }", "a loop at 2"),
        ("a.c", "#define ONCE(x) do { x; } while (0)\nvoid f() { do g(); while (0); }", ""),
        ("a.c", "#define EACH(i) for (i = 0; i < 9; i++) g(i)\nvoid f() { EACH(i); }", "a loop at 1"),
        ("a.cpp", "void f() { for (auto x : xs) g(x); }", "a loop at 1"),
        ("A.java", "class A { void f() { for (int x : xs) g(x); } }", "a loop at 1"),
        ("a.py", "x = 'for'\ny = [a for a in x]", "a loop at 2"),
        ("a.rs", "impl A for B {}\nfn f() { loop {} }", "a loop at 2"),
    ] {
        assert_found("constructs = ['loop']", path, &[(source, expected)]);
    }
}

#[test]
fn recursion_is_a_call_that_surely_leads_back() {
    let (yes, no) = ("recursion at 1", "");
    for (path, source, forbidden) in [
        ("a.c", "void delete(node *n) { if (n) delete(n->next); }", yes),
        (
            "a.c",
            "int odd(int); int even(int n) { return !n || odd(n - 1); } int odd(int n) { return even(n - 1); }",
            yes,
        ),
        ("a.cpp", "void reverse(char *a, int n) { if (n > 1) reverse(a + 1, n - 2); }", yes),
        ("a.cpp", "struct N { N *left; int h(); }; int N::h() { return left ? left->h() : 0; }", yes),
        ("a.cpp", "int main() { function<int(int)> go = [&](int n) { return go(n - 1); }; }", yes),
        ("a.cpp", "int f(int a, int b) { return a; } int f(int a) { return f(a, 1); }", no),
        ("a.cpp", "struct B { vector<B *> all; int size() { return all.size(); } };", no),
        ("a.cpp", "struct L { L(const L &o); }; L::L(const L &o) { L *p; }", no),
        ("A.java", "interface N { int h(); } class A implements N { N left; int h() { return left.h(); } }", "open"),
        ("a.cpp", "Grid grid(int n) { Grid grid(n); return grid; }", no),
        ("a.rs", "impl A { fn new() -> A { A(Box::new(1)) } }", no),
        ("a.cpp", "int max(int a, int b) { return std::max(a, b); }", no),
        ("a.cpp", "void put(int a) {} void put(char *a) { put(1); }", "open"),
        ("a.cpp", "int main() { auto go = [](auto self, int n) { return self(self, n); }; }", "open"),
        ("A.java", "class A { int size; A next; int size() { return size + next.size(); } }", yes),
        ("A.java", "class A extends B { int size; int size() { return size + this.size + super.size(); } }", no),
        ("A.java", "class A { int abs(int a) { return Math.abs(a); } }", no),
        ("a.py", "def f(n): return f'{f(n - 1)}'", yes),
        ("a.py", "def reverse(xs): xs.reverse(); return sorted(xs, reverse=True)", no),
        ("a.py", "def total(xs):\n  total = 0\n  return total", no),
        ("a.py", "import math\nclass A:\n  def sqrt(self): return math.sqrt(sqrt(2))", no),
        ("a.py", "class A:\n  def size(self): return self.left.size()", "open"),
        ("a.py", "def f(xs): return map(f, xs)", "open"),
        ("a.rs", "fn f(n: u8) { println!(\"{}\", f(n - 1)) }", yes),
        ("a.rs", "impl A { fn new() -> A { A(Vec::new()) } }", no),
    ] {
        assert_found("constructs = ['recursion']", path, &[(source, forbidden)]);
        let required = if forbidden == yes {
            ""
        } else if forbidden == no {
            "recursion"
        } else {
            "open"
        };
        assert_lacks("constructs = ['recursion']", path, &[(source, required)]);
    }
    let files = [("a.py", "from b import go as g\ndef f(): g()"), ("b.py", "import a\ndef go(): a.f()")];
    assert_eq!(found_in("constructs = ['recursion']", &files, &[]), "recursion at a.py:2; recursion at b.py:2");
}

#[test]
fn a_global_is_a_variable_that_functions_share() {
    for (path, source, is_found) in [
        ("a.c", "static int *seen[9], n = 1;", true),
        ("a.cpp", "namespace a { std::vector<int> all; }", true),
        (
            "a.c",
            "const int N = 1; extern int errno; int f(int a); typedef struct { int n; } T; void g() { int i; }",
            false,
        ),
        ("a.cpp", "constexpr int N = 1; class A { int n; }; enum { B }; using T = int; int *f(int a = 1);", false),
        ("a.cpp", "typedef int (*order)(int a); template <int N> void f(); char *const p = 0;", false),
        ("A.java", "class A { private static int n; }", true),
        ("A.java", "class A { static final int N = 1; int n; }", false),
        ("a.py", "def f(): global n", true),
        ("a.py", "seen = []; f = lambda x: seen.append(x)", true),
        (
            "a.py",
            "N = 1\ndef f(n, *a, k=1):\n  for i, j in a: x = n + i + N + k + a.y\nn = a = k = i = x = y = f(1)",
            false,
        ),
        ("a.rs", "static mut N: u8 = 0;", true),
        ("a.rs", "static N: u8 = 0; const M: u8 = 0;", false),
    ] {
        assert_found(
            "constructs = ['global']",
            path,
            &[(source, if is_found { "a global variable at 1" } else { "" })],
        );
    }
    assert_found("constructs = ['global']", "a.c", &[("void f() { if (a) g(); } int i; }", "open")]);
    assert_found(
        "constructs = ['global']\nwithin = ['f']",
        "a.c",
        &[
            ("int n;\nint f() { return n; }", "a global variable within f at 2"),
            ("int n; int f(int n) { return n; }", ""),
        ],
    );
}

#[test]
fn within_takes_in_the_students_functions_that_are_called() {
    assert_found(
        "constructs = ['loop']\nimports = ['heapq']\nwithin = ['reverse']",
        "a.py",
        &[
            ("def go():\n  while 1: pass\ndef reverse(): go()", "a loop within reverse at 2"),
            ("def go():\n  while 1: pass\ndef reverse(): pass\nfor x in y: reverse()", ""),
            ("from heapq import heappop\ndef reverse(): heappop(h)", "heapq within reverse at 2"),
            ("def turn():\n  while 1: pass", "A rule names a function that was not found in the code: reverse."),
        ],
    );
    let given = ("given.c", "void show() { while (1); }");
    let files = [("a.c", "void reverse() { show(); }"), given];
    assert_eq!(found_in("constructs = ['loop']\nwithin = ['reverse']", &files, &[given]), "");
    assert_eq!(checked(["", "constructs = ['loop']"], &files, &[given]), "a loop");
}

#[test]
fn each_function_of_within_must_have_all_that_is_required() {
    assert_lacks(
        "constructs = ['recursion']\nwords = ['new']\nwithin = ['L::reverse']",
        "a.cpp",
        &[
            ("int *go(int n) { return n ? go(n - 1) : new int; } struct L { void reverse() { go(1); } };", ""),
            ("void go() { go(); }\nstruct L { void reverse() { new int; } };", "recursion within L::reverse at 2"),
            (
                "void reverse() { new int; reverse(); }",
                "recursion within L::reverse (there is no function of that name); new within L::reverse (there is no \
                 function of that name)",
            ),
            ("struct L { void reverse( { new int; };", "open; open"),
        ],
    );
    assert_lacks("words = ['func']", "a.go", &[("func f() {}", ""), ("// func", "func")]);
    let unread = "a.go is in a language that is not parsed, so rules may be broken unseen from line 1 on.";
    assert_lacks("constructs = ['loop']", "a.go", &[("func f() { for {} }", &format!("{unread}; open"))]);
}
