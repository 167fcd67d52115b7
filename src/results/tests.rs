use std::num::NonZeroU16;

use super::Shard;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[test]
fn a_shard_counts_from_one() {
    for text in ["1/1", "8/8", "65535/65535"] {
        assert_eq!(text.parse::<Shard>().unwrap().to_string(), text);
    }
    for text in ["0/4", "5/4", "1/0", "1", "", "-1/4", "1/2/3", "1/65536", "a/b"] {
        assert!(text.parse::<Shard>().is_err(), "{text}");
    }
}

#[test]
fn shares_of_a_large_class_are_even() {
    let count = NonZeroU16::new(20).unwrap();
    let owners: Vec<Shard> = (0..10_000).map(|number| Shard::of_student(&format!("s{number:05}"), count)).collect();
    for shard in Shard::all(count) {
        let size = owners.iter().filter(|owner| **owner == shard).count();
        assert!((425..=575).contains(&size), "{shard} has {size}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_student_is_in_exactly_one_shard(id in ".*", count in 1..300u16) {
        let shards = Shard::all(NonZeroU16::new(count).unwrap());
        prop_assert_eq!(shards.filter(|shard| shard.holds(&id)).count(), 1);
    }
}
