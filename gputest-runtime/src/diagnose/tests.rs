use super::*;
use crate::check::poison::Poison;
use crate::check::{Bounds, Element, Rng, Tolerance};

/// The report on `found`, written by 2 workgroups of 64.
fn report<T: Element>(shape: &[usize], expected: &[T], found: &[T], input: &[T]) -> String {
    let (layout, found) = (Layout::of::<T>(), Values::of(found));
    let bounds = Bounds::Same(Tolerance::exact());
    let judge = Judge {
        layout,
        expected: Values::of(expected),
        bounds,
        origin: 0,
    };
    let poison = Some(Poison::First.bits(layout.scalar));
    let (workgroups, workgroup_size) = ([2, 1, 1], [64, 1, 1]);
    let writer = Writer {
        entry_point: "main".into(),
        workgroups,
        workgroup_size,
        remarks: vec![],
        shares_memory: false,
        bound: vec![0],
    };
    let mismatch = Mismatch {
        subject: "output `y`",
        shape,
        layout,
        found,
        judge: Some(judge),
        wrong: &judge.wrong(0, found, poison),
        poison,
        initial: None,
        inputs: &[("input `x`".to_owned(), Values::of(input))],
        writer: Some(&writer),
        exposed: false,
    };
    if mismatch.wrong.is_empty() {
        String::new()
    } else {
        mismatch.render()
    }
}

fn patterns(report: &str) -> Vec<&str> {
    report
        .lines()
        .filter_map(|line| line.strip_prefix("  pattern:  "))
        .collect()
}

fn noise(len: usize, seed: u64) -> Vec<f32> {
    Rng::new(seed).values(len, -1.0..1.0)
}

/// The patterns told of a buffer that has noise wherever `is_wrong` says.
fn told(shape: &[usize], is_wrong: impl Fn(usize) -> bool) -> String {
    let len = shape.iter().product();
    let (expected, other) = (noise(len, 1), noise(len, 2));
    let found: Vec<_> = (0..len)
        .map(|i| if is_wrong(i) { other[i] } else { expected[i] })
        .collect();
    patterns(&report(shape, &expected, &found, &[])).join("\n")
}

#[test]
fn a_whole_report() {
    let expected: Vec<_> = (0..15u8).map(f32::from).collect();
    let mut found = expected.clone();
    (found[3], found[8]) = (3.0f32.next_up(), 9.5);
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
    assert_eq!(report(&[3, 5], &expected, &found, &[]), text);
}

#[test]
fn regions_are_named() {
    let tail = "only the tail from element 128, past the last multiple of the workgroup size 64";
    assert_eq!(told(&[150], |i| i >= 128), tail);
    assert_eq!(told(&[150], |i| i == 149), "only the last element");
    assert_eq!(
        told(&[150], |i| i % 4 == 3),
        "only every 4th element, from 3"
    );
    assert_eq!(
        told(&[640], |i| i % 64 == 63),
        "only the last element of each workgroup of 64"
    );
    assert_eq!(
        told(&[150], |i| (20..45).contains(&i)),
        "only elements 20 to 44"
    );
    assert_eq!(told(&[9, 20], |i| i / 20 == 4), "only row 4");
    assert_eq!(told(&[1, 9, 1, 20], |i| i % 20 == 7), "only column 7");
    assert_eq!(
        told(&[4, 3, 5], |i| i / 15 == 3),
        "only the last axis-0 slice"
    );
    assert_eq!(
        told(&[9, 20], |i| i / 20 == 4 && i % 20 >= 9),
        "only row 4, and only from column 9 on"
    );
    assert_eq!(
        told(&[12, 12], |i| i / 12 < i % 12),
        "only above the diagonal"
    );
    assert!(told(&[19, 21], |i| i / 21 >= 16 || i % 21 >= 16).contains("whole 16x16 tile"));
}

#[test]
fn counts_that_a_race_left_at_one_are_not_called_saturated() {
    let text = report(&[4], &[263u32, 250, 284, 7], &[1; 4], &[]);
    assert_eq!(patterns(&text), ["all are too low, and the same value, 1"]);
    let text = report(&[4], &[263u32, 256, 284, 7], &[255, 255, 255, 7], &[]);
    assert_eq!(patterns(&text)[0], "saturated at a magnitude of 255");
}

#[test]
fn a_large_map_is_scaled_to_the_first_wrong_plane() {
    let expected = noise(2 * 40 * 100, 1);
    let mut found = expected.clone();
    found[4000..]
        .chunks_mut(100)
        .for_each(|row| row[97..].fill(f32::NAN));
    let text = report(&[2, 40, 100], &expected, &found, &[]);
    assert!(
        text.contains("40 rows of 100 from [1, 0, 0], 4x2 to a cell"),
        "{text}"
    );
    assert!(
        text.ends_with(&format!("36 {}+#", ".".repeat(48))),
        "{text}"
    );
}

#[test]
fn noise_is_seldom_given_a_pattern() {
    let mut rng = Rng::new(3);
    let given = (0..1000).filter(|_| {
        let (rows, columns) = (1 + rng.below(20), 8 + rng.below(60));
        let [expected, other, input] = [(); 3].map(|()| noise(rows * columns, rng.bits()));
        let mut found = expected.clone();
        for _ in 0..1 << rng.below(11) {
            let index = rng.below(found.len());
            found[index] = other[index];
        }
        !patterns(&report(&[rows, columns], &expected, &found, &input)).is_empty()
    });
    let given = given.count();
    println!("{given} of 1000");
    assert!(given <= 50, "{given} of 1000");
}

#[test]
fn no_values_or_shapes_make_a_report_panic() {
    fn shake<T: Element>(rng: &mut Rng) {
        let mut shape: Vec<_> = (0..rng.below(4)).map(|_| 1 + rng.below(7)).collect();
        let len = shape.iter().product::<usize>();
        let lanes = Layout::of::<T>().lanes;
        shape.extend((lanes > 1).then_some(lanes));
        let bytes = [0, 0, 0, 0xff, 0x7f, 0x80, 0xa5, 1];
        let (variety, times) = (1 + rng.below(bytes.len()), rng.below(4));
        let [expected, found, input] = [len, len, len * times].map(|len| {
            let raw: Vec<u8> = (0..len * size_of::<T>())
                .map(|_| bytes[rng.below(variety)])
                .collect();
            bytemuck::pod_collect_to_vec::<u8, T>(&raw)
        });
        let text = report(&shape, &expected, &found, &input);
        assert!(text.is_empty() || text.contains("first:"));
    }
    let mut rng = Rng::new(4);
    for _ in 0..400 {
        shake::<f32>(&mut rng);
        shake::<f64>(&mut rng);
        shake::<[half::f16; 3]>(&mut rng);
        shake::<half::bf16>(&mut rng);
        shake::<u8>(&mut rng);
        shake::<i64>(&mut rng);
        shake::<u128>(&mut rng);
    }
}
