//! The faults of a dispatch that show on the host, before it runs.

use gputest_metadata::diagnostic::{Detail, Diagnostic, Label};
use gputest_sanitizer::{Exempt, Hazard, Options};

use crate::dispatch::Dispatch;
use crate::reflect::Variable;

/// The pairs of variables that share memory, of which the first is writable.
pub(super) fn aliases(dispatch: &Dispatch) -> Vec<[&Variable; 2]> {
    let mut pairs = Vec::new();
    for (variable, resource) in dispatch.resources() {
        for (other, other_resource) in dispatch.resources() {
            if variable.is_writable
                && other.place != variable.place
                && resource.overlaps(other_resource)
            {
                pairs.push([variable, other]);
            }
        }
    }
    pairs
}

/// Whether `options` allow `hazard` in one of these variables.
pub(super) fn is_allowed(options: &Options, hazard: Hazard, variables: [&Variable; 2]) -> bool {
    let is_exempt = |variable: &&Variable| {
        let exemption = (hazard, Exempt::Variable(variable.name.clone()));
        options.exemptions.contains(&exemption)
    };
    options.allowed.contains(&hazard) || variables.iter().any(is_exempt)
}

/// The report on the first such fault that is not allowed. `limits` are those of the device.
pub(super) fn find(
    dispatch: &Dispatch,
    options: &Options,
    limits: &wgpu::Limits,
) -> Option<Diagnostic> {
    if let Some(counts) = dispatch.workgroups.counts()
        && dispatch.workgroups.exceed(limits)
        && !options.allowed.contains(&Hazard::IndirectOverLimit)
    {
        let limit = limits.max_compute_workgroups_per_dimension;
        let fault = "an indirect dispatch has too many workgroups";
        let details = format!(
            "it has {counts:?}, over the limit of {limit} in each dimension \
             (max_compute_workgroups_per_dimension)\n  wgpu skips it without an error: spread many \
             workgroups over x and y"
        );
        return Some(report(dispatch, Hazard::IndirectOverLimit, fault, &details));
    }

    // Such bindings are one way to race, so a test that allows races allows them too.
    let [writable, other] = aliases(dispatch).into_iter().find(|&pair| {
        !is_allowed(options, Hazard::AliasedBindings, pair)
            && !is_allowed(options, Hazard::StorageRace, pair)
    })?;
    let fault = format!(
        "`{}` and `{}` are bound to the same memory",
        writable.name, other.name
    );
    let details = format!(
        "they are at {} and {}, and `{}` is writable\n  WebGPU forbids this, so a browser refuses \
         the dispatch: use one variable, or ranges that do not overlap",
        writable.place, other.place, writable.name
    );
    Some(report(dispatch, Hazard::AliasedBindings, &fault, &details))
}

fn report(dispatch: &Dispatch, hazard: Hazard, fault: &str, details: &str) -> Diagnostic {
    let entry_point = &dispatch.entry_point;
    let place = entry_point.place();
    let mut report = Diagnostic::new(fault).with(
        Label::Quote,
        format!("  {details}\n  in `{}`, at {place}", entry_point.name),
    );
    report.details.push(Detail {
        label: Label::Site,
        text: format!("{place}: {fault}"),
        id: Some(format!("{hazard:?} {place} {} {fault}", entry_point.name)),
    });
    report.help(format!(
        "if it is deliberate, call `gpu.allow(Hazard::{hazard:?})` first"
    ))
}
