//! `SUBGROUP_BALLOT`: the ballot, and the operations on its bits.

use gputest_runtime::prelude::*;
use strum::{EnumIter, IntoEnumIterator, VariantArray};

use crate::param::word;
use crate::subgroup_runner::{
    self, Claim, Family, Lane, LaneType, Lanes, MAX_WIDTH, OTHER_SHAPES, Trial, TrialPlan, USUAL,
    Value, Variant, Votes, Want, WorkgroupSize,
};

/// What the library's searches give where no bit is set.
const NOT_FOUND: usize = u32::MAX as usize;

/// The ballot, or something computed from one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param, EnumIter)]
pub enum Ballot {
    /// All 128 bits.
    #[param(name = "ballot")]
    Bits,
    /// The lanes equal to, below and above this one.
    Masks,
    /// This lane's bit.
    Inverse,
    /// Any lane's bit.
    BitExtract,
    /// How many bits are set.
    BitCount,
    /// How many are set up to this lane.
    InclusiveScan,
    /// How many are set below this lane.
    ExclusiveScan,
    /// The lowest that is set.
    FindLsb,
    /// The highest that is set.
    FindMsb,
    /// The one with a given number of others below it.
    FindNth,
}

#[gputest(
    name("SUBGROUP_BALLOT"),
    op = Ballot::iter(),
    wg = workgroup_sizes(op),
    category("smoke", if wg == USUAL && matches!(op, Ballot::Bits | Ballot::ExclusiveScan)),
    category("extended", if wg == USUAL),
    requires_with(|op, wg| Variant { r#type: LaneType::BALLOT, wg }.requirements(&op)),
)]
fn ballot(gpu: &Gpu, op: Ballot, wg: WorkgroupSize) {
    let variant = Variant {
        r#type: LaneType::BALLOT,
        wg,
    };
    variant.run(gpu, &op);
}

fn workgroup_sizes(op: Ballot) -> Vec<WorkgroupSize> {
    let mut sizes = vec![USUAL];
    // The other operations are arithmetic on the ballot, to which the shape makes no difference.
    if op == Ballot::Bits {
        sizes.extend(OTHER_SHAPES);
    }
    sizes
}

/// Inputs that are true in this pattern within each subgroup. A true one has a single bit set.
fn single_bit_votes(plan: &mut TrialPlan, votes: Votes) -> Vec<Value> {
    plan.by_subgroup(|count, rng| {
        let mut values = Vec::with_capacity(count);
        for holds in votes.flags(count, rng) {
            let bit = rng.below(MAX_WIDTH);
            let bits = if holds { Lanes::only(bit) } else { Lanes::NONE };
            values.push(Value::from(bits));
        }
        values
    })
}

impl Family for Ballot {
    fn slots(&self) -> usize {
        5
    }

    fn wgsl(&self, _: LaneType) -> String {
        subgroup_runner::in_branch(include_str!("ballot.wgsl"), &word(self))
    }

    fn plan(&self, plan: &mut TrialPlan) {
        for enter in plan.masks() {
            for &votes in Votes::VARIANTS {
                // These 128 bits reach the words that the ballot of a narrow subgroup never sets.
                let bits = votes.flags(MAX_WIDTH, &mut plan.rng);
                let operand = Lanes::ALL.filter(|bit| bits[bit]);
                let values = single_bit_votes(plan, votes);
                let own_args = plan.own_args(MAX_WIDTH);
                let label = format!("{}, data {operand}", votes.label());
                plan.trials.push(Trial {
                    label,
                    enter,
                    operand,
                    values,
                    own_args,
                    ..Trial::default()
                });
            }
        }
    }

    fn claims(&self, lane: &Lane<'_>) -> Vec<Claim> {
        let ballot = lane.holding(lane.active());
        let data = lane.trial().operand;
        let own = lane.own_arg();
        let of_ballot;
        let of_data;
        match self {
            Self::Bits => return vec![Want::Value(ballot.into()).claim(0, "ballot")],
            Self::Masks => return mask_claims(lane),
            Self::Inverse => {
                of_ballot = lane.flag(ballot.has(lane.id));
                of_data = lane.flag(data.has(lane.id));
            }
            Self::BitExtract => {
                of_ballot = lane.flag(ballot.has(own % lane.width()));
                of_data = lane.flag(data.has(own));
            }
            Self::BitCount => {
                of_ballot = lane.number(ballot.count());
                of_data = lane.number(count_below(data, own + 1));
            }
            Self::InclusiveScan => {
                of_ballot = lane.number(count_below(ballot, lane.id + 1));
                of_data = lane.number(count_below(data, own + 1));
            }
            Self::ExclusiveScan => {
                of_ballot = lane.number(count_below(ballot, lane.id));
                of_data = lane.number(count_below(data, own));
            }
            Self::FindLsb => {
                let lowest_from_own = data.iter().find(|&bit| bit >= own);
                of_ballot = lane.number(ballot.iter().next().unwrap_or(NOT_FOUND));
                of_data = lane.number(lowest_from_own.unwrap_or(NOT_FOUND));
            }
            Self::FindMsb => {
                let highest_up_to_own = data.iter().filter(|&bit| bit <= own).max();
                of_ballot = lane.number(ballot.iter().max().unwrap_or(NOT_FOUND));
                of_data = lane.number(highest_up_to_own.unwrap_or(NOT_FOUND));
            }
            Self::FindNth => {
                // A ballot has few bits, so the kernel wraps the rank to find one of them.
                of_ballot = nth_bit(lane, ballot, own % ballot.count().max(1));
                of_data = nth_bit(lane, data, own);
            }
        }
        vec![
            of_ballot.claim(0, "of a ballot"),
            of_data.claim(1, "of data"),
        ]
    }
}

fn count_below(bits: Lanes, end: usize) -> usize {
    bits.iter().filter(|&bit| bit < end).count()
}

/// The place of the set bit that has `rank` others below it. It is open if there is no such bit.
fn nth_bit(lane: &Lane<'_>, bits: Lanes, rank: usize) -> Want {
    match bits.iter().nth(rank) {
        Some(bit) => lane.number(bit),
        None => Want::Open,
    }
}

fn mask_claims(lane: &Lane<'_>) -> Vec<Claim> {
    let all = Lanes::below(lane.width());
    let mask = |lanes: Lanes| Want::Value(lanes.into());
    vec![
        mask(all.filter(|other| other == lane.id)).claim(0, "eq mask"),
        mask(all.filter(|other| other < lane.id)).claim(1, "lt mask"),
        mask(all.filter(|other| other <= lane.id)).claim(2, "le mask"),
        mask(all.filter(|other| other >= lane.id)).claim(3, "ge mask"),
        mask(all.filter(|other| other > lane.id)).claim(4, "gt mask"),
    ]
}
