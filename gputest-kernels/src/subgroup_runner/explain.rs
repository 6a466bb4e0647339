//! The words for a wrong result: where it is, and where it seems to have come from.

use super::claim::{Claim, Lane, Want};
use super::reports::{Contradiction, Report, UNWRITTEN};
use super::{Family, FoldOp, Lanes, Trial, Value};
use crate::param::word;

/// The report of a workgroup whose invocations disagree about their places.
pub fn contradiction(workgroup: usize, reports: &[Report], found: &Contradiction) -> String {
    let Contradiction {
        invocation,
        problem,
    } = found;
    let Report {
        lane,
        leader,
        active,
        ..
    } = reports[*invocation];
    format!(
        "the device's reports contradict each other: {problem}\n  \
         workgroup {workgroup}, subgroup of invocation {leader}, lane {lane} \
         (invocation {invocation}), active mask {active}"
    )
}

/// What tells a trial from the others.
pub fn trial(trial: &Trial) -> String {
    let Trial { enter, label, .. } = trial;
    let mask = if *enter == Lanes::ALL {
        "every lane".into()
    } else {
        format!("mask {enter}")
    };
    if label.is_empty() {
        mask
    } else {
        format!("{mask}, {label}")
    }
}

/// The lines about one result that does not meet its claim.
pub fn wrong_result(
    family: &dyn Family,
    workgroup: usize,
    lane: &Lane<'_>,
    claim: &Claim,
) -> String {
    let value_type = lane.workgroup.value_type;
    let found = lane.result(claim.slot);
    let expected = expected_result(lane, claim.want);
    let mut found_text = value_type.show(found);
    if let Some(origin) = likely_origin(family, lane, claim, found) {
        found_text += &format!(", which is {origin}");
    }
    let mut inputs = Vec::new();
    for id in lane.present().iter() {
        inputs.push(value_type.show(lane.neighbour(id).input()));
    }
    format!(
        "  first in workgroup {workgroup}, subgroup {}, lane {} (invocation {}): {}, slot {}\n  \
         trial:       {}\n  \
         active mask: {}, of {} lanes at width {}\n  \
         expected:    {expected}\n  \
         found:       {found_text}\n  \
         lane inputs: {}",
        lane.subgroup,
        lane.id,
        lane.invocations()[lane.id],
        claim.name,
        claim.slot,
        trial(lane.trial()),
        lane.active(),
        lane.present().count(),
        lane.width(),
        inputs.join(" "),
    )
}

/// The result that `want` stands for, and where that comes from.
fn expected_result(lane: &Lane<'_>, want: Want) -> String {
    let value_type = lane.workgroup.value_type;
    let value = match lane.expected(want) {
        Some(value) => value_type.show(value),
        None => String::new(),
    };
    match want {
        Want::Open | Want::Value(_) => value,
        Want::Such(_, description) => description.to_owned(),
        Want::Input(source) => format!("{value}, the value of lane {source}"),
        Want::Fold(op, lanes, init) => {
            let mut text = format!("{value}, the {} of lanes {lanes}", word(&op));
            if let Some(init) = init {
                text += &format!(" after {}", value_type.show(init));
            }
            text
        }
    }
}

/// The simplest mistake that gives `found`.
fn likely_origin(
    family: &dyn Family,
    lane: &Lane<'_>,
    claim: &Claim,
    found: Value,
) -> Option<String> {
    if found == lane.workgroup.value_type.unpack(&[UNWRITTEN; 8], 0) {
        return Some("what the slot held before: it was never written".into());
    }
    match claim.want {
        Want::Input(_) => {
            input_of_subgroup(lane, found).or_else(|| input_of_workgroup(lane, found))
        }
        Want::Fold(op, lanes, init) => other_fold(lane, op, lanes, init, found)
            .or_else(|| result_of_other_lane(family, lane, claim.slot, found))
            .or_else(|| input_of_subgroup(lane, found)),
        Want::Value(_) => result_of_other_lane(family, lane, claim.slot, found),
        Want::Open | Want::Such(..) => None,
    }
}

/// What reports call the lane `id` of the same subgroup as `lane`.
fn lane_name(lane: &Lane<'_>, id: usize) -> String {
    if lane.active().has(id) {
        format!("lane {id}")
    } else {
        format!("inactive lane {id}")
    }
}

/// Names the lane of the same subgroup whose input is `found`.
fn input_of_subgroup(lane: &Lane<'_>, found: Value) -> Option<String> {
    let source = lane
        .present()
        .iter()
        .find(|&id| lane.neighbour(id).input() == found)?;
    Some(format!("the value of {}", lane_name(lane, source)))
}

/// Names the lane of any subgroup whose input is `found`.
fn input_of_workgroup(lane: &Lane<'_>, found: Value) -> Option<String> {
    let inputs = &lane.trial().values;
    let invocation = inputs.iter().position(|&value| value == found)?;
    let subgroups = &lane.workgroup.layout.subgroups;
    let subgroup = subgroups
        .iter()
        .position(|members| members.contains(&invocation))?;
    let source = lane.workgroup.reports[invocation].lane;
    Some(format!("the value of lane {source} of subgroup {subgroup}"))
}

/// Names the one lane that should have had `found` in this `slot`.
fn result_of_other_lane(
    family: &dyn Family,
    lane: &Lane<'_>,
    slot: usize,
    found: Value,
) -> Option<String> {
    let mut owners = Vec::new();
    for id in lane.active().iter() {
        let other = lane.neighbour(id);
        let gives_it =
            |claim: &Claim| claim.slot == slot && other.expected(claim.want) == Some(found);
        if family.claims(&other).iter().any(gives_it) {
            owners.push(id);
        }
    }
    // A result that several lanes share points at none of them.
    let [owner] = owners[..] else {
        return None;
    };
    Some(format!("the right result for lane {owner}"))
}

/// Names the change to a fold of `lanes` after `init` that would make it give `found`.
fn other_fold(
    lane: &Lane<'_>,
    op: FoldOp,
    lanes: Lanes,
    init: Option<Value>,
    found: Value,
) -> Option<String> {
    let gives_it = |lanes, init| lane.expected(Want::Fold(op, lanes, init)) == Some(found);
    for id in lane.present().iter() {
        if lanes.has(id) {
            if gives_it(lanes & !Lanes::only(id), init) {
                return Some(format!("the result without lane {id}"));
            }
        } else if gives_it(lanes | Lanes::only(id), init) {
            return Some(format!("the result with {} counted", lane_name(lane, id)));
        }
    }
    // A reduction that ignores the mask counts every inactive lane, and a scan only earlier ones.
    let earlier = match lanes.iter().last() {
        Some(last) => Lanes::below(last + 1),
        None => Lanes::NONE,
    };
    let inactive = lane.present() & !lane.active();
    for extra in [inactive, inactive & earlier] {
        if gives_it(lanes | extra, init) {
            return Some(format!("the result with inactive lanes {extra} counted"));
        }
    }
    if gives_it(lanes, None) {
        return Some("the result with no initial value".into());
    }
    None
}
