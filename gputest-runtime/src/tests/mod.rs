//! What only a case's record or a run's settings show, on the first adapter that works.

mod bindings;
mod cached;
mod calls;
mod caught;
mod dispatches;
mod host;
mod libraries;
mod loops;
mod neighbours;
mod own_devices;
mod own_verdict;
mod printing;
mod results;
mod saving;
mod stores;
mod timing;
mod waiting;
mod warnings;

use gputest_metadata::device::{Backend, Device};
use gputest_metadata::outcome::{FailureKind, Outcome};
use gputest_metadata::variation::Variation;

use crate::probe::probe;
use crate::run::{CaseRun, Session};
use crate::{Gpu, Kernel, Requirements};

const PLAIN: CaseRun<'static> = CaseRun {
    name: "case",
    seed: 0,
    save_buffers: None,
    timed: false,
    strict: false,
    variation: Variation::NONE,
    is_trial: false,
};

fn open_first(is_wanted: impl Fn(&Device) -> bool) -> Session {
    let mut devices = Backend::ALL.into_iter().flat_map(probe);
    let device = devices.find(|device| device.unusable.is_none() && is_wanted(device));
    Session::open(&device.expect("an adapter is usable")).unwrap()
}

fn open() -> Session {
    open_first(|_| true)
}

fn run(session: &mut Session, body: impl Fn(&Gpu)) -> Outcome {
    run_as(session, &PLAIN, &Requirements::new(), &body)
}

fn run_as(
    session: &mut Session,
    case: &CaseRun<'_>,
    requirements: &Requirements,
    body: &dyn Fn(&Gpu),
) -> Outcome {
    session.run(case, requirements, &|run| body(&Gpu::new(run)))
}

/// A kernel that runs `statement` for each index `i` of `y`, beside an input `x` of the same type.
fn each_element(gpu: &Gpu, scalar: &str, statement: &str) -> Kernel {
    gpu.kernel(&format!(
        "@group(0) @binding(0) var<storage, read> x: array<{scalar}>;
         @group(0) @binding(1) var<storage, read_write> y: array<{scalar}>;
         @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3<u32>) {{
             let i = id.x;
             if i < arrayLength(&y) {{ {statement} }}
         }}"
    ))
}

/// A sound test of a right kernel.
fn copy(gpu: &Gpu) {
    let x = gpu.random::<f32>(40, 1.0..2.0);
    let y = gpu.output::<f32>(40);
    each_element(gpu, "f32", "y[i] = x[i];")
        .bind(&x)
        .bind(&y)
        .dispatch([1, 1, 1]);
    y.assert_eq(x.host());
}

#[track_caller]
fn assert_clean(outcome: &Outcome) {
    assert!(
        outcome.failure.is_none() && outcome.warnings.is_empty(),
        "{outcome:#?}"
    );
}

/// Asserts that the case passed, with one warning.
#[track_caller]
fn assert_warns(outcome: &Outcome, kind: &str, words: &str) {
    let fits = matches!(&outcome.warnings[..], [only] if only.kind == kind && only.message.contains(words));
    assert!(
        outcome.failure.is_none() && fits,
        "no `{words}` in {outcome:#?}"
    );
}

#[track_caller]
fn assert_fails(outcome: &Outcome, kind: FailureKind, words: &str) {
    let fits = outcome
        .failure
        .as_ref()
        .is_some_and(|it| it.kind == kind && it.to_string().contains(words));
    assert!(fits, "no {kind:?} with `{words}` in {outcome:#?}");
}
