//! Patterns in where the wrong elements lie.

use super::*;

/// The report on a buffer that has noise wherever `is_wrong` says.
fn report(shape: &[usize], is_wrong: fn(usize) -> bool) -> Diagnostic {
    let len = shape.iter().product();
    let expected = noise(len, 1);
    let other = noise(len, 2);
    let found = table(len, |i| if is_wrong(i) { other[i] } else { expected[i] });
    Example::new(shape, &expected, &found).report()
}

#[track_caller]
fn assert_told(shape: &[usize], is_wrong: fn(usize) -> bool, pattern: &str) {
    assert_eq!(texts(&report(shape, is_wrong), Label::Pattern), [pattern]);
}

#[test]
fn regions_of_one_axis_are_named() {
    let tail = "only the tail from element 128, past the last multiple of the workgroup size 64";
    assert_told(&[150], |i| i >= 128, tail);
    assert_told(&[150], |i| i == 149, "only the last element");
    assert_told(&[150], |i| i % 4 == 3, "only every 4th element, from 3");
    let last_of_each = "only the last element of each workgroup of 64";
    assert_told(&[640], |i| i % 64 == 63, last_of_each);
    assert_told(&[150], |i| (20..45).contains(&i), "only elements 20 to 44");
}

#[test]
fn regions_of_several_axes_are_named() {
    assert_told(&[9, 20], |i| i / 20 == 4, "only row 4");
    assert_told(&[1, 9, 1, 20], |i| i % 20 == 7, "only column 7");
    assert_told(&[4, 3, 5], |i| i / 15 == 3, "only the last axis-0 slice");
    let part_of_row = "only row 4, and only from column 9 on";
    assert_told(&[9, 20], |i| i / 20 == 4 && i % 20 >= 9, part_of_row);
    assert_told(&[12, 12], |i| i / 12 < i % 12, "only above the diagonal");
    let edges = "only the edges past the last whole 16x16 tile: from row 16, and from column 16";
    assert_told(&[19, 21], |i| i / 21 >= 16 || i % 21 >= 16, edges);
}

#[test]
fn a_buffer_without_a_shape_can_have_a_border() {
    let is_border = |i: usize| [0, 22].contains(&(i / 31)) || [0, 30].contains(&(i % 31));
    let border = "only the border, 1 deep, if the buffer is 23 rows of 31";
    assert_told(&[23 * 31], is_border, border);
}

#[test]
fn a_tail_is_blamed_only_if_the_dispatch_works_in_such_pieces() {
    assert_eq!(guessed(&report(&[150], |i| i >= 128)), Some("tail"));
    assert_eq!(guessed(&report(&[3500], |i| i >= 3072)), None);
}
