//! Tells the grader's own failures from mistakes in what it was given, since their exit codes differ.

#[derive(Debug, thiserror::Error)]
#[error("{0:#}")]
struct OurFault(anyhow::Error);

pub fn ours(error: anyhow::Error) -> anyhow::Error {
    OurFault(error).into()
}

pub fn is_ours(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| cause.is::<OurFault>())
}
