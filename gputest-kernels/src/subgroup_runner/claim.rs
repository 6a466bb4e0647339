//! What a family's reference sees of one lane, and what it can say about that lane's results.

use super::reports::{Report, SubgroupLayout};
use super::{FoldOp, LaneType, Lanes, Trial, Value};

/// One workgroup after the dispatch, whose reports have been checked.
pub struct Workgroup<'a> {
    pub value_type: LaneType,
    pub trial: &'a Trial,
    pub layout: SubgroupLayout,
    pub reports: &'a [Report],
    /// The result of an invocation in a slot.
    pub result: &'a dyn Fn(usize, usize) -> Value,
}

impl Workgroup<'_> {
    /// The lanes that reached the operation, subgroup by subgroup.
    pub fn active_lanes(&self) -> Vec<Lane<'_>> {
        let mut lanes = Vec::new();
        for (subgroup, members) in self.layout.subgroups.iter().enumerate() {
            for id in 0..members.len() {
                let lane = Lane {
                    workgroup: self,
                    subgroup,
                    id,
                };
                if lane.active() != Lanes::NONE {
                    lanes.push(lane);
                }
            }
        }
        lanes
    }
}

/// A lane that reached the operation.
#[derive(Clone, Copy)]
pub struct Lane<'a> {
    pub workgroup: &'a Workgroup<'a>,
    /// Its subgroup's place in the layout.
    pub subgroup: usize,
    pub id: usize,
}

/// What a result must be.
#[derive(Clone, Copy)]
pub enum Want {
    /// WGSL leaves it open.
    Open,
    /// This very value.
    Value(Value),
    /// The input of that lane.
    Input(usize),
    /// The inputs of these lanes, after an initial value if there is one.
    Fold(FoldOp, Lanes, Option<Value>),
    /// Whether the family accepts the result, and a description of those that it would.
    Such(bool, &'static str),
}

/// What one result slot of a lane must hold.
pub struct Claim {
    /// A case fails unless each name is checked in some lane.
    pub name: &'static str,
    pub slot: usize,
    pub want: Want,
}

impl Want {
    /// Requires this of the result in `slot`, which reports call `name`.
    pub fn claim(self, slot: usize, name: &'static str) -> Claim {
        Claim {
            name,
            slot,
            want: self,
        }
    }

    /// This requirement if the result is `defined`, and otherwise none.
    pub fn when(self, defined: bool) -> Self {
        if defined { self } else { Self::Open }
    }
}

impl<'a> Lane<'a> {
    pub fn trial(&self) -> &'a Trial {
        self.workgroup.trial
    }

    pub fn width(&self) -> usize {
        self.workgroup.layout.width
    }

    /// The invocations of its subgroup, by lane.
    pub fn invocations(&self) -> &'a [usize] {
        &self.workgroup.layout.subgroups[self.subgroup]
    }

    /// Another lane of its subgroup.
    pub fn neighbour(&self, id: usize) -> Self {
        Self { id, ..*self }
    }

    fn invocation(&self) -> usize {
        self.invocations()[self.id]
    }

    /// The lanes that its subgroup has.
    pub fn present(&self) -> Lanes {
        self.workgroup.reports[self.invocation()].present
    }

    /// The lanes that reached the operation together with it.
    pub fn active(&self) -> Lanes {
        self.workgroup.reports[self.invocation()].active
    }

    pub fn input(&self) -> Value {
        self.trial().values[self.invocation()]
    }

    pub fn own_arg(&self) -> usize {
        self.trial().own_args[self.invocation()]
    }

    pub fn result(&self, slot: usize) -> Value {
        (self.workgroup.result)(self.invocation(), slot)
    }

    /// Those of `lanes` whose input is not 0.
    pub fn holding(&self, lanes: Lanes) -> Lanes {
        lanes.filter(|id| self.neighbour(id).input() != Value::default())
    }

    /// The input of `source`, if that lane exists and is active.
    pub fn read(&self, source: Option<usize>) -> Want {
        match source {
            Some(id) if self.active().has(id) => Want::Input(id),
            _ => Want::Open,
        }
    }

    /// A result that has `number` in every component.
    pub fn number(&self, number: usize) -> Want {
        Want::Value(self.workgroup.value_type.number(number))
    }

    /// A result that is 1 for true and 0 for false.
    pub fn flag(&self, flag: bool) -> Want {
        self.number(flag.into())
    }

    /// The one value that `want` stands for, if there is one.
    pub(super) fn expected(&self, want: Want) -> Option<Value> {
        match want {
            Want::Open | Want::Such(..) => None,
            Want::Value(value) => Some(value),
            Want::Input(source) => Some(self.neighbour(source).input()),
            Want::Fold(op, lanes, init) => {
                let mut values = Vec::from_iter(init);
                values.extend(lanes.iter().map(|id| self.neighbour(id).input()));
                op.fold(self.workgroup.value_type, &values)
            }
        }
    }

    /// Whether the claim holds, or `None` if WGSL does not say.
    pub(super) fn meets(&self, claim: &Claim) -> Option<bool> {
        if let Want::Such(accepted, _) = claim.want {
            return Some(accepted);
        }
        let expected = self.expected(claim.want)?;
        Some(expected == self.result(claim.slot))
    }
}
