//! The words for a wrong result: where it is, and where it seems to have come from.

use super::claim::{Claim, Lane, Want};
use super::reports::{Contradiction, Report, UNWRITTEN};
use super::{Family, Lanes, Trial, Value};
use crate::param::word;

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

pub fn wrong_result(
    family: &dyn Family,
    workgroup: usize,
    lane: &Lane<'_>,
    claim: &Claim,
) -> String {
    let (of, found) = (lane.workgroup.of, lane.result(claim.slot));
    let value = lane
        .expected(claim.want)
        .map(|value| of.show(value))
        .unwrap_or_default();
    let expected = match claim.want {
        Want::Open | Want::Value(_) => value,
        Want::Such(_, description) => description.to_owned(),
        Want::Input(source) => format!("{value}, the value of lane {source}"),
        Want::Fold(op, lanes, init) => {
            let after = init
                .map(|init| format!(" after {}", of.show(init)))
                .unwrap_or_default();
            format!("{value}, the {} of lanes {lanes}{after}", word(&op))
        }
    };
    let origin = origin(family, lane, claim, found).map(|origin| format!(", which is {origin}"));
    let inputs = lane
        .present()
        .iter()
        .map(|id| of.show(lane.neighbour(id).input()));
    format!(
        "  first in workgroup {workgroup}, subgroup {}, lane {} (invocation {}): {}, slot {}\n  \
         trial:       {}\n  \
         active mask: {}, of {} lanes at width {}\n  \
         expected:    {expected}\n  \
         found:       {}{}\n  \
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
        of.show(found),
        origin.unwrap_or_default(),
        inputs.collect::<Vec<_>>().join(" "),
    )
}

/// The simplest mistake that gives `found`.
fn origin(family: &dyn Family, lane: &Lane<'_>, claim: &Claim, found: Value) -> Option<String> {
    if found == lane.workgroup.of.unpack(&[UNWRITTEN; 8], 0) {
        return Some("what the slot held before: it was never written".into());
    }
    let name = |id| match lane.active().has(id) {
        true => format!("lane {id}"),
        false => format!("inactive lane {id}"),
    };
    let gives = |want| lane.expected(want) == Some(found);
    let an_input = || {
        let source = lane.present().iter().find(|&id| gives(Want::Input(id)));
        source.map(|id| format!("the value of {}", name(id)))
    };
    let a_stranger = || {
        let index = lane
            .trial()
            .values
            .iter()
            .position(|&value| value == found)?;
        let subgroups = &lane.workgroup.layout.subgroups;
        let subgroup = subgroups
            .iter()
            .position(|members| members.contains(&index))?;
        Some(format!(
            "the value of lane {} of subgroup {subgroup}",
            lane.workgroup.reports[index].lane
        ))
    };
    let anothers_result = || {
        let fits = |other: Lane<'_>| {
            let mut claims = family.claims(&other).into_iter();
            claims.any(|its| its.slot == claim.slot && other.expected(its.want) == Some(found))
        };
        let mut others = lane.active().iter().filter(|&id| fits(lane.neighbour(id)));
        // A result that several lanes share points at none of them.
        let only = others.next().filter(|_| others.next().is_none())?;
        Some(format!("the right result for lane {only}"))
    };
    match claim.want {
        Want::Input(_) => an_input().or_else(a_stranger),
        Want::Fold(op, lanes, init) => {
            let over = |lanes| gives(Want::Fold(op, lanes, init));
            let one_off = lane.present().iter().find_map(|id| match lanes.has(id) {
                true => {
                    over(lanes & !Lanes::only(id)).then(|| format!("the result without lane {id}"))
                }
                false => over(lanes | Lanes::only(id))
                    .then(|| format!("the result with {} counted", name(id))),
            });
            let end = lanes.iter().last().map_or(0, |id| id + 1);
            let inactive = [Lanes::ALL, Lanes::below(end)]
                .map(|within| within & lane.present() & !lane.active());
            let counted = inactive.into_iter().find(|&extra| over(lanes | extra));
            let no_init = gives(Want::Fold(op, lanes, None));
            one_off
                .or(counted.map(|extra| format!("the result with inactive lanes {extra} counted")))
                .or(no_init.then(|| "the result with no initial value".into()))
                .or_else(anothers_result)
                .or_else(an_input)
        }
        Want::Value(_) => anothers_result(),
        Want::Open | Want::Such(..) => None,
    }
}
