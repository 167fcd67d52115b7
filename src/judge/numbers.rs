//! Compares two words whose numbers may differ within a tolerance.

use bstr::ByteSlice;

use crate::model::comparison::Tolerance;

/// A number may touch punctuation, as in `$9.99` or `(1.5,2.5)`. `same` compares the text round the numbers.
pub fn are_close(expected: &[u8], actual: &[u8], tolerance: Tolerance, same: impl Fn(&[u8], &[u8]) -> bool) -> bool {
    if is_within(expected, actual, tolerance) {
        return true;
    }
    let (expected, actual) = (parts(expected), parts(actual));
    let are_alike = |(one, other): (&&[u8], &&[u8])| same(one, other) || is_within(one, other, tolerance);
    !tolerance.is_kattis && expected.len() == actual.len() && expected.iter().zip(&actual).all(are_alike)
}

/// Two whole numbers must be equal to the last digit, since a count that is nearly right is wrong.
fn is_within(expected: &[u8], actual: &[u8], tolerance: Tolerance) -> bool {
    let (Some(wanted), Some(got)) = (number(expected), number(actual)) else { return false };
    let looks_whole = |word: &[u8]| !word.iter().any(|byte| b".eE".contains(byte));
    let is_float = !looks_whole(expected) || (!looks_whole(actual) && (got.fract() != 0.0 || got == wanted));
    let most = tolerance.absolute.max(tolerance.relative * wanted.abs());
    // The slack lets a difference of exactly the tolerance pass, which binary fractions would put either side.
    (is_float || tolerance.is_kattis) && (wanted - got).abs() <= most * (1.0 + 1e-9)
}

fn number(word: &[u8]) -> Option<f64> {
    word.to_str().ok()?.parse::<f64>().ok().filter(|number| number.is_finite())
}

/// Splits a word at its punctuation. Digits stay with the letters and inner dots that they touch, so that neither
/// `v1.2` nor `1.2.3` holds a number.
fn parts(word: &[u8]) -> Vec<&[u8]> {
    let at = |index: usize| word.get(index).copied().unwrap_or(b' ');
    let before = |index: usize| index.checked_sub(1).map_or(b' ', at);
    let is_inside = |index: usize| match at(index) {
        b'.' => at(index + 1).is_ascii_digit() && before(index) != b'.',
        b'-' | b'+' => {
            let is_exponent = b"eE".contains(&before(index)) && before(index.saturating_sub(1)).is_ascii_digit();
            (at(index + 1).is_ascii_digit() || at(index + 1) == b'.')
                && (is_exponent || !before(index).is_ascii_alphanumeric())
        }
        byte => byte.is_ascii_alphanumeric() || byte == b'_',
    };
    let mut starts: Vec<usize> =
        (0..word.len()).filter(|index| *index == 0 || is_inside(*index) != is_inside(index - 1)).collect();
    starts.push(word.len());
    starts.windows(2).map(|pair| &word[pair[0]..pair[1]]).collect()
}
