//! What a comparison knows once a buffer has gone by: its length, its poison, whether zeros would
//! have passed, and what is left for a report.

use super::*;

/// Past the length up to which every expected value is kept.
const LONG: usize = 270_000;

/// Allows an error of 0.5, but only 0.25 in one element.
fn tight_at(tight: usize) -> impl Fn(usize, &mut [Tolerance]) {
    move |first, into| {
        for (own, element) in into.iter_mut().zip(first..) {
            *own = Tolerance::absolute(if element == tight { 0.25 } else { 0.5 });
        }
    }
}

const EXACT: Bounds<'_> = Bounds::Same(Tolerance::exact());

#[test]
fn too_few_and_too_many_expected_values_are_noticed() {
    let count = |expected: usize, found: usize| {
        let expected = vec![[7u32; 3]; expected];
        let found = vec![[7u32; 3]; found];
        compare(&expected, &found, EXACT, Options::default(), |comparison| {
            comparison.expected_elements()
        })
    };
    // The expected values come 333 at a time, so one too many is still to be drawn.
    assert_eq!(
        [0, 665, 666, 667].map(|expected| count(expected, 666)),
        [Some(0), Some(665), Some(666), None]
    );
    assert_eq!([count(0, 0), count(1, 0)], [Some(0), None]);
}

#[test]
fn a_report_has_the_true_expected_values_from_before_the_first_wrong_one() {
    // The index from which they are exact, and the first and last of them.
    let kept = |len: usize, keep_all| {
        let mut found = vec![1f32; len];
        found[2000] = 2.0;
        let options = Options {
            keep_all,
            ..Options::default()
        };
        compare(
            &vec![1.25f64; len],
            &found,
            Bounds::Same(Tolerance::absolute(0.25)),
            options,
            |comparison| {
                let (judge, first) = comparison.whole(Values::of(&found));
                assert_eq!(judge.expected.len(), len);
                (first, judge.expected.get(0), judge.expected.get(first))
            },
        )
    };
    assert_eq!(kept(3000, false), (0, 1.25, 1.25));
    assert_eq!(kept(LONG, true), (0, 1.25, 1.25));
    // The second piece starts at 1250, and its third block holds the wrong value.
    assert_eq!(kept(LONG, false), (1250 + 2 * 256, 1.0, 1.25));
}

#[test]
fn values_that_passed_stand_in_for_expected_ones_of_their_own_type() {
    let expected: Vec<u32> = (0..LONG as u32).collect();
    let mut found = expected.clone();
    found[LONG - 1] = 0;
    compare(&expected, &found, EXACT, Options::default(), |comparison| {
        let (judge, first) = comparison.whole(Values::of(&found));
        assert!(first > 0 && judge.expected.bytes == Values::of(&expected).bytes);
    });
}

#[test]
fn poison_that_passes_for_a_result_is_noted_wherever_it_lies() {
    let poison = Poison::First.bits(Layout::of::<f32>().scalar);
    let mut found = vec![f32::NAN; 3000];
    let places = [0, 1249, 1250, 2999];
    for index in places {
        found[index] = f32::from_bits(poison as u32);
    }
    let poison_matches = |poison| {
        compare(
            &[f64::NAN; 3000],
            &found,
            EXACT,
            Options {
                poison,
                ..Options::default()
            },
            |comparison| {
                assert!(comparison.passed());
                comparison.poison_matches.clone()
            },
        )
    };
    assert_eq!(poison_matches(Some(poison)), places);
    assert!(poison_matches(None).is_empty());
}

#[test]
fn poison_is_wrong_in_a_float_that_should_be_nan_but_may_be_an_integer_result() {
    fn wrong<T: Element + From<u8>>(poisoned: T, expected: T) -> Vec<usize> {
        let mut all_expected = [T::from(1); 600];
        let mut found = all_expected;
        // Once beside a wrong value, and once in a block that is otherwise right.
        for index in [3, 599] {
            all_expected[index] = expected;
            found[index] = poisoned;
        }
        found[5] = T::from(2);
        let poison = Some(Poison::First.bits(Layout::of::<T>().scalar));
        compare(
            &all_expected,
            &found,
            EXACT,
            Options {
                poison,
                ..Options::default()
            },
            |comparison| {
                let (judge, _) = comparison.whole(Values::of(&found));
                judge.wrong(0, Values::of(&found), poison)
            },
        )
    }
    assert_eq!(wrong(f32::from_bits(0x7fa5_7fa5), f32::NAN), [3, 5, 599]);
    assert_eq!(wrong(0x7fa5_7fa5_u32, 0x7fa5_7fa5), [5]);
}

fn is_vacuous<T: Element>(expected: &[T], bounds: Bounds<'_>) -> bool {
    compare(
        expected,
        expected,
        bounds,
        Options::default(),
        |comparison| comparison.is_vacuous(),
    )
}

#[test]
fn a_tolerance_that_reaches_zero_from_sixteen_values_is_vacuous() {
    let within = |error| Bounds::Same(Tolerance::absolute(error));
    assert!(is_vacuous(&[-0.5f32; 16], within(0.5)));
    assert!(!is_vacuous(&[-0.5f32; 15], within(0.5)));
    assert!(!is_vacuous(&[-0.5f32; 16], within(0.49)));
    // Zeros are no evidence either way.
    assert!(!is_vacuous(&[0f32; 100], within(1e9)));
    assert!(is_vacuous(&[[0f32; 300], [0.5; 300]].concat(), within(0.5)));
    // One value that zero would not pass for is enough, wherever it lies.
    for (index, value) in [(0, 0.6), (599, 0.6), (300, f32::NAN), (300, f32::INFINITY)] {
        let mut expected = [0.5f32; 600];
        expected[index] = value;
        assert!(!is_vacuous(&expected, within(0.5)), "{value} at {index}");
    }
}

#[test]
fn with_a_few_values_only_an_absurd_tolerance_is_vacuous() {
    let within = |error| Bounds::Same(Tolerance::absolute(error));
    assert!(is_vacuous(&[2f32], within(2000.0)));
    assert!(!is_vacuous(&[2f32], within(1999.0)));
    assert!(!is_vacuous(&[3f32, 2.0], within(2000.0)));
    assert!(is_vacuous(&[1e-9f32], within(1.0)));
    assert!(!is_vacuous(&[1e-9f32], within(0.99)));
}

#[test]
fn every_part_of_a_tolerance_that_can_reach_zero_counts_towards_vacuity() {
    let mixed = |error| Bounds::Same(Tolerance::absolute(error) + Tolerance::relative(0.25));
    assert!(is_vacuous(&[4f32; 16], mixed(3.0)) && !is_vacuous(&[4f32; 16], mixed(2.9)));
    let ulps = |count| Bounds::Same(Tolerance::ulps(count));
    assert!(is_vacuous(&[3i32; 16], ulps(3)) && !is_vacuous(&[3i32; 16], ulps(2)));
    assert!(!is_vacuous(&[3f32; 16], ulps(3)));
}

#[test]
fn each_element_reaches_zero_or_not_by_its_own_tolerance() {
    let with_tight = |tight: usize| {
        let each = tight_at(tight);
        is_vacuous(&[[0.5f32; 2]; 700], Bounds::Each(&each))
    };
    assert_eq!([0, 699, 700].map(with_tight), [false, false, true]);
}

/// A tolerance that went to a neighbour would let the one wrong value through.
#[test]
fn each_value_is_judged_by_the_tolerance_of_its_own_element() {
    fn check<const LANES: usize>() {
        let expected = [[1f32; LANES]; 500];
        let found = [[1.5f32; LANES]; 500];
        // Around the ends of the first two blocks, and of the first piece.
        for tight in [
            0, 1, 2, 84, 85, 86, 127, 128, 170, 171, 255, 256, 416, 417, 499,
        ] {
            let each = tight_at(tight);
            for lane in 0..LANES {
                let mut found = found;
                found[tight] = expected[tight];
                found[tight][lane] = 1.5;
                let outcome = judge(&expected, &found, Bounds::Each(&each));
                assert_eq!(outcome, (false, vec![tight * LANES + lane]));
            }
        }
    }
    check::<1>();
    check::<2>();
    check::<3>();
}

#[test]
fn tolerances_keep_their_places_in_a_buffer_that_is_not_kept() {
    let tight = LONG - 7;
    let each = tight_at(tight);
    let outcome = judge(&vec![1f32; LONG], &vec![1.5f32; LONG], Bounds::Each(&each));
    assert_eq!(outcome, (false, vec![tight]));
}
