//! From verdicts to points. Pure.

pub mod policy;

use crate::model::points::Points;

/// Weights are summed as whole numbers of millionths, so that their order cannot change a score.
fn units(weight: f64) -> u64 {
    (weight * 1e6).round() as u64
}

/// What the cases that `count` are worth, given every case's weight. Rounded once, on the total.
pub fn worth(points: Points, cases: impl IntoIterator<Item = (f64, bool)>) -> Points {
    let (mut part, mut whole) = (0, 0);
    for (weight, counts) in cases {
        whole += units(weight);
        part += if counts { units(weight) } else { 0 };
    }
    points.share(part, whole)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_are_scaled_to_the_points_and_rounded_once() {
        let hundred = Points::from_hundredths(10_000);
        assert_eq!(worth(hundred, [(1.0, true); 3]), hundred);
        assert_eq!(worth(hundred, [(1.0, true), (1.0, true), (1.0, false)]).to_string(), "66.67");
        assert_eq!(worth(hundred, [(0.1, true), (0.2, true), (0.0, false), (0.5, false)]).to_string(), "37.5");
    }
}
