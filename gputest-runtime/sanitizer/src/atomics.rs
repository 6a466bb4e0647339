//! Which atomics need a barrier between them.
//!
//! Atomics never tear, so most may come in any order: many invocations add to one counter, or take
//! tickets from it. What the order does decide is whether a value is reset before or after others
//! update it, and whether a total is read before or after they do. So an atomic has one of three
//! roles, or none, and two race if their roles differ.
//!
//! An invocation that has tested an atomic, or taken a ticket, may know that its turn has come, as
//! when the holder of the last ticket resets the counter. Such an access is *informed*, and takes
//! no part.

use naga::{Function, GlobalVariable, Handle};

use crate::flow::{Flow, Test, ValueUse};
use crate::ir::{self, Space, Value, Write};
use crate::path::{Path, Root};

/// What an atomic is for. The library has these numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    /// It stores a new start.
    Reset = 0,
    Update = 1,
    /// It reads a result. One in a storage buffer has no role, since workgroups look back at each
    /// other's results by design.
    Read = 2,
}

/// What an atomic tells its invocation of the others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Observation {
    Nothing,
    /// It is a load that may decide what the invocation does next.
    Value,
    /// It is an update whose result is used, which gives its place among the updates.
    Ticket,
}

/// How one access uses an atomic.
#[derive(Clone, Copy)]
pub(crate) struct AtomicUse {
    pub role: Option<Role>,
    pub observation: Observation,
    /// Whether it is an exchange whose old value matters.
    pub is_exchange: bool,
    /// Whether it is a load that only looks for a value. Where others exchange, that is a lookup in a
    /// table which they are filling, and no read of a result.
    pub is_lookup: bool,
}

/// In `Clock::seen`, the bit for having loaded any atomic. The others are for tickets.
pub(crate) const SEEN_A_VALUE: u32 = 1 << 31;

impl AtomicUse {
    const NONE: Self = Self {
        role: None,
        observation: Observation::Nothing,
        is_exchange: false,
        is_lookup: false,
    };

    pub fn of_load(function: &Function, flow: &Flow, loaded: Value, path: &Path) -> Self {
        let test = flow.only_test(function, loaded);
        // A value that is awaited, held to a threshold or improved upon may change at any time.
        let expects_change = flow.is_polled(loaded)
            || test == Some(Test::Threshold)
            || matches!(path.root, Root::Global(variable) if flow.is_proposed_for(variable, loaded));
        let is_result = !expects_change && path.space == Some(Space::Workgroup);
        Self {
            role: is_result.then_some(Role::Read),
            // To have read a result tells nothing about the other readers.
            observation: if is_result && test.is_none() {
                Observation::Nothing
            } else {
                Observation::Value
            },
            is_lookup: test.is_some(),
            ..Self::NONE
        }
    }

    pub fn of_write(
        function: &Function,
        flow: &Flow,
        write: Write,
        space: Option<Space>,
    ) -> Option<Self> {
        let is_used =
            |result: Option<Value>| result.is_some_and(|old| flow.use_of(old) != ValueUse::Unused);
        let update = |result, is_exchange| Self {
            role: Some(Role::Update),
            observation: if is_used(result) {
                Observation::Ticket
            } else {
                Observation::Nothing
            },
            is_exchange,
            ..Self::NONE
        };
        let is_zero = |value: Value| ir::is_zero(&function.expressions[value]);
        match write {
            // It takes a total, and starts the next.
            Write::Exchange { value, .. } if is_zero(value) && space == Some(Space::Workgroup) => {
                Some(Self {
                    role: Some(Role::Reset),
                    ..Self::NONE
                })
            }
            Write::Exchange { result, .. } if is_used(result) => Some(update(result, true)),
            Write::Update {
                result, compares, ..
            } => Some(update(result, compares)),
            Write::Store { value, .. } | Write::Exchange { value, .. } => {
                // Workgroups publish computed values to each other by design.
                let is_reset = space == Some(Space::Workgroup)
                    || ir::is_constant(&function.expressions[value]);
                Some(Self {
                    role: is_reset.then_some(Role::Reset),
                    ..Self::NONE
                })
            }
            Write::Matrix { .. } | Write::Texel { .. } => None,
        }
    }
}

impl Observation {
    /// The bit that it sets in `Clock::seen`, for an atomic in `variable`.
    pub fn bit(self, variable: Handle<GlobalVariable>) -> Option<u32> {
        match self {
            Self::Nothing => None,
            Self::Value => Some(SEEN_A_VALUE),
            Self::Ticket => Some(ticket_bit(variable)),
        }
    }
}

impl Role {
    /// The bits of `Clock::seen` of which any makes such an access to `variable` informed.
    pub fn informing_bits(self, variable: Handle<GlobalVariable>) -> u32 {
        match self {
            Self::Reset => u32::MAX,
            Self::Update => 0,
            // To have a ticket of a counter does not tell that all others have taken theirs.
            Self::Read => !(SEEN_A_VALUE | ticket_bit(variable)),
        }
    }
}

fn ticket_bit(variable: Handle<GlobalVariable>) -> u32 {
    1 << (variable.index() % 31)
}
