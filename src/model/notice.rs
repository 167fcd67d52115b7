//! What a stage has to tell the user on the way. Only the commands print it.

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notice {
    Note(String),
    Warning(String),
}

pub type Tell = fn(Notice);
