use super::*;

fn found_in(keys: &str, sources: &[(&str, &str)], course: &[(&str, &str)]) -> String {
    let forbid: Forbid = toml::from_str(keys).unwrap();
    forbid.validate().unwrap();
    let files_of =
        |list: &[(&str, &str)]| list.iter().map(|(path, text)| (path.to_string(), text.as_bytes().into())).collect();
    let checked = sources.iter().map(|(path, _)| *path).collect();
    let uses = forbid.uses(&files_of(sources), &checked, &files_of(course));
    uses.iter().map(ForbiddenUse::to_string).collect::<Vec<_>>().join("; ")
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
        assert!(toml::from_str::<Forbid>(keys).unwrap().validate().is_err(), "{keys}");
    }
}
