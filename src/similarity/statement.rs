//! Tokens and statements, as the screen compares them.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Chosen by the author, so its spelling never counts.
    Name,
    /// A keyword, a symbol or a literal.
    Fixed,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    /// Counted from 0.
    pub line: u32,
}

impl Token<'_> {
    /// A token that a rewrite puts in this one's place.
    pub fn respelled(self, text: &'static str) -> Token<'static> {
        Token { kind: Kind::Fixed, text, line: self.line }
    }

    /// Whether this is one of `texts`.
    pub fn among(&self, texts: &[&str]) -> bool {
        texts.contains(&self.text)
    }
}

pub const ASSIGNMENTS: [&str; 9] = ["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="];

#[derive(Clone, Debug, Default)]
pub struct Statement<'a> {
    /// The whole of a simple statement, or what stands before a body, such as `while i < n`.
    pub head: Vec<Token<'a>>,
    pub body: Option<Vec<Statement<'a>>>,
    /// The variable or the function that this declares. For a variable without a first value, the head is empty.
    pub declares: Option<&'a str>,
}

impl<'a> Statement<'a> {
    /// `i++`, `++i` and `i = i + 1` all become `i += 1`.
    pub fn simple(tokens: Vec<Token<'a>>) -> Self {
        let sign = tokens.iter().position(|token| token.among(&ASSIGNMENTS));
        let head = match (&tokens[..], sign.map(|at| tokens.split_at(at))) {
            ([sign, target @ ..] | [target @ .., sign], None) if sign.among(&["++", "--"]) => {
                [target, &[sign.respelled(if sign.text == "++" { "+=" } else { "-=" }), sign.respelled("1")]].concat()
            }
            (_, Some((target, [sign, value @ ..]))) if sign.text == "=" && value.len() > target.len() => {
                let (start, rest) = value.split_at(target.len());
                let compound = ASSIGNMENTS.iter().find(|compound| compound.strip_suffix('=') == Some(rest[0].text));
                let compound = compound.filter(|_| read_alike(start, target));
                compound.map(|compound| [target, &[sign.respelled(compound)], &rest[1..]].concat()).unwrap_or(tokens)
            }
            _ => tokens,
        };
        Self { head, ..Self::default() }
    }

    pub fn compound(head: Vec<Token<'a>>, body: Vec<Self>) -> Self {
        Self { head, body: Some(body), declares: None }
    }

    /// A `for` that is rewritten as a `while` has to repeat its step before each `continue`, so those are dropped.
    pub fn looping(head: Vec<Token<'a>>, mut body: Vec<Self>) -> Self {
        const MAX_STEPS: usize = 4;
        let steps: Vec<_> = body.iter().rev().take(MAX_STEPS).take_while(|last| last.body.is_none()).cloned().collect();
        drop_repeated_steps(&mut body, &steps);
        Self::compound(head, body)
    }

    pub fn first_word(&self) -> &'a str {
        self.head.first().map_or("", |token| token.text)
    }
}

fn read_alike(one: &[Token], other: &[Token]) -> bool {
    one.iter().map(|token| token.text).eq(other.iter().map(|token| token.text))
}

fn drop_repeated_steps<'a>(body: &mut Vec<Statement<'a>>, steps: &[Statement<'a>]) {
    for mut statement in std::mem::take(body) {
        let word = statement.first_word();
        if word == "continue" {
            let is_step = |last: &mut Statement| {
                last.body.is_none() && steps.iter().any(|step| read_alike(&last.head, &step.head))
            };
            while body.pop_if(is_step).is_some() {}
        } else if let (Some(inner), "if" | "else" | "switch") = (&mut statement.body, word) {
            drop_repeated_steps(inner, steps);
        }
        body.push(statement);
    }
}

/// Appends the tokens of these statements, with one spelling for their ends.
pub fn flatten<'a>(statements: &[Statement<'a>], tokens: &mut Vec<Token<'a>>) {
    for statement in statements {
        let Some(&last) = statement.head.last() else { continue };
        tokens.extend(&statement.head);
        tokens.push(last.respelled(if statement.body.is_some() { "{" } else { ";" }));
        if let Some(body) = &statement.body {
            flatten(body, tokens);
            tokens.extend(tokens.last().map(|end| end.respelled("}")));
        }
    }
}
