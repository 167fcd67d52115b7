//! Hashes every run of a few tokens, in a way that the spelling of names cannot change.

use std::collections::HashSet;
use std::ops::Range;

use super::File;
use super::passage::{Passage, passages};
use super::statement::{Kind, Token};

/// The tokens in a run: about one statement and the start of the next.
const RUN: usize = 8;

pub struct Run {
    pub hash: u64,
    /// Its index among the submission's passages.
    pub passage: usize,
    pub tokens: Range<usize>,
}

/// The runs of the code that everyone was given.
#[derive(Default)]
pub struct Base(HashSet<u64>);

impl Base {
    pub fn new<'a>(files: impl IntoIterator<Item = &'a File>) -> Self {
        let none = Self::default();
        let hashes = |file| runs(&passages(std::slice::from_ref(file)).list, &none).into_iter().map(|run| run.hash);
        Self(files.into_iter().flat_map(hashes).collect())
    }
}

/// In the order of the code. A passage that is shorter than a run is one run.
pub fn runs(passages: &[Passage], base: &Base) -> Vec<Run> {
    let mut runs = Vec::new();
    for (index, passage) in passages.iter().enumerate() {
        let atoms = atoms(&passage.tokens);
        for (start, window) in atoms.windows(atoms.len().clamp(1, RUN)).enumerate() {
            let hash = window.iter().enumerate().fold(0, |hash, (at, atom)| mix(hash, atom.seen_from(at)));
            if !base.0.contains(&hash) {
                runs.push(Run { hash, passage: index, tokens: start..start + window.len() });
            }
        }
    }
    runs
}

enum Atom {
    Fixed(u64),
    /// How many tokens ago the same name stood, so that `a = a + b` and `a = b + c` differ.
    Name(Option<usize>),
}

impl Atom {
    /// Its value `offset` tokens into a run, which cannot see what came before it.
    fn seen_from(&self, offset: usize) -> u64 {
        match *self {
            Self::Fixed(hash) => hash,
            Self::Name(Some(distance)) if distance <= offset => distance as u64,
            Self::Name(_) => RUN as u64,
        }
    }
}

fn atoms(tokens: &[Token]) -> Vec<Atom> {
    let atom = |(at, token): (usize, &Token)| match token.kind {
        Kind::Name => {
            let back = tokens[..at].iter().rev().take(RUN).position(|earlier| earlier.text == token.text);
            Atom::Name(back.map(|back| back + 1))
        }
        _ => Atom::Fixed(token.text.bytes().fold(1, |hash, byte| mix(hash, byte.into()))),
    };
    tokens.iter().enumerate().map(atom).collect()
}

/// Fixed, unlike the standard library's hashers, so that scores repeat from one build to the next.
fn mix(hash: u64, value: u64) -> u64 {
    (hash.rotate_left(23) ^ value).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

/// All that scoring needs of one submission.
pub struct Fingerprint {
    /// Each run's key, in order. The second copy of a run has a key of its own, so it matches only a second copy.
    pub keys: Vec<u64>,
    /// For each key, whether its run is idle.
    pub idle: Vec<bool>,
    /// The submission is too large, and only a part was read.
    pub cut: bool,
}

impl Fingerprint {
    pub fn new(files: &[File], base: &Base) -> Self {
        let passages = passages(files);
        let mut found: Vec<_> =
            runs(&passages.list, base).iter().map(|run| (run.hash, passages.list[run.passage].idle)).collect();
        found.sort_unstable();
        let (keys, idle) = found
            .chunk_by(|a, b| a.0 == b.0)
            .flat_map(|copies| copies.iter().zip(0..).map(|(&(hash, idle), copy)| (mix(hash, copy), idle)))
            .unzip();
        Self { keys, idle, cut: passages.cut }
    }
}
