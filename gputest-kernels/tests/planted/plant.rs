//! Planting a fault in a kernel.

use gputest_runtime::prelude::*;

/// Some text of a kernel, and what takes its place.
pub type Edit<'a> = (&'a str, &'a str);

/// Passes `check` with the kernel as it is, then fails it with the edit made.
#[track_caller]
pub fn catches(gpu: &Gpu, wgsl: &str, edit: Edit<'_>, check: impl Fn(&Gpu, &str)) {
    report_of(gpu, wgsl, edit, check);
}

/// Does what [`catches`] does, and gives the report of the failure.
#[track_caller]
pub fn report_of(gpu: &Gpu, wgsl: &str, edit: Edit<'_>, check: impl Fn(&Gpu, &str)) -> String {
    let faulty = edited(wgsl, edit);
    // Without this control, a check that always fails would seem to catch the fault.
    check(gpu, wgsl);
    wrong_value(gpu, |gpu| check(gpu, &faulty))
}

/// Runs `fault`, which must fail by giving wrong values, and gives its report.
#[track_caller]
pub fn wrong_value(gpu: &Gpu, fault: impl Fn(&Gpu)) -> String {
    let report = gpu.must_fail(fault);
    // A fault that does not compile would show nothing about the checks.
    assert!(
        report.starts_with("wrong value:"),
        "the fault must give wrong values, but: {report}"
    );
    report
}

/// Asserts that a `report` is of wrong values.
#[track_caller]
pub fn assert_wrong(report: String) {
    assert!(report.starts_with("wrong value:"), "{report}");
}

/// Makes the edit wherever its text occurs. Panics if it occurs nowhere.
#[track_caller]
pub fn edited(wgsl: &str, (from, to): Edit<'_>) -> String {
    assert!(
        wgsl.contains(from),
        "the kernel no longer has `{from}`: change the fault to match the kernel"
    );
    wgsl.replace(from, to)
}
