//! The kinds of confinement, strongest first.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Namespaces = 1,
    Landlock = 2,
    Users = 3,
    Limits = 4,
}

impl Level {
    pub const CONFINING: [Self; 3] = [Self::Namespaces, Self::Landlock, Self::Users];

    pub fn name(self) -> &'static str {
        match self {
            Self::Namespaces => "namespaces",
            Self::Landlock => "landlock",
            Self::Users => "users",
            Self::Limits => "limits",
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "level {} ({})", *self as u8, self.name())
    }
}
