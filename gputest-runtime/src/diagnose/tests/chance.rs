//! Wrong values that have nothing to do with the right ones, on which the hints must stay silent.

use half::f16;

use super::*;
use crate::check::Number;

#[test]
fn noise_is_seldom_given_a_pattern() {
    let mut rng = Rng::new(3);
    let mut patterns = 0;
    let mut guesses = 0;
    for _ in 0..1000 {
        let shape = [1 + rng.below(20), 8 + rng.below(60)];
        let len = shape[0] * shape[1];
        let expected = noise(len, rng.bits());
        let other = noise(len, rng.bits());
        let input = noise(len, rng.bits());
        let mut found = expected.clone();
        for _ in 0..1 << rng.below(11) {
            let index = rng.below(len);
            found[index] = other[index];
        }
        let example = Example::new(&shape, &expected, &found).with_input("x", &input);
        let report = example.report();
        patterns += usize::from(!texts(&report, Label::Pattern).is_empty());
        guesses += usize::from(guessed(&report).is_some());
    }
    println!("of 1000 reports, {patterns} have a pattern and {guesses} a guess");
    assert!(patterns <= 50, "{patterns} of 1000 have a pattern");
    assert!(guesses <= 5, "{guesses} of 1000 have a guess");
}

/// Asserts that random values in place of other random values get no guess, at many lengths.
#[track_caller]
fn assert_silent<T: Number>(low: f64, high: f64, tolerance: Tolerance) {
    let mut rng = Rng::new(5);
    for len in [1, 2, 7, 64, 300, 4096, 60_000] {
        let expected = rng.values::<T>(len, low..high);
        let found = rng.values::<T>(len, low..high);
        let parallel = rng.values::<T>(len, low..high);
        let longer = rng.values::<T>(4 * len, low..high);
        let report = Example::new(&[len], &expected, &found)
            .with_input("x", &parallel)
            .with_input("w", &longer)
            .within(tolerance)
            .report();
        assert_eq!(guessed(&report), None, "{report}");
    }
}

#[test]
fn unrelated_floats_get_no_guess() {
    assert_silent::<f32>(-1.0, 1.0, Tolerance::exact());
    assert_silent::<f32>(100.0, 200.0, Tolerance::ulps(4));
    assert_silent::<f64>(0.0, 1.0, Tolerance::relative(1e-9));
}

#[test]
fn unrelated_values_get_no_guess_although_each_is_near_some_expected_one() {
    assert_silent::<f32>(-4.0, 4.0, Tolerance::absolute(1e-3));
    assert_silent::<f16>(-4.0, 4.0, Tolerance::ulps(2));
    assert_silent::<u8>(0.0, 256.0, Tolerance::exact());
}

#[test]
fn unrelated_integers_get_no_guess() {
    assert_silent::<u32>(0.0, 4e9, Tolerance::exact());
    assert_silent::<i32>(-1e3, 1e3, Tolerance::exact());
    assert_silent::<u32>(0.0, 10.0, Tolerance::exact());
}

#[test]
fn small_random_errors_get_no_guess() {
    let input = noise(2000, 1);
    let expected = table(2000, |i| input[i].exp());
    let errors = noise(2000, 2);
    for size in [1e-5, 1e-3, 0.1] {
        // With a shared part, all the errors lie near one curve without following it.
        for shared in [0.0, 20.0] {
            let found = table(2000, |i| expected[i] + size * (errors[i] + shared));
            let report = Example::new(&[40, 50], &expected, &found)
                .with_input("x", &input)
                .report();
            assert_eq!(guessed(&report), None, "{report}");
        }
    }
}
