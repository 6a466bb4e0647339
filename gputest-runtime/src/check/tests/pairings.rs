//! Pairing in any order, against a search of every pairing.

use proptest::prelude::*;

use crate::check::pairing::{Component, Pairing};
use crate::check::{Bounds, Judge, Layout, Tolerance, Values};

/// Neighbours under each of the tolerances below, and the values that have rules of their own.
const VALUES: [f32; 12] = [
    -1.0,
    -0.0,
    0.0,
    1e-40,
    0.75,
    1.0 - f32::EPSILON,
    1.0,
    1.0 + f32::EPSILON,
    1.25,
    1.5,
    f32::INFINITY,
    f32::NAN,
];

fn tolerances() -> Vec<Tolerance> {
    vec![
        Tolerance::exact(),
        Tolerance::exact().signed_zeros(),
        Tolerance::exact().flushing(),
        Tolerance::ulps(1),
        Tolerance::absolute(0.3),
        Tolerance::absolute(1.0),
        Tolerance::relative(0.25),
    ]
}

fn passes(components: &[Component<'_>], expected: usize, found: usize) -> bool {
    components.iter().all(|component| {
        component
            .judge
            .accepts(expected, component.found.bits(found))
    })
}

/// The most pairs that the expected elements from `first` on can make with the results not `taken`.
fn most_pairs(components: &[Component<'_>], first: usize, taken: &mut [bool]) -> usize {
    if first == components[0].judge.expected.len() {
        return 0;
    }
    let mut most = most_pairs(components, first + 1, taken);
    for found in 0..taken.len() {
        if !taken[found] && passes(components, first, found) {
            taken[found] = true;
            most = most.max(1 + most_pairs(components, first + 1, taken));
            taken[found] = false;
        }
    }
    most
}

fn vectors() -> impl Strategy<Value = Vec<[f32; 2]>> {
    let value = prop::sample::select(&VALUES[..]);
    prop::collection::vec(prop::array::uniform2(value), 0..8)
}

fn lane(vectors: &[[f32; 2]], lane: usize) -> Vec<f32> {
    vectors.iter().map(|vector| vector[lane]).collect()
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(20_000))]

    #[test]
    fn no_other_pairing_has_more_pairs(
        expected in vectors(),
        found in vectors(),
        lanes in 1..=2usize,
        tolerance in prop::sample::select(tolerances()),
    ) {
        let expected_lanes = [lane(&expected, 0), lane(&expected, 1)];
        let found_lanes = [lane(&found, 0), lane(&found, 1)];
        let mut components = Vec::new();
        for lane in 0..lanes {
            components.push(Component {
                member: "",
                judge: Judge {
                    layout: Layout::of::<f32>(),
                    expected: Values::of(&expected_lanes[lane]),
                    bounds: Bounds::Same(tolerance),
                    origin: 0,
                },
                found: Values::of(&found_lanes[lane]),
            });
        }

        let pairing = Pairing::find(&components);
        for (found, expected) in pairing.expected_of.iter().enumerate() {
            if let Some(expected) = *expected {
                prop_assert!(passes(&components, expected, found));
                prop_assert_eq!(pairing.found_of[expected], Some(found));
            }
        }
        let most = most_pairs(&components, 0, &mut vec![false; found.len()]);
        prop_assert_eq!(found.len() - pairing.extra().len(), most);
        prop_assert_eq!(expected.len() - pairing.missing().len(), most);
    }
}
