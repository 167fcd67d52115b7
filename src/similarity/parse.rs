//! Finds the statements of C, C++ and Java, with one spelling for loops and for blocks.
//!
//! It knows little more than brackets, semicolons and a few keywords, so broken code parses too.

use super::lex::{Kind, Token, text_at};
use super::rewrite::{condition, simple_statements};
use super::statement::Statement;

/// Deeper code is kept as a flat run of statements, which bounds every recursion over the tree.
const MAX_DEPTH: usize = 100;

pub fn parse<'a>(tokens: &[Token<'a>]) -> Vec<Statement<'a>> {
    let mut parser = Parser { tokens, in_list: initialiser_braces(tokens), at: 0 };
    let mut statements = Vec::new();
    while parser.at < tokens.len() {
        parser.block(0, &mut statements);
    }
    statements
}

/// Marks the braces that hold values, as in `{1, 2}`, and not statements.
fn initialiser_braces(tokens: &[Token]) -> Vec<bool> {
    let mut marks = vec![false; tokens.len()];
    let mut open = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        match token.text {
            "{" => open.push(at),
            ";" => open.clear(),
            "}" => {
                let Some(start) = open.pop() else { continue };
                let before = text_at(tokens, start.wrapping_sub(1));
                let is_list = !matches!(before, ")" | "else" | "do" | "}")
                    && matches!(text_at(tokens, at + 1), ";" | "," | ")" | "}" | "{" | ".");
                marks[start] = is_list;
                marks[at] = is_list;
            }
            _ => {}
        }
    }
    marks
}

struct Parser<'t, 'a> {
    tokens: &'t [Token<'a>],
    in_list: Vec<bool>,
    at: usize,
}

impl<'t, 'a> Parser<'t, 'a> {
    /// The next token's text; the braces of an initialiser read as nothing special.
    fn peek(&self) -> Option<&'a str> {
        let token = self.tokens.get(self.at)?;
        Some(if self.in_list[self.at] { "" } else { token.text })
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.peek() == Some(text);
        self.at += usize::from(found);
        found
    }

    /// Reads up to and with the closing brace.
    fn block(&mut self, depth: usize, out: &mut Vec<Statement<'a>>) {
        while self.peek().is_some() && !self.eat("}") {
            self.statement(depth, out);
        }
    }

    fn body(&mut self, depth: usize) -> Vec<Statement<'a>> {
        let mut body = Vec::new();
        self.statement(depth + 1, &mut body);
        body
    }

    fn statement(&mut self, depth: usize, out: &mut Vec<Statement<'a>>) {
        let (Some(word), Some(&first)) = (self.peek(), self.tokens.get(self.at)) else { return };
        match word {
            "}" => {}
            "{" if depth >= MAX_DEPTH => self.at += 1,
            _ if depth >= MAX_DEPTH => out.push(Statement::simple(self.plain().to_vec())),
            "{" => {
                self.at += 1;
                self.block(depth + 1, out);
            }
            "for" => self.for_loop(first, depth, out),
            "while" => {
                let head = condition(first, self.header());
                out.push(looping(head, self.body(depth)));
            }
            "if" | "switch" => {
                let head = condition(first, self.header());
                let mut body = self.body(depth);
                // Inside its `if`, an `else` goes wherever the `if` goes.
                if let (Some("else"), Some(&otherwise)) = (self.peek(), self.tokens.get(self.at)) {
                    self.at += 1;
                    body.push(Statement::compound(vec![otherwise], self.body(depth)));
                }
                out.push(Statement::compound(head, body));
            }
            "do" => {
                self.at += 1;
                let body = self.body(depth);
                let test = if self.peek() == Some("while") { self.header() } else { &[] };
                self.eat(";");
                out.push(Statement::compound(condition(first, test), body));
            }
            "public" | "private" | "protected" if text_at(self.tokens, self.at + 1) == ":" => self.at += 2,
            "case" | "default" => out.push(Statement::simple(self.label().to_vec())),
            _ => {
                let head = self.plain();
                if self.peek() == Some("{") && self.tokens.get(self.at - 1).is_some_and(|last| last.text != ";") {
                    out.push(Statement::compound(head.to_vec(), self.body(depth)));
                } else {
                    simple_statements(head, out);
                }
            }
        }
    }

    /// Reads up to a brace, or past a semicolon, which it leaves out.
    fn plain(&mut self) -> &'t [Token<'a>] {
        let start = self.at;
        while self.peek().is_some_and(|text| !matches!(text, ";" | "{" | "}")) {
            self.at += 1;
        }
        let tokens = &self.tokens[start..self.at];
        self.eat(";");
        tokens
    }

    fn label(&mut self) -> &'t [Token<'a>] {
        let start = self.at;
        while self.peek().is_some_and(|text| !matches!(text, ";" | "{" | "}")) && !self.eat(":") {
            self.at += 1;
        }
        &self.tokens[start..self.at]
    }

    /// Passes a keyword and gives what is in the parentheses after it. A block ends any that are left open.
    fn header(&mut self) -> &'t [Token<'a>] {
        self.at += 1;
        if !self.eat("(") {
            return &[];
        }
        let (start, mut open) = (self.at, 1);
        while let Some(text) = self.peek().filter(|text| !matches!(*text, "{" | "}")) {
            open += i32::from(text == "(") - i32::from(text == ")");
            if open == 0 {
                break;
            }
            self.at += 1;
        }
        let tokens = &self.tokens[start..self.at];
        self.eat(")");
        tokens
    }

    /// `for (start; test; step) body` becomes `start; while (test) { body; step; }`.
    fn for_loop(&mut self, keyword: Token<'a>, depth: usize, out: &mut Vec<Statement<'a>>) {
        let header = self.header();
        let mut body = self.body(depth);
        let parts: Vec<_> = header.split(|token| token.text == ";").collect();
        if let [start, test, step] = parts[..] {
            simple_statements(start, out);
            simple_statements(step, &mut body);
            out.push(looping(condition(keyword.respelled(Kind::Keyword, "while"), test), body));
        } else {
            out.push(Statement::compound([&[keyword], header].concat(), body));
        }
    }
}

fn looping<'a>(head: Vec<Token<'a>>, mut body: Vec<Statement<'a>>) -> Statement<'a> {
    const MAX_STEPS: usize = 4;
    let steps: Vec<_> = body.iter().rev().take(MAX_STEPS).take_while(|last| last.body.is_none()).cloned().collect();
    drop_repeated_steps(&mut body, &steps);
    Statement::compound(head, body)
}

/// A `for` that is rewritten as a `while` has to repeat its step before each `continue`.
fn drop_repeated_steps<'a>(body: &mut Vec<Statement<'a>>, steps: &[Statement<'a>]) {
    for mut statement in std::mem::take(body) {
        let word = statement.first_word();
        if word == "continue" {
            while body.pop_if(|last| steps.iter().any(|step| last.reads_like(step))).is_some() {}
        } else if let (Some(inner), "if" | "else" | "switch") = (&mut statement.body, word) {
            drop_repeated_steps(inner, steps);
        }
        body.push(statement);
    }
}
