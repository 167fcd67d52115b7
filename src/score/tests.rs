use std::collections::BTreeMap;

use proptest::prelude::*;

use super::Scheme;
use crate::model::points::Points;
use crate::model::score_line::GroupRule;

const HUNDRED: Points = Points::from_hundredths(10_000);

fn scheme(groups: &str, cases: &[(&str, f64)]) -> Scheme {
    Scheme::new(HUNDRED, &toml::from_str::<BTreeMap<String, GroupRule>>(groups).unwrap(), cases.iter().copied())
}

fn lines(scheme: &Scheme, credits: &[f64]) -> String {
    let lines = scheme.lines(credits);
    lines.iter().map(|line| format!("{} {}/{}", line.reason, line.earned, line.possible)).collect::<Vec<_>>().join(", ")
}

#[test]
fn weights_are_scaled_to_the_points_and_rounded_once() {
    let thirds = scheme("", &[("a/1", 1.0), ("b/1", 1.0), ("c/1", 1.0)]);
    assert_eq!(lines(&thirds, &[1.0; 3]), "a 33.33/33.33, b 33.34/33.34, c 33.33/33.33");
    assert_eq!(lines(&thirds, &[1.0, 0.0, 1.0]), "a 33.34/33.34, b 0/33.33, c 33.33/33.33");
    let uneven = scheme("", &[("1", 0.1), ("2", 0.2), ("3", 0.0), ("4", 0.5)]);
    assert_eq!(lines(&uneven, &[1.0, 1.0, 0.0, 0.0]), " 37.5/100");
}

#[test]
fn groups_have_their_points_and_the_rest_share_what_is_left() {
    let groups =
        "a = { points = 30 }\n'a/deep' = { points = 20, scoring = 'all' }\nbonus = { points = 5, extra = true }";
    let names = ["a/1", "a/x/2", "a/deep/1", "a/deep/2", "b/1", "bonus/1", "c/1"];
    let scheme = scheme(groups, &names.map(|name| (name, if name == "c/1" { 3.0 } else { 1.0 })));
    assert_eq!((scheme.full_points(), scheme.fault()), (HUNDRED, None));
    assert_eq!(lines(&scheme, &[1.0; 7]), "a 30/30, a/deep 20/20, b 12.5/12.5, bonus 5/5, c 37.5/37.5");
    assert_eq!(
        lines(&scheme, &[0.5, 1.0, 1.0, 0.99, 0.0, 0.0, 1.0]),
        "a 22.5/30, a/deep 0/20, b 0/12.5, bonus 0/5, c 37.5/37.5"
    );
}

#[test]
fn cases_that_all_weigh_nothing_count_alike_but_grade_no_class() {
    let scheme = scheme("", &[("sample/1", 0.0), ("sample/2", 0.0)]);
    assert_eq!(lines(&scheme, &[1.0, 0.0]), "sample 50/100");
    assert!(scheme.fault().unwrap().contains("weight 0"));
}

#[test]
fn points_that_cannot_be_earned_are_named() {
    assert!(scheme("a = { points = 30 }", &[("a/1", 1.0)]).fault().unwrap().contains("70 points"));
    assert!(scheme("typo = { points = 30 }", &[("a/1", 1.0)]).fault().unwrap().contains("group typo"));
    assert_eq!(scheme("a = { points = 100 }", &[("a/1", 1.0), ("b/1", 1.0)]).worthless_groups(), ["b"]);
}

proptest! {
    #![proptest_config(crate::intake::tests::seeded())]

    #[test]
    fn the_lines_add_up_to_the_total_rounded_once(cases in prop::collection::vec((0..6u8, 1..9i128, 0..3i128), 1..40)) {
        let names: Vec<String> = cases.iter().enumerate().map(|(index, case)| format!("g{}/{index}", case.0)).collect();
        let weighted: Vec<(&str, f64)> = names.iter().zip(&cases).map(|(name, case)| (&**name, case.1 as f64)).collect();
        let credits: Vec<f64> = cases.iter().map(|case| case.2 as f64 / 2.0).collect();
        let lines = scheme("", &weighted).lines(&credits);
        let exact = HUNDRED.share(cases.iter().map(|case| case.1 * case.2).sum(), cases.iter().map(|case| case.1 * 2).sum());
        prop_assert_eq!(lines.iter().map(|line| line.earned).sum::<Points>(), exact);
        prop_assert_eq!(lines.iter().map(|line| line.possible).sum::<Points>(), HUNDRED);
        for (line, tally) in lines.iter().map(|line| (line, line.group.unwrap())) {
            prop_assert_eq!(line.earned == line.possible, tally.passed == tally.cases);
        }
    }
}
