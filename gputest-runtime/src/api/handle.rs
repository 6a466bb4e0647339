//! What generated code does with a test's first parameter, whose type decides where the test runs.

use gputest_metadata::protocol::HOST_MARK;

use super::gpu::Gpu;
use super::host::Host;
use crate::device::Requirements;
use crate::ledger::Ledger;
use crate::run::{AnyRun, waiting};

/// A test function that lacks only its first argument.
pub enum TestBody {
    /// It runs on a device.
    Gpu(Box<dyn Fn(&Gpu)>),
    /// It runs on the host.
    Host(Box<dyn Fn(&Host)>),
}

/// What a test's first parameter may borrow.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "the first parameter of a test cannot be `&{Self}`",
    label = "take `gpu: &Gpu`, or `host: &Host`"
)]
pub trait Handle {
    /// What a case needs, if its attribute has `declared` this.
    fn requirements(declared: Requirements) -> Requirements;

    /// Keeps a test's body for the harness.
    fn body(body: impl Fn(&Self) + 'static) -> TestBody;

    /// See [`accept_own_verdict`].
    fn accept_own_verdict(handle: &Self);

    /// See [`polling_devices`].
    fn polling_devices<F: Future>(handle: &Self, future: F) -> impl Future<Output = F::Output>;
}

impl Handle for Gpu {
    fn requirements(declared: Requirements) -> Requirements {
        declared
    }

    fn body(body: impl Fn(&Self) + 'static) -> TestBody {
        TestBody::Gpu(Box::new(body))
    }

    fn accept_own_verdict(gpu: &Self) {
        note_own_verdict(gpu.run.ledger());
    }

    fn polling_devices<F: Future>(gpu: &Self, future: F) -> impl Future<Output = F::Output> {
        waiting::polling_devices(&gpu.run, future)
    }
}

impl Handle for Host {
    fn requirements(declared: Requirements) -> Requirements {
        declared.on_host()
    }

    fn body(body: impl Fn(&Self) + 'static) -> TestBody {
        // This function is generic, so only a binary that has a host test holds the mark.
        std::hint::black_box(HOST_MARK);
        TestBody::Host(Box::new(body))
    }

    fn accept_own_verdict(host: &Self) {
        note_own_verdict(host.run.ledger());
    }

    fn polling_devices<F: Future>(_: &Self, future: F) -> impl Future<Output = F::Output> {
        future
    }
}

/// What `own_verdict` in the attribute does before the test's body.
pub fn accept_own_verdict<H: Handle>(handle: &H) {
    H::accept_own_verdict(handle);
}

/// Wraps an `async` test for any executor, so that the case's devices are polled while it waits.
pub fn polling_devices<H: Handle, F: Future>(
    handle: &H,
    future: F,
) -> impl Future<Output = F::Output> {
    H::polling_devices(handle, future)
}

/// Runs an `async` test that has no executor of its own.
pub fn block_on<H: Handle, F: Future>(handle: &H, future: F) -> F::Output {
    pollster::block_on(polling_devices(handle, future))
}

fn note_own_verdict(ledger: &Ledger) {
    ledger.note_check();
    ledger.audit.accept_empty_results();
}
