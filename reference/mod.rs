//! The two built-in assignments: what is right, what may be a case, and how to make and simplify inputs.
//!
//! Nothing here imports from `src/`.

mod bomb_matrix;
mod dice;
mod gold_miner;
mod grid;
#[cfg(test)]
mod tests;
mod tokens;

pub use tokens::InputError;

/// An assignment whose reference is compiled in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Builtin {
    GoldMiner,
    BombMatrix,
}

/// Whether an input may be a scored case. Each reason gives a line and a cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Validity {
    Valid,
    /// The statement rules this input out.
    Invalid(String),
    /// The statement allows this input but does not fix its answer.
    Unsettled(String),
}

/// Inputs made on demand, since a large one has tens of thousands of simpler neighbours.
pub type Candidates = Box<dyn Iterator<Item = Vec<u8>> + Send>;

impl Builtin {
    /// The exact output that a right program gives.
    pub fn solve(self, input: &[u8]) -> Result<Vec<u8>, InputError> {
        match self {
            Self::GoldMiner => gold_miner::solve(input),
            Self::BombMatrix => bomb_matrix::solve(input),
        }
    }

    pub fn validate(self, input: &[u8]) -> Validity {
        let unsettled = match self {
            Self::GoldMiner => gold_miner::unsettled(input),
            Self::BombMatrix => bomb_matrix::unsettled(input),
        };
        match unsettled {
            Ok(None) => Validity::Valid,
            Ok(Some(reason)) => Validity::Unsettled(reason.to_string()),
            Err(error) => Validity::Invalid(error.to_string()),
        }
    }

    /// Why a valid input asks more of a student's program than is fair, if it does.
    pub fn oversize(self, input: &[u8]) -> Option<String> {
        match self {
            Self::GoldMiner => gold_miner::oversize(input),
            Self::BombMatrix => bomb_matrix::oversize(input),
        }
    }

    /// A valid, settled and fair input, the same on every machine. Sizes run from 1 to 100.
    pub fn generate(self, seed: u64, size: u32) -> Vec<u8> {
        let size = size.clamp(1, 100);
        let mut dice = dice::Dice::new(seed, size);
        match self {
            Self::GoldMiner => gold_miner::generate(&mut dice, size as usize),
            Self::BombMatrix => bomb_matrix::generate(&mut dice, size as usize),
        }
    }

    /// Strictly simpler inputs, the boldest first, each valid, settled and fair. Taking one after another must end.
    pub fn shrink(self, input: &[u8]) -> Candidates {
        let candidates = match self {
            Self::GoldMiner => gold_miner::shrink(input),
            Self::BombMatrix => bomb_matrix::shrink(input),
        };
        // Different cuts often leave the same input, and each repeat would cost a run of the student's program.
        let mut seen = std::collections::HashSet::new();
        let unseen = move |candidate: &Vec<u8>| seen.insert(blake3::hash(candidate));
        Box::new(candidates.into_iter().flatten().filter(unseen))
    }

    /// What a case with this input should multiply the time limits by.
    pub fn time_factor(self, input: &[u8]) -> u32 {
        match self {
            Self::GoldMiner => 1,
            Self::BombMatrix => bomb_matrix::time_factor(input),
        }
    }
}
