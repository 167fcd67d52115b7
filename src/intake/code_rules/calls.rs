//! Which of a program's functions call which.

use std::collections::BTreeMap;

use super::names::{FunctionId, Meaning, Program};
use crate::syntax::Truth;

/// In a program that has more calls between its functions, only direct recursion is sure.
const MOST_CALLS: usize = 5_000;

/// Some functions, each with whether it surely is one of them.
pub type Functions = BTreeMap<FunctionId, Truth>;

/// For each caller and each function that it calls, how sure that is and the offset of the surest call.
pub struct Calls(BTreeMap<FunctionId, BTreeMap<FunctionId, (Truth, usize)>>);

impl Calls {
    /// To pass a function on by its name may be to call it.
    pub fn of(program: &Program) -> Self {
        let mut calls = BTreeMap::<_, BTreeMap<_, (Truth, usize)>>::new();
        for (file, code) in program.files.iter().enumerate().filter(|(_, code)| !code.is_given) {
            for (index, token) in code.tokens.iter().enumerate().filter(|(_, token)| token.is_word()) {
                let Some(caller) = code.function_at(token.start).map(|scope| (file, scope)) else { continue };
                let (callees, truth) = match program.meaning(file, index) {
                    Meaning::Functions(callees, truth) => (callees, truth),
                    // A lambda may be given itself, as in `self(self, n - 1)`.
                    Meaning::Variable(_) if code.near(index, 1) == b"(" && code.near(index, 2) == token.text => {
                        (vec![caller], Truth::Maybe)
                    }
                    _ => continue,
                };
                // A macro does not expand itself.
                let is_macro = caller.1 >= code.defined.first_macro;
                for callee in
                    callees.into_iter().filter(|id| !(program.files[id.0].is_given || is_macro && *id == caller))
                {
                    let known = calls.entry(caller).or_default().entry(callee).or_default();
                    *known = if truth > known.0 { (truth, token.start) } else { *known };
                }
            }
        }
        Self(calls)
    }

    /// These functions, and all that they call, however indirectly.
    pub fn reach(&self, starts: impl IntoIterator<Item = FunctionId>) -> Functions {
        let (mut reached, mut waiting) =
            (Functions::new(), Vec::from_iter(starts.into_iter().map(|id| (id, Truth::Yes))));
        while let Some((id, truth)) = waiting.pop() {
            if reached.get(&id).is_none_or(|known| *known < truth) {
                reached.insert(id, truth);
                waiting
                    .extend(self.0.get(&id).into_iter().flatten().map(|(callee, call)| (*callee, truth.min(call.0))));
            }
        }
        reached
    }

    /// The file and offset of each call that leads back to its caller.
    pub fn recursive(&self) -> Vec<(usize, usize, Truth)> {
        let calls =
            || self.0.iter().flat_map(|(caller, calls)| calls.iter().map(move |(callee, call)| (caller, callee, call)));
        let is_small = calls().count() <= MOST_CALLS;
        let back = |caller, callee| self.reach([callee]).get(&caller).copied();
        let found = calls().filter_map(|(&caller, &callee, &(truth, offset))| {
            Some((
                caller.0,
                offset,
                truth.min(if is_small { back(caller, callee)? } else { Truth::sure_if(caller == callee) }),
            ))
        });
        found.collect()
    }
}
