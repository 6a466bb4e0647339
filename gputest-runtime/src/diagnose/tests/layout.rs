//! The parts of a report other than its patterns.

use super::*;

#[test]
fn a_whole_report() {
    let expected: Vec<_> = (0..15u8).map(f32::from).collect();
    let mut found = expected.clone();
    found[3] = 3.0f32.next_up();
    found[8] = 9.5;
    found[13] = f32::from_bits(0x7fa5_7fa5);
    let text = "\
output `y` (f32[3, 5]): 3 of 15 elements are wrong
  first:    [0, 3] (index 3) expected 3.0 (0x40400000), found 3.0000002 (0x40400001)
            off by 2.384e-7 = 1 ULP; tolerance: exact
  worst:    [1, 3] (index 8) expected 8.0 (0x41000000), found 9.5 (0x41180000)
            off by 1.5 = 1572864 ULP; tolerance: exact
  pattern:  1 of them never written
  pattern:  only column 3
  kernel:   `main`, 2x1x1 workgroups of 64x1x1
  map:      3 rows of 5; . right; # wrong; ? never written
            0 ...#.
            1 ...#.
            2 ...?.";
    let report = Example::new(&[3, 5], &expected, &found).report();
    assert_eq!(report.to_string(), text);

    let details = report.details.iter();
    let ids: Vec<_> = details.filter_map(|detail| detail.id.as_deref()).collect();
    assert_eq!(ids, ["never-written", "range"]);
    let mismatch = report.mismatch.unwrap();
    assert_eq!(mismatch.wrong, 3);
    assert_eq!(mismatch.first, 3);
}

#[test]
fn a_large_map_is_scaled_to_the_first_wrong_plane() {
    let expected = noise(2 * 40 * 100, 1);
    let mut found = expected.clone();
    for row in found[4000..].chunks_mut(100) {
        row[97..].fill(f32::NAN);
    }
    let report = Example::new(&[2, 40, 100], &expected, &found).report();
    let text = report.to_string();
    let caption = "40 rows of 100 from [1, 0, 0], 4x2 to a cell";
    assert!(text.contains(caption), "{text}");
    let last_line = format!("36 {}+#", ".".repeat(48));
    assert!(text.ends_with(&last_line), "{text}");
}

#[test]
fn only_inputs_that_the_result_depends_on_are_quoted() {
    let used = noise(500, 1);
    let unrelated = noise(500, 2);
    let expected = table(500, |i| used[i] * used[i]);
    let found = noise(500, 3);
    let example = Example::new(&[500], &expected, &found)
        .with_input("used", &used)
        .with_input("unrelated", &unrelated);
    let text = example.report().to_string();
    assert!(text.contains("at that index, input `used` is"), "{text}");
    assert!(!text.contains("unrelated"), "{text}");
}

#[test]
fn the_sanitizer_is_suggested_for_a_kernel_that_shares_memory() {
    let expected = noise(100, 1);
    let label_of_suggestion = |found: &[f32], shares_memory: bool, is_sanitized: bool| {
        let mut example = Example::new(&[100], &expected, found);
        example.writer.shares_memory = shares_memory;
        example.is_sanitized = is_sanitized;
        let mut details = example.report().details.into_iter();
        let suggestion = details.find(|detail| detail.id.as_deref() == Some("try-sanitize"))?;
        Some(suggestion.label)
    };
    let garbage = noise(100, 2);
    assert_eq!(
        label_of_suggestion(&garbage, true, false),
        Some(Label::Help)
    );
    assert_eq!(label_of_suggestion(&garbage, true, true), None);
    assert_eq!(label_of_suggestion(&garbage, false, false), None);
    // Beside a guess it is no second lead.
    let doubled = table(100, |i| 2.0 * expected[i]);
    assert_eq!(
        label_of_suggestion(&doubled, true, false),
        Some(Label::Note)
    );
}

/// Reports on values of a few special bytes, which make NaNs, extremes, poison and repeats.
fn report_on_special_bytes<T: Element>(rng: &mut Rng) {
    const BYTES: [u8; 8] = [0, 0, 0, 0xff, 0x7f, 0x80, 0xa5, 1];
    let mut shape = table(rng.below(4), |_| 1 + rng.below(7));
    let len = shape.iter().product::<usize>();
    let lanes = Layout::of::<T>().lanes;
    if lanes > 1 {
        shape.push(lanes);
    }
    let variety = 1 + rng.below(BYTES.len());
    let input_len = len * rng.below(4);
    let mut draw = |len: usize| {
        let raw = table(len * size_of::<T>(), |_| BYTES[rng.below(variety)]);
        bytemuck::pod_collect_to_vec::<u8, T>(&raw)
    };
    let expected = draw(len);
    let found = draw(len);
    let input = draw(input_len);
    let mut example = Example::new(&shape, &expected, &found).with_input("x", &input);
    example.writer.shares_memory = rng.below(2) == 0;
    let text = example.report().to_string();
    assert!(text.is_empty() || text.contains("first:"));
}

#[test]
fn no_values_or_shapes_make_a_report_panic() {
    let mut rng = Rng::new(4);
    for _ in 0..400 {
        report_on_special_bytes::<f32>(&mut rng);
        report_on_special_bytes::<f64>(&mut rng);
        report_on_special_bytes::<[half::f16; 3]>(&mut rng);
        report_on_special_bytes::<half::bf16>(&mut rng);
        report_on_special_bytes::<u8>(&mut rng);
        report_on_special_bytes::<i64>(&mut rng);
        report_on_special_bytes::<u128>(&mut rng);
    }
}
