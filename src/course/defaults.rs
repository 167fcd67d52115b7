//! `[defaults]`: keys that every assignment has unless it says otherwise.

use toml::de::{DeTable, DeValue};

/// An assignment's key displaces the defaults that it cannot stand beside, since TOML has no way to unset one.
const RIVALS: [(&str, &[&str]); 3] =
    [("args", &["command"]), ("checker", &["compare", "tolerance", "ignore_case"]), ("tolerance", &["compare"])];
/// The keys of these tables are alternatives, so the table is one value.
const CHOICES: [&str; 2] = ["reference", "report"];

/// Copies the defaults into each assignment. A copy keeps its place in the text, so a mistake in it shows its line.
pub fn spread(configuration: &mut DeTable<'_>) {
    let Some(defaults) = configuration.get("defaults").and_then(|value| value.get_ref().as_table()).cloned() else {
        return;
    };
    let Some(DeValue::Table(assignments)) = configuration.get_mut("assignments").map(|value| value.get_mut()) else {
        return;
    };
    for (_, keys) in assignments.iter_mut() {
        let DeValue::Table(keys) = keys.get_mut() else { continue };
        let mut defaults = defaults.clone();
        let by_tokens = keys.get("compare").is_some_and(|mode| mode.get_ref().as_str() == Some("tokens"));
        for (one, other) in RIVALS.iter().flat_map(|(one, others)| others.iter().map(move |other| (*one, *other))) {
            for (own, displaced) in [(one, other), (other, one)] {
                if keys.contains_key(own) && !(by_tokens && displaced == "tolerance") {
                    defaults.remove(displaced);
                }
            }
        }
        fill(keys, &defaults);
    }
}

fn fill<'a>(keys: &mut DeTable<'a>, defaults: &DeTable<'a>) {
    for (key, default) in defaults {
        match (keys.get_mut(key).map(|own| own.get_mut()), default.get_ref()) {
            (None, _) => _ = keys.insert(key.clone(), default.clone()),
            (Some(DeValue::Table(own)), DeValue::Table(inner)) if !CHOICES.contains(&&**key.get_ref()) => {
                fill(own, inner);
            }
            _ => {}
        }
    }
}
