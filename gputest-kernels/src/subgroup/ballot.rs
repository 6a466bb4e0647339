//! `SUBGROUP_BALLOT`: the ballot, and the operations on its bits.

use gputest_runtime::prelude::*;

use crate::param::{listed, word};
use crate::rig::{self, Claim, Family, Lane, Lanes, MAX_WIDTH, OTHER_SHAPES, Plan, Shape};
use crate::rig::{Trial, Type, USUAL, Value, Variant, Votes, Want};

listed! {
    /// The ballot, or something computed from one.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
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
}

use Ballot::*;

#[gputest(
    name("SUBGROUP_BALLOT"),
    op = Ballot::ALL,
    wg = [USUAL].into_iter().chain(OTHER_SHAPES.into_iter().filter(|_| op == Bits)),
    category("smoke", if wg == USUAL && matches!(op, Bits | ExclusiveScan)),
    category("extended", if wg == USUAL),
    requires_with(|op, wg| Variant { r#type: Type::BALLOT, wg }.requirements(&op)),
)]
fn ballot(gpu: &Gpu, op: Ballot, wg: Shape) {
    Variant {
        r#type: Type::BALLOT,
        wg,
    }
    .run(gpu, &op);
}

impl Family for Ballot {
    fn slots(&self) -> usize {
        5
    }

    fn wgsl(&self, _: Type) -> String {
        rig::in_branch(include_str!("ballot.wgsl"), &word(self))
    }

    fn plan(&self, plan: &mut Plan) {
        for (enter, pattern) in plan.masks_with(0..Votes::ALL.len()) {
            let votes = Votes::ALL[pattern];
            let bits = votes.flags(MAX_WIDTH, &mut plan.rng);
            let operand = Lanes::ALL.filter(|bit| bits[bit]);
            let values = plan.by_subgroup(|count, rng| {
                let flags = votes.flags(count, rng).into_iter();
                flags
                    .map(|flag| Value::from(Lanes(u128::from(flag) << rng.below(MAX_WIDTH))))
                    .collect()
            });
            let (label, own_args) = (
                format!("{}, data {operand}", votes.label()),
                plan.own_args(MAX_WIDTH),
            );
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

    fn claims(&self, lane: &Lane<'_>) -> Vec<Claim> {
        let (votes, data) = (lane.holding(lane.active()), lane.trial().operand);
        let (id, own) = (lane.id, lane.own_arg());
        let count = |lanes: Lanes, end| Some(lanes.iter().filter(|&bit| bit < end).count());
        let bit = |lanes: Lanes, at| Some(lanes.has(at).into());
        // What the library gives where no bit is set.
        let or_none = |found: Option<usize>| found.or(Some(u32::MAX as usize));
        let [of_ballot, of_data] = match self {
            Bits => return vec![Want::Value(votes.into()).claim(0, "ballot")],
            Masks => return masks(lane),
            Inverse => [bit(votes, id), bit(data, id)],
            BitExtract => [bit(votes, own % lane.width()), bit(data, own)],
            BitCount => [Some(votes.count()), count(data, own + 1)],
            InclusiveScan => [count(votes, id + 1), count(data, own + 1)],
            ExclusiveScan => [count(votes, id), count(data, own)],
            FindLsb => [votes.iter().next(), data.iter().find(|&bit| bit >= own)].map(or_none),
            FindMsb => [
                votes.iter().max(),
                data.iter().filter(|&bit| bit <= own).max(),
            ]
            .map(or_none),
            FindNth => [
                votes.iter().nth(own % votes.count().max(1)),
                data.iter().nth(own),
            ],
        }
        .map(|number| number.map_or(Want::Open, |number| lane.number(number)));
        vec![
            of_ballot.claim(0, "of a ballot"),
            of_data.claim(1, "of data"),
        ]
    }
}

fn masks(lane: &Lane<'_>) -> Vec<Claim> {
    let mask = |related: fn(&usize, &usize) -> bool| {
        Want::Value(
            Lanes::below(lane.width())
                .filter(|other| related(&other, &lane.id))
                .into(),
        )
    };
    vec![
        mask(usize::eq).claim(0, "eq mask"),
        mask(usize::lt).claim(1, "lt mask"),
        mask(usize::le).claim(2, "le mask"),
        mask(usize::ge).claim(3, "ge mask"),
        mask(usize::gt).claim(4, "gt mask"),
    ]
}
