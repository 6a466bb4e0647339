//! Realistic bugs, each planted in a kernel that passes without it, with what the default checks
//! make of it. docs/benchmarks.md has the counts.

mod elementwise;
mod grids;
mod integers;
mod misleading;
mod models;
mod reported;
mod rows;

use gputest_runtime::prelude::*;

/// A kernel that is right, and its test.
#[derive(Clone, Copy)]
struct Subject {
    wgsl: &'static str,
    check: fn(&Gpu, &str),
}

/// One edit that makes a kernel wrong.
#[derive(Clone, Copy)]
struct Bug {
    subject: Subject,
    name: &'static str,
    /// The text of the kernel that is replaced.
    from: &'static str,
    /// The text that takes its place.
    to: &'static str,
    outcome: Outcome,
}

/// What the default checks make of a bug.
#[derive(Clone, Copy)]
enum Outcome {
    /// It is caught, by a report with these words.
    Named(&'static str),
    /// It is caught, by a report that need not say why the values are wrong.
    Caught,
    /// Every result is right, so the default checks pass it.
    Missed,
}

impl Subject {
    fn new(wgsl: &'static str, check: fn(&Gpu, &str)) -> Self {
        Self { wgsl, check }
    }

    fn bug(self, name: &'static str, from: &'static str, to: &'static str) -> Bug {
        Bug {
            subject: self,
            name,
            from,
            to,
            outcome: Outcome::Caught,
        }
    }
}

impl Bug {
    fn says(self, cause: &'static str) -> Self {
        Self {
            outcome: Outcome::Named(cause),
            ..self
        }
    }

    fn missed(self) -> Self {
        Self {
            outcome: Outcome::Missed,
            ..self
        }
    }
}

fn bugs() -> impl Iterator<Item = Bug> {
    [
        elementwise::bugs(),
        rows::bugs(),
        grids::bugs(),
        integers::bugs(),
        models::bugs(),
    ]
    .into_iter()
    .flatten()
}

#[gputest(
    name("BUG"),
    kind = bugs().map(|bug| bug.name),
    category("smoke", if kind == "missing_minus"),
)]
fn bug(gpu: &Gpu, kind: &str) {
    let bug = bugs()
        .find(|bug| bug.name == kind)
        .expect("there is such a bug");
    let Subject { wgsl, check } = bug.subject;
    let Bug { from, to, .. } = bug;
    assert_eq!(
        wgsl.matches(from).count(),
        1,
        "the kernel must have `{from}` once"
    );
    check(gpu, wgsl);
    let fault = |gpu: &Gpu| check(gpu, &wgsl.replace(from, to));
    match bug.outcome {
        Outcome::Named(cause) => catches(gpu, &[cause], fault),
        Outcome::Caught => catches(gpu, &[], fault),
        Outcome::Missed if gpu.is_sanitizing() => {
            let report = gpu.must_fail(fault);
            assert!(report.starts_with("sanitizer: out-of-bounds"), "{report}");
        }
        Outcome::Missed => fault(gpu),
    }
}

/// Fails unless `fault` gives wrong values, with a report that has all of `parts`.
#[track_caller]
fn catches(gpu: &Gpu, parts: &[&str], fault: impl Fn(&Gpu)) {
    catches_without(gpu, parts, &[], fault);
}

/// Does as [`catches`] does, and also fails if the report has any of the `wrong_leads`.
#[track_caller]
fn catches_without(gpu: &Gpu, parts: &[&str], wrong_leads: &[&str], fault: impl Fn(&Gpu)) {
    let report = gpu.must_fail(fault);
    // Shown under `--nocapture`, which makes the suite a gallery of reports.
    println!("{report}");
    for part in ["wrong value:"].iter().chain(parts) {
        assert!(report.contains(part), "the report lacks `{part}`");
    }
    for lead in wrong_leads {
        assert!(!report.contains(lead), "the report has `{lead}`");
    }
}

/// Enough workgroups of 64 for `count` invocations.
fn covering(count: usize) -> [u32; 3] {
    [count.div_ceil(64) as u32, 1, 1]
}

/// Runs an entry point that takes `x` and fills a result of `shape`.
fn run<A: Element, B: Element>(
    gpu: &Gpu,
    wgsl: &str,
    entry_point: &str,
    x: &Input<A>,
    shape: &[usize],
    workgroups: [u32; 3],
) -> Output<B> {
    let y = gpu.output(shape.iter().product()).shape(shape);
    gpu.kernel(wgsl)
        .entry_point(entry_point)
        .bind(x)
        .bind(&y)
        .dispatch(workgroups);
    y
}

/// An input's values, for a reference in f64.
fn wide<T: Number>(input: &Input<T>) -> Vec<f64> {
    input.host().iter().map(|value| value.widen()).collect()
}

gputest_runtime::main!();
