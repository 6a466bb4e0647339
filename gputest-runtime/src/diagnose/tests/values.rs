//! Patterns in what the wrong elements hold.

use super::*;

const ROWS: usize = 16;
const COLUMNS: usize = 16;
const LEN: usize = ROWS * COLUMNS;

/// Asserts which pattern is blamed for `found`, in a plane that was computed from `input`.
#[track_caller]
fn assert_blames(id: &str, input: &[f32], expected: &[f32], found: &[f32]) {
    let report = Example::new(&[ROWS, COLUMNS], expected, found)
        .with_input("x", input)
        .within(Tolerance::absolute(1e-6))
        .report();
    assert_eq!(guessed(&report), Some(id), "{report}");
}

/// The softmax of each row, over the columns that `is_visible` from that row.
fn softmax(scores: &[f32], scale: f32, is_visible: fn(usize, usize) -> bool) -> Vec<f32> {
    let weight = |row: usize, column: usize| {
        if !is_visible(row, column) {
            return 0.0;
        }
        (scale * scores[row * COLUMNS + column]).exp()
    };
    table(LEN, |i| {
        let row = i / COLUMNS;
        let total: f32 = (0..COLUMNS).map(|column| weight(row, column)).sum();
        weight(row, i % COLUMNS) / total
    })
}

#[test]
fn counts_that_a_race_left_at_one_are_not_called_saturated() {
    let report = Example::new(&[4], &[263u32, 250, 284, 7], &[1; 4]).report();
    let patterns = texts(&report, Label::Pattern);
    assert_eq!(patterns, ["all are too low, and the same value, 1"]);
    let report = Example::new(&[4], &[263u32, 256, 284, 7], &[255, 255, 255, 7]).report();
    let patterns = texts(&report, Label::Pattern);
    assert_eq!(patterns[0], "saturated at a magnitude of 255");
}

#[test]
fn a_zero_alone_is_not_blamed_on_a_cast() {
    let report = Example::new(&[1], &[-0.04_f32], &[0.0]).report();
    assert_ne!(guessed(&report), Some("truncated"), "{report}");
    let input = noise(LEN, 1);
    let expected = table(LEN, |i| 9.0 * input[i]);
    let found = table(LEN, |i| expected[i].trunc());
    assert_blames("truncated", &input, &expected, &found);
}

#[test]
fn a_missing_root_is_a_power() {
    let input = noise(LEN, 1);
    let squares = table(LEN, |i| 1.5 + input[i]);
    let roots = table(LEN, |i| squares[i].sqrt());
    assert_blames("power", &input, &roots, &squares);
}

#[test]
fn a_softmax_shows_its_wrong_scale_and_its_wrong_mask() {
    let scores = noise(LEN, 1);
    let causal = softmax(&scores, 1.0, |row, column| column <= row);
    let one_more = softmax(&scores, 1.0, |row, column| column <= row + 1);
    let unmasked = softmax(&scores, 1.0, |_, _| true);
    let unscaled = softmax(&scores, 4.0, |_, _| true);
    assert_blames("mask-edge", &scores, &causal, &one_more);
    assert_blames("all-but-last", &scores, &causal, &unmasked);
    assert_blames("power-per-line", &scores, &unmasked, &unscaled);
}

#[test]
fn pairs_that_turn_the_wrong_way_keep_their_lengths() {
    let input = noise(LEN, 1);
    let rotated = |direction: f32| {
        table(LEN, |i| {
            let angle = direction * (1 + i / 2) as f32;
            let sign = if i.is_multiple_of(2) { -1.0 } else { 1.0 };
            input[i] * angle.cos() + sign * input[i ^ 1] * angle.sin()
        })
    };
    assert_blames("rotated", &input, &rotated(1.0), &rotated(-1.0));
}

#[test]
fn a_wrong_activation_is_found_behind_a_gate() {
    let input = noise(LEN, 1);
    let gate = noise(LEN, 2);
    let gated = |slope: f32| table(LEN, |i| gate[i] / (1.0 + (-slope * input[i]).exp()));
    assert_blames("smooth-error", &input, &gated(1.702), &gated(1.0));
}

#[test]
fn the_weights_of_channels_are_worked_out() {
    let pixels = noise(3 * LEN, 1);
    let grey = |red: f32, blue: f32| {
        table(LEN, |i| {
            red * pixels[3 * i] + 0.6 * pixels[3 * i + 1] + blue * pixels[3 * i + 2]
        })
    };
    assert_blames("weights", &pixels, &grey(0.3, 0.1), &grey(0.1, 0.3));
}

#[test]
fn a_wrong_position_of_a_maximum_is_told_from_a_tie() {
    let input = Rng::new(1).values::<u32>(ROWS * 100, 0.0..20.0);
    // Of equals, `max_by_key` takes the last.
    let peak = |row: usize, columns: &[u32]| {
        let columns = columns.iter().copied();
        let peak = columns.max_by_key(|&column| input[row * 100 + column as usize]);
        peak.unwrap()
    };
    let forwards: Vec<u32> = (0..100).collect();
    let backwards: Vec<u32> = (0..100).rev().collect();
    let expected = table(ROWS, |row| peak(row, &backwards));
    for (columns, id) in [(&forwards[..], "tie"), (&forwards[90..], "extreme-missed")] {
        let found = table(ROWS, |row| peak(row, columns));
        let example = Example::new(&[ROWS], &expected, &found).with_input("x", &input);
        let report = example.report();
        assert_eq!(guessed(&report), Some(id), "{report}");
    }
}

#[test]
fn values_that_are_shuffled_by_no_rule_are_reordered() {
    let expected = noise(LEN, 1);
    let mut found = expected.clone();
    Rng::new(2).shuffle(&mut found);
    assert_blames("reordered", &[], &expected, &found);
}

#[test]
fn a_filter_without_padding_shows_its_flipped_weights() {
    const WIDTH: usize = COLUMNS + 2;
    let image = noise((ROWS + 2) * WIDTH, 1);
    let filtered = |weights: &[f32]| {
        table(LEN, |i| {
            let corner = i / COLUMNS * WIDTH + i % COLUMNS;
            let term = |tap: usize| weights[tap] * image[corner + tap / 3 * WIDTH + tap % 3];
            (0..9).map(term).sum()
        })
    };
    let mut weights = noise(9, 2);
    let expected = filtered(&weights);
    weights.reverse();
    assert_blames("weights", &image, &expected, &filtered(&weights));
}

#[test]
fn a_wrong_zero_point_is_a_multiple_of_the_scales() {
    let scales = noise(ROWS, 1);
    let levels = Rng::new(2).values::<u8>(LEN, 0.0..16.0);
    let restored = |zero: f32| table(LEN, |i| (f32::from(levels[i]) - zero) * scales[i / COLUMNS]);
    assert_blames(
        "operand-misapplied",
        &scales,
        &restored(8.0),
        &restored(0.0),
    );
}

#[test]
fn a_product_shows_an_input_whose_tile_never_moves() {
    const TERMS: usize = 24;
    let left = noise(ROWS * TERMS, 1);
    let right = noise(TERMS * COLUMNS, 2);
    let product = |wrap: usize| {
        table(LEN, |i| {
            let term =
                |k: usize| left[i / COLUMNS * TERMS + k % wrap] * right[k * COLUMNS + i % COLUMNS];
            (0..TERMS).map(term).sum::<f32>()
        })
    };
    let report = Example::new(&[ROWS, COLUMNS], &product(TERMS), &product(8))
        .with_input("a", &left)
        .with_input("b", &right)
        .within(Tolerance::absolute(1e-5))
        .report();
    assert_eq!(guessed(&report), Some("operand-tile"), "{report}");
}

#[test]
fn a_sum_is_found_under_a_bias() {
    const TERMS: usize = 50;
    let input = noise(ROWS * TERMS, 1);
    let bias = noise(ROWS, 2);
    let sums = |count: usize| {
        table(ROWS, |row| {
            bias[row] + input[row * TERMS..][..count].iter().sum::<f32>()
        })
    };
    let report = Example::new(&[ROWS], &sums(TERMS), &sums(48))
        .with_input("x", &input)
        .within(Tolerance::absolute(1e-5))
        .report();
    assert_eq!(guessed(&report), Some("first-terms-only"), "{report}");
}
