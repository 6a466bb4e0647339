//! What an oracle sees of one lane, and what it can say about that lane's results.

use super::reports::{Layout, Report};
use super::{Lanes, Op, Trial, Type, Value};

/// One workgroup after the dispatch, whose reports have been checked.
pub struct Workgroup<'a> {
    pub of: Type,
    pub trial: &'a Trial,
    pub layout: Layout,
    pub reports: &'a [Report],
    /// The result of an invocation in a slot.
    pub result: &'a dyn Fn(usize, usize) -> Value,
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
    Value(Value),
    /// The input of that lane.
    Input(usize),
    /// The inputs of these lanes, after an initial value if there is one.
    Fold(Op, Lanes, Option<Value>),
    /// Whether the oracle accepts the result, and a description of those that it would.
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
    pub fn claim(self, slot: usize, name: &'static str) -> Claim {
        Claim {
            name,
            slot,
            want: self,
        }
    }

    /// This, or open unless `defined`.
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

    pub fn present(&self) -> Lanes {
        self.workgroup.reports[self.invocation()].present
    }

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
        source
            .filter(|&id| self.active().has(id))
            .map_or(Want::Open, Want::Input)
    }

    pub fn number(&self, number: usize) -> Want {
        Want::Value(self.workgroup.of.number(number))
    }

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
                let inputs = lanes.iter().map(|id| self.neighbour(id).input());
                op.fold(
                    self.workgroup.of,
                    &Vec::from_iter(init.into_iter().chain(inputs)),
                )
            }
        }
    }

    /// Whether the claim holds; none if WGSL does not say.
    pub(super) fn verdict(&self, claim: &Claim) -> Option<bool> {
        match claim.want {
            Want::Such(accepted, _) => Some(accepted),
            want => self
                .expected(want)
                .map(|expected| expected == self.result(claim.slot)),
        }
    }
}
