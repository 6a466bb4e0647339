use gputest_metadata::name::Name;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::registry;
use crate::declare::param::spell;
use crate::prelude::*;

#[derive(Clone, Debug, Params)]
struct EveryType {
    signed: i128,
    unsigned: u64,
    flag: bool,
    single: f32,
    double: f64,
    word: String,
    #[param(default = [0, 0])]
    pair: [u8; 2],
    lists: Vec<Vec<i32>>,
}

impl EveryType {
    /// Stands for every value, with floats by their bits and all NaNs alike.
    fn digest(&self) -> u64 {
        let bits = |float: f64| {
            if float.is_nan() {
                None
            } else {
                Some(float.to_bits())
            }
        };
        let floats = (bits(self.single.into()), bits(self.double));
        xxhash_rust::xxh3::xxh3_64(format!("{self:?}{floats:?}").as_bytes())
    }
}

// The digest shows which values the case was built with, and needs no device.
#[gputest(cases(Vec::<EveryType>::new()), memory(values.digest()))]
fn any_values(_: &Gpu, values: &EveryType) {
    let _ = values;
}

prop_compose! {
    fn values()(
        (signed, unsigned, flag, single, double) in any::<(i128, u64, bool, u32, u64)>(),
        word in prop::collection::vec(prop::sample::select(Vec::from_iter("aZé09_.+-|".chars())), 1..9),
        pair in [0..2_u8, 0..2],
        lists in prop::collection::vec(prop::collection::vec(any::<i32>(), 0..3), 0..3),
    ) -> EveryType {
        let single = f32::from_bits(single);
        let double = f64::from_bits(double);
        EveryType { signed, unsigned, flag, single, double, word: String::from_iter(word), pair, lists }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_name_parses_back_to_its_values(v in values()) {
        let name = format!(
            "any_values(lists={},pair={},word={},double={},single={},flag={},unsigned={},signed={})",
            spell(&v.lists), spell(&v.pair), spell(&v.word), spell(&v.double), spell(&v.single),
            spell(&v.flag), spell(&v.unsigned), spell(&v.signed),
        );
        let mut registry = registry(module_path!());
        let canonical = registry.resolve(&name, true).unwrap().name;
        prop_assert_eq!(Name::parse(&canonical).unwrap().get("pair").is_none(), v.pair == [0, 0]);
        let again = registry.resolve(&canonical, true).unwrap();
        prop_assert_eq!(again.requirements.needs().memory, v.digest());
        prop_assert_eq!(again.name, canonical);
    }
}

#[test]
fn every_half_float_and_special_value_parses_back() {
    fn check<T: Param + Copy + Into<f64>>(value: T) {
        let before: f64 = value.into();
        let after: f64 = T::parse_value(&spell(&value)).unwrap().into();
        assert!(before.to_bits() == after.to_bits() || (before.is_nan() && after.is_nan()));
    }
    for bits in 0..=u16::MAX {
        check(f16::from_bits(bits));
        check(bf16::from_bits(bits));
    }
    for value in [
        0.0,
        -0.0,
        f32::INFINITY,
        f32::NEG_INFINITY,
        f32::NAN,
        f32::MAX,
        1e-45,
    ] {
        check(value);
    }
    for value in [-0.0, f64::NEG_INFINITY, f64::NAN, f64::MAX, 5e-324] {
        check(value);
    }
}

#[test]
fn a_number_is_never_changed_to_fit() {
    assert_eq!(
        [u8::parse_value("-0"), u8::parse_value("2.50e1")],
        [Some(0), Some(25)]
    );
    for text in ["1.5", "-1", "1e30", "9007199254740993.0", "NaN", "[1]"] {
        assert_eq!(u64::parse_value(text), None, "{text}");
    }
    assert_eq!(
        [f32::parse_value("1e39"), f32::parse_value("1e-50")],
        [None, None]
    );
    assert_eq!(f32::parse_value("0e-50"), Some(0.0));
    assert_eq!(f16::parse_value("70000"), None);
    assert_eq!(
        [bool::parse_value("1.0"), bool::parse_value("2")],
        [Some(true), None]
    );
    assert_eq!(<[u8; 2]>::parse_value("[1]"), None);
}
