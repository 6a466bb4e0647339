use super::{assert_says, registry, scoped};
use crate::prelude::*;

/// A module whose catalog is an error that holds a location and each of these texts.
macro_rules! refused {
    ($name:ident { $($item:item)* } => $($part:literal),+) => {
        scoped!($name { $($item)* } => {
            let message = registry(HERE).catalog().unwrap_err().to_string();
            assert_says(&message, &["refusals.rs:", $($part),+]);
        });
    };
}

refused!(an_endless_range {
    #[gputest(_n = 0..)]
    fn f(_: &Gpu, _n: u64) {}
} => "f: ", "at most 2000000 cases");

refused!(an_endless_iterator_that_yields_no_case {
    #[gputest(_n = (0..).filter(|_| true), _k = 0..0)]
    fn f(_: &Gpu, _n: u64, _k: u8) {}
} => "at most 2000000 cases");

refused!(a_product_that_is_too_large {
    #[gputest(_n = 0..100_000, _k = 0..100_000)]
    fn f(_: &Gpu, _n: u32, _k: u32) {}
} => "at most 2000000 cases");

refused!(no_cases {
    #[gputest(_n = 0..0)]
    fn f(_: &Gpu, _n: u8) {}
} => "no cases");

refused!(a_repeated_value {
    #[gputest(_x = [1.0, 1.000_000_01])]
    fn f(_: &Gpu, _x: f32) {}
} => "two cases are called f(_x=1.0)");

refused!(a_panic_among_the_values {
    #[gputest(_n = ["x".parse::<u8>().expect("no list")])]
    fn f(_: &Gpu, _n: u8) {}
} => "panicked: no list");

refused!(a_declared_case_that_its_own_test_refuses {
    #[gputest(_n = [1, 0], memory(8_u64.checked_div(_n).expect("empty")))]
    fn f(_: &Gpu, _n: u64) {}
} => "refuses f(_n=0): empty");

refused!(a_string_that_would_forge_a_key {
    #[gputest(_s = ["a,b=1"])]
    fn f(_: &Gpu, _s: &str) {}
} => "`a,b=1` of `_s` does not parse back", "a word of letters");

refused!(an_empty_string {
    #[gputest(_s = [""])]
    fn f(_: &Gpu, _s: String) {}
} => "does not parse back");

refused!(a_variant_outside_the_grammar {
    #[derive(Clone, Param)]
    enum Kind { #[param(name = "a b")] Spaced }
    #[gputest(_kind = [Kind::Spaced])]
    fn f(_: &Gpu, _kind: Kind) {}
} => "`a b` cannot be a value");

refused!(a_family_outside_the_grammar {
    #[gputest(name("A-B"))]
    fn f(_: &Gpu) {}
} => "`A-B` cannot be a family");

refused!(a_category_outside_the_grammar {
    #[gputest(category("a,b"))]
    fn f(_: &Gpu) {}
} => "`a,b` cannot be a category");

refused!(a_key_in_both_the_struct_and_the_function {
    #[derive(Clone, Params)]
    struct Shape { _n: u8 }
    #[gputest(cases([Shape { _n: 1 }]), _n = [1])]
    fn f(_: &Gpu, _shape: Shape, _n: u8) {}
} => "`_n` appears twice");

refused!(a_name_that_is_too_long {
    #[gputest(_list = [vec![0; 600]])]
    fn f(_: &Gpu, _list: Vec<u8>) {}
} => "the limit is 1024");

mod twins {
    use super::*;

    const FIRST: u32 = line!() + 1;
    #[gputest(name("F"))]
    fn first(_: &Gpu) {}
    #[gputest(name("F"))]
    fn second(_: &Gpu) {}

    #[test]
    fn both_locations_are_given() {
        let message = registry(module_path!()).catalog().unwrap_err().to_string();
        let location = |line| format!("{}:{line}", file!());
        assert_says(&message, &[&location(FIRST), &location(FIRST + 2)]);
    }
}
