//! The code that checks that a whole workgroup reaches each barrier, and by the same way.
//!
//! `library/common.wgsl` describes how.

use naga::{Barrier, Span};

use crate::Hazard;
use crate::builder::Builder;
use crate::description::{Check, SharedMemory, Site};
use crate::probe::Probes;

/// Adds the check before a barrier called `name`. Gives whether it did, since the barrier must
/// then order the shadow too.
pub(crate) fn check_barrier(
    probes: &mut Probes<'_>,
    code: &mut Builder<'_>,
    barrier: Barrier,
    name: &str,
    span: Span,
) -> bool {
    // To return before a barrier is a race too, so to allow races in its memory allows that.
    let is_wanted = SharedMemory::ALL.into_iter().any(|memory| {
        barrier.contains(memory.barrier()) && !probes.options.allowed.contains(&memory.hazard())
    });
    is_wanted && check_arrival(probes, code, Check::Barrier, name, span)
}

/// Adds the check at an end of the entry point, which is an arrival like any other.
pub(crate) fn check_exit(probes: &mut Probes<'_>, code: &mut Builder<'_>, span: Span) {
    check_arrival(probes, code, Check::Exit, "return", span);
}

fn check_arrival(
    probes: &mut Probes<'_>,
    code: &mut Builder<'_>,
    check: Check,
    name: &str,
    span: Span,
) -> bool {
    if !probes.checks_arrivals || probes.options.allows(Hazard::DivergentBarrier, "", span) {
        return false;
    }
    let site = probes.push_site(code, Site::of_control(check, name, span));
    if probes
        .options
        .suspects
        .is_some_and(|suspects| !suspects.has_barriers())
    {
        return false;
    }
    let is_exit = code.flag(check == Check::Exit);
    code.call("arrive", &[site, is_exit]);
    true
}

/// Adds what `write` adds, after which the invocation's route is what it was before.
pub(crate) fn keeping_route<T>(
    code: &mut Builder<'_>,
    write: impl FnOnce(&mut Builder<'_>) -> T,
) -> T {
    let before = code.call_for_result("current_route", &[]);
    let outcome = write(code);
    code.call("restore_route", &[before]);
    outcome
}

/// Makes this place, a call or the start of a loop's round, part of the invocation's route.
pub(crate) fn extend_route(code: &mut Builder<'_>) {
    // Any number will do that no other place in the function has.
    let place = code.number(code.function.expressions.len() as u32);
    code.call("extend_route", &[place]);
}
