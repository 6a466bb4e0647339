//! Verdicts on bytes that no device has seen. Each fault stands beside a control that passes.

use std::panic::Location;
use std::sync::Arc;

use gputest_metadata::outcome::{Failure, FailureKind};

use super::*;
use crate::check::comparison::Expected;
use crate::check::poison::Poison;
use crate::check::{Bounds, Layout, ScalarType, Tolerance};

const LEN: usize = 40;

/// One buffer of `f32`, and a stand-in for the kernels that write it.
struct Bench {
    ledger: Ledger,
    record: Arc<Record>,
    contents: Vec<u8>,
}

impl Bench {
    #[track_caller]
    fn new(purpose: Purpose, poisoning: Poisoning, upload: Option<Vec<f32>>) -> Self {
        let contents = match &upload {
            Some(values) => bytes_of(values),
            None => poisoning
                .poison
                .fill(ScalarType::F32, LEN * size_of::<f32>()),
        };
        let ledger = Ledger::new(poisoning, None, false);
        let upload = upload.map(|values| Arc::new(values) as Arc<dyn HostCopy>);
        let record = ledger.add(Record::new(
            0,
            purpose,
            Layout::of::<f32>(),
            LEN,
            upload,
            Location::caller(),
        ));
        Self {
            ledger,
            record,
            contents,
        }
    }

    fn output() -> Self {
        Self::new(Purpose::Output, Poisoning::new(Poison::First), None)
    }

    fn in_out(values: &[f32]) -> Self {
        Self::new(
            Purpose::InOut,
            Poisoning::new(Poison::First),
            Some(values.to_vec()),
        )
    }

    /// Writes `values` to the start of the buffer, as a dispatch would.
    fn write(&mut self, values: &[f32]) {
        self.ledger
            .audit
            .before_write(&self.record, &self.contents, Location::caller())
            .unwrap();
        let bytes = bytes_of(values);
        self.contents[..bytes.len()].copy_from_slice(&bytes);
    }

    fn compare(&self, expected: &[f32], tolerance: Tolerance) -> Result<(), Failure> {
        let mut undrawn = bytes_of(expected);
        let draw = &mut |window: &mut Vec<u8>| window.append(&mut undrawn);
        let expected = Expected::Undrawn(ScalarType::F32, draw);
        compare(
            &self.ledger,
            &self.record,
            &self.contents,
            expected,
            Bounds::Same(tolerance),
            Location::caller(),
        )
    }

    fn read(&self) -> Result<(), Failure> {
        let mut into = vec![0; self.contents.len()];
        read(
            &self.ledger,
            &self.record,
            &self.contents,
            &mut into,
            Location::caller(),
        )
    }

    /// Ends the run, and gives the kinds of its warnings.
    fn warnings(self) -> Vec<Warning> {
        let audit = &self.ledger.audit;
        audit.close(&self.record, &self.contents).unwrap();
        audit.warn_of_loose_sums();
        let warnings = std::mem::take(&mut *audit.warnings());
        warnings
            .into_standing(&mut Vec::new())
            .iter()
            .map(|raised| raised.kind)
            .collect()
    }
}

fn bytes_of(values: &[f32]) -> Vec<u8> {
    bytemuck::cast_slice(values).to_vec()
}

/// Values that differ from each other and from zero.
fn ramp(first: f32) -> Vec<f32> {
    (0..LEN).map(|index| first + index as f32).collect()
}

#[track_caller]
fn kind_of(result: Result<(), Failure>) -> FailureKind {
    result.unwrap_err().kind
}

#[test]
fn right_values_pass_and_count_as_a_check() {
    let mut bench = Bench::output();
    bench.write(&ramp(1.0));
    assert!(bench.record.is_unchecked() && !bench.ledger.has_checked());
    bench.compare(&ramp(1.0), Tolerance::exact()).unwrap();
    assert!(!bench.record.is_unchecked() && bench.ledger.has_checked());
    assert_eq!(bench.warnings(), []);
}

#[test]
fn one_wrong_value_fails_with_its_place() {
    let mut wrong = ramp(1.0);
    wrong[17] += 0.5;
    let mut bench = Bench::output();
    bench.write(&wrong);

    let failure = bench
        .compare(&ramp(1.0), Tolerance::absolute(0.25))
        .unwrap_err();
    assert_eq!(failure.kind, FailureKind::WrongValue);
    let mismatch = failure.diagnostic.mismatch.unwrap();
    assert_eq!(mismatch.wrong, 1);
    assert_eq!(mismatch.first, 17);
    assert!(!bench.ledger.has_checked());

    bench.compare(&ramp(1.0), Tolerance::absolute(0.5)).unwrap();
}

#[test]
fn too_few_or_too_many_expected_values_are_the_fault_of_the_test() {
    let mut bench = Bench::output();
    bench.write(&ramp(1.0));
    let too_many = [ramp(1.0), vec![0.0]].concat();
    for expected in [&too_many[..LEN - 1], &too_many] {
        assert_eq!(
            kind_of(bench.compare(expected, Tolerance::exact())),
            FailureKind::Test
        );
    }
}

#[test]
fn a_tolerance_that_would_pass_zeros_or_anything_is_refused() {
    let mut bench = Bench::output();
    bench.write(&ramp(1.0));
    for width in [1e6, f64::INFINITY, f64::NAN, -1.0] {
        assert_eq!(
            kind_of(bench.compare(&ramp(1.0), Tolerance::absolute(width))),
            FailureKind::Test,
            "{width}"
        );
    }
}

#[test]
fn an_unwritten_element_fails_a_comparison_at_once() {
    let mut bench = Bench::output();
    bench.write(&ramp(1.0)[..LEN - 1]);
    assert_eq!(
        kind_of(bench.compare(&ramp(1.0), Tolerance::exact())),
        FailureKind::WrongValue
    );
}

#[test]
fn a_read_fails_only_where_both_poisons_stay() {
    let first_run = || {
        let mut bench = Bench::output();
        bench.write(&ramp(1.0)[..LEN - 1]);
        bench.read().unwrap();
        bench.ledger.poisoning.take_matches()
    };
    assert_eq!(first_run().len(), 1);

    let mut unwritten = Bench::new(Purpose::Output, Poisoning::confirming(first_run()), None);
    unwritten.write(&ramp(1.0)[..LEN - 1]);
    assert_eq!(kind_of(unwritten.read()), FailureKind::WrongValue);

    // This kernel's last result has the very bits of the first poison.
    let mut results = ramp(1.0);
    results[LEN - 1] = f32::from_bits(Poison::First.bits(ScalarType::F32) as u32);
    let mut written = Bench::new(Purpose::Output, Poisoning::confirming(first_run()), None);
    written.write(&results);
    written.read().unwrap();
}

#[test]
fn scratch_may_hold_anything() {
    let bench = Bench::new(Purpose::Scratch, Poisoning::new(Poison::First), None);
    bench.read().unwrap();
    assert!(bench.ledger.poisoning.take_matches().is_empty());
    assert!(!bench.record.is_unchecked());
    assert_eq!(bench.warnings(), []);
}

#[test]
fn a_read_warns_of_nan_unless_the_test_put_it_in() {
    let mut with_nan = ramp(100.0);
    with_nan[3] = f32::NAN;
    let mut uploaded_nan = ramp(1.0);
    uploaded_nan[0] = f32::NAN;
    for (upload, results, expected) in [
        (ramp(1.0), ramp(100.0), vec![]),
        (ramp(1.0), with_nan.clone(), vec![Warning::NanInRead]),
        (uploaded_nan, with_nan, vec![]),
    ] {
        let mut bench = Bench::in_out(&upload);
        bench.write(&results);
        bench.read().unwrap();
        assert_eq!(bench.warnings(), expected);
    }
}

#[test]
fn checks_that_a_wrong_kernel_would_pass_are_weak() {
    let warnings_of = |results: Option<Vec<f32>>, expected: Vec<f32>| {
        let mut bench = Bench::in_out(&ramp(1.0));
        if let Some(results) = results {
            bench.write(&results);
        }
        bench.compare(&expected, Tolerance::exact()).unwrap();
        bench.warnings()
    };
    assert_eq!(warnings_of(Some(ramp(2.0)), ramp(2.0)), []);
    assert_eq!(
        warnings_of(None, ramp(1.0)),
        [Warning::WeakCheck],
        "no kernel ran"
    );
    assert_eq!(
        warnings_of(Some(ramp(1.0)), ramp(1.0)),
        [Warning::WeakCheck],
        "nothing changed"
    );
    assert_eq!(
        warnings_of(Some(vec![7.0; LEN]), vec![7.0; LEN]),
        [Warning::WeakCheck],
        "a constant"
    );
}

#[test]
fn results_that_change_after_their_last_check_are_unchecked() {
    for (last, expected) in [
        (ramp(1.0), vec![]),
        (ramp(2.0), vec![Warning::UncheckedResult]),
    ] {
        let mut bench = Bench::output();
        bench.write(&ramp(1.0));
        bench.compare(&ramp(1.0), Tolerance::exact()).unwrap();
        bench.write(&last);
        assert_eq!(bench.warnings(), expected);
    }
}

#[test]
fn a_waiver_leaves_a_note_and_the_other_kinds() {
    let mut warnings = Warnings::default();
    warnings.waive(Warning::WeakCheck, "it is meant");
    warnings.waive(Warning::LoopCut, "it is not needed");
    for number in 0..100 {
        for kind in [Warning::WeakCheck, Warning::Escaped] {
            warnings.raise(
                kind,
                gputest_metadata::diagnostic::Diagnostic::new(format!("number {number}")),
            );
        }
    }
    let mut notes = Vec::new();
    let standing = warnings.into_standing(&mut notes);
    assert_eq!(notes, ["waived weak-check: it is meant"]);
    assert_eq!(standing.len(), 16);
    assert!(
        standing
            .iter()
            .all(|raised| raised.kind == Warning::Escaped)
    );
}
