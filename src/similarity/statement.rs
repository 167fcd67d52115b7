//! A statement, as the screen compares them.

use super::lex::{Token, text_at};

#[derive(Clone, Debug, Default)]
pub struct Statement<'a> {
    /// The whole of a simple statement, or what stands before a body, such as `while i < n`.
    pub head: Vec<Token<'a>>,
    pub body: Option<Vec<Statement<'a>>>,
    /// The variable that this declares. Without a value to start from, the head is empty.
    pub declares: Option<&'a str>,
}

impl<'a> Statement<'a> {
    pub fn simple(head: Vec<Token<'a>>) -> Self {
        Self { head, ..Self::default() }
    }

    pub fn compound(head: Vec<Token<'a>>, body: Vec<Self>) -> Self {
        Self { head, body: Some(body), declares: None }
    }

    pub fn first_word(&self) -> &'a str {
        text_at(&self.head, 0)
    }

    pub fn reads_like(&self, other: &Self) -> bool {
        self.body.is_none() && self.head.iter().map(|token| token.text).eq(other.head.iter().map(|token| token.text))
    }
}
