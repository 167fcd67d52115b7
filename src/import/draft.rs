//! An assignment that is about to be written, and how it is told to the teacher.

use indexmap::IndexSet;
use toml::Value;

use crate::text::phrases::count;

/// The keys of one table, in the order in which they are written.
pub type Keys = Vec<(&'static str, Value)>;

#[derive(Default)]
pub struct Draft {
    pub keys: Keys,
    /// Each has its name, and the points of its group where they are known.
    pub suites: Vec<(String, Option<f64>, Keys)>,
    pub cases: Vec<Keys>,
    /// What could not be carried over, or works differently here.
    pub notes: IndexSet<String>,
}

/// A whole number is written without a point, and a sum without the error of its last digits.
pub fn number(value: f64) -> Value {
    let value = (value * 1e9).round() / 1e9;
    if value.fract() == 0.0 { Value::Integer(value as i64) } else { value.into() }
}

fn lines(keys: &Keys) -> String {
    keys.iter().map(|(key, value)| format!("{key} = {value}\n")).collect()
}

fn key(name: &str) -> String {
    let is_bare = name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
    if is_bare { name.into() } else { Value::from(name).to_string() }
}

impl Draft {
    pub fn toml(&self, name: &str, project: &str) -> String {
        let table = format!("assignments.{}", key(name));
        let mut text = format!("[{table}]\nproject = {}\n{}", Value::from(project), lines(&self.keys));
        for (suite, points) in self.suites.iter().filter_map(|(suite, points, _)| Some((suite, (*points)?))) {
            text += &format!("groups.{}.points = {points}\n", key(suite));
        }
        for (suite, _, keys) in &self.suites {
            text += &format!("\n[{table}.suites.{}]\n{}", key(suite), lines(keys));
        }
        text
    }

    pub fn list_of_cases(&self) -> Option<String> {
        let cases: Vec<String> = self.cases.iter().map(|case| format!("[[case]]\n{}", lines(case))).collect();
        (!cases.is_empty()).then(|| format!("sequence = true\n\n{}", cases.join("\n")))
    }

    /// What was made, with the keys that were chosen for the teacher, and then the notes.
    pub fn account(&self, cases: &str) -> String {
        let mut text = format!("It has {}", count(self.suites.len(), "suite"));
        if !self.cases.is_empty() {
            text += &format!(", {} in {cases}/cases.toml", count(self.cases.len(), "case"));
        }
        text += " and these keys. Check that `submit` takes all that students write, and none of your tests.\n";
        text.extend(lines(&self.keys).lines().map(|line| format!("  {line}\n")));
        if !self.notes.is_empty() {
            text += "Not carried over as it was:\n";
        }
        text.extend(self.notes.iter().map(|note| format!("  - {note}\n")));
        text
    }
}
