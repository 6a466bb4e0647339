//! From the words that a device recorded to a report.

use gputest_metadata::diagnostic::Label;

use super::{plan, program};
use crate::alarm::stamp;
use crate::decode::SITES_START;
use crate::{Alarm, SHADOW_LIMIT, Watch};

/// The word with which a dispatch records a fault.
fn fault_word(dispatch: usize, site: u32) -> u32 {
    stamp(dispatch) | (site + 1)
}

#[test]
fn the_earliest_dispatch_has_the_highest_alarm() {
    let highest = fault_word(3, 0).max(fault_word(4, 99));
    assert_eq!(Alarm::read([highest, 0, 0, 0, 0, 0, 0]).fault, Some((3, 0)));

    let last_dispatch = Alarm::MOST_DISPATCHES - 1;
    let alarm = Alarm::read([fault_word(last_dispatch, 8190), 0, 0, 0, 0, 0, 0]);
    assert_eq!(alarm.fault, Some((last_dispatch, 8190)));
}

#[test]
fn each_gap_has_a_bit_of_its_own() {
    for bit in [1, 2, 4, 8] {
        let expected = Alarm {
            blind: bit == 1,
            split_barrier: bit == 2,
            skipped_barrier: bit == 4,
            atomic_start: bit == 8,
            ..Alarm::default()
        };
        assert_eq!(Alarm::read([0, 0, bit, 0, 0, 0, 0]), expected);
    }
}

#[test]
fn only_a_fault_before_a_cut_loop_counts() {
    let cut = stamp(4);
    for (dispatch, expected) in [(3, Some((3, 8))), (4, None), (5, None)] {
        let alarm = Alarm::read([fault_word(dispatch, 8), cut, 0, 0, 0, 0, 0]);
        assert_eq!(alarm.fault, expected);
        assert!(alarm.loop_cut);
    }
}

#[test]
fn a_report_quotes_the_access() {
    // Neither the tab nor the two bytes of the accented letter may move the underline.
    let program = program("", "\t/* é */ let v = x[i + 1u]; if v > 0u {}");
    let plan = plan(&program, 2, 4, SHADOW_LIMIT).unwrap();
    let watch = Watch::default();
    let mut words = vec![0; program.findings_size() as usize / 4];
    assert!(program.findings(&plan, &watch, &words).is_empty());

    // Two loads at index 8 of an array of 8, by invocations 7 and 15.
    let index = 8 ^ (1 << 31);
    words[SITES_START..][..8].copy_from_slice(&[2, 0, 0, 8, !7, 15, !index, index]);
    let expected = "\
out-of-bounds load from `x` (storage): index 8, length 8
    wgsl:6 | /* é */ let v = x[i + 1u]; if v > 0u {}
           |                 ^^^^^^^^^
  2 times, from invocation 7 of workgroup 0 to invocation 7 of workgroup 1
  in `main`, dispatched as [2, 1, 1] workgroups of [8, 1, 1]
  help: if it is deliberate, call `gpu.allow(Hazard::OutOfBoundsLoad)` first, or allow it for just that line";
    let findings = program.findings(&plan, &watch, &words);
    let diagnostic = findings.diagnostic(&|line| format!("wgsl:{}", line.unwrap()));
    assert_eq!(diagnostic.to_string(), expected);
    assert_eq!(diagnostic.headline, expected.lines().next().unwrap());
    assert_eq!(diagnostic.details.last().unwrap().label, Label::Help);
}
