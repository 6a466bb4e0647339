//! Tells a loop that may wait for another workgroup from one that only has much to do.

use std::collections::HashSet;

use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{AtomicFunction, Block, Expression, Function, Module, Statement};

use crate::ir::{self, Compound, StatementKind, Value};

/// The statements that one round of a loop runs in one function.
struct Round<'a> {
    module: &'a Module,
    module_info: &'a ModuleInfo,
    function: &'a Function,
    info: &'a FunctionInfo,
    /// The pointers and indices that are made from a counter, and so are others in each round.
    moving: HashSet<Value>,
}

/// Whether a loop of a function reads one atomic in a storage buffer again and again, without counting
/// on it.
pub(super) fn in_loop(
    module: &Module,
    module_info: &ModuleInfo,
    (function, info): (&Function, &FunctionInfo),
    body: &Block,
    continuing: &Block,
) -> bool {
    let round = Round {
        module,
        module_info,
        function,
        info,
        moving: made_from_counters(function, continuing),
    };
    round.polls(body) || round.polls(continuing)
}

impl Round<'_> {
    /// Whether a block polls, other than in a loop of its own.
    fn polls(&self, block: &Block) -> bool {
        block.iter().any(|statement| self.is_poll(statement))
    }

    fn is_poll(&self, statement: &Statement) -> bool {
        let expressions = &self.function.expressions;
        if let Statement::Atomic {
            pointer,
            fun,
            value,
            ..
        } = *statement
        {
            let adds_nothing = ir::is_zero(&expressions[value]);
            let exchanges = matches!(fun, AtomicFunction::Exchange { .. });
            return self.is_one_shared_atomic(pointer) && (exchanges || adds_nothing);
        }
        if let Statement::Call { arguments, .. } = statement
            && arguments.iter().any(|it| self.moving.contains(it))
        {
            return false;
        }
        match StatementKind::of(statement) {
            StatementKind::Emit(values) => values.clone().any(|value| {
                matches!(expressions[value], Expression::Load { pointer } if self.is_one_shared_atomic(pointer))
            }),
            StatementKind::Compound(Compound::Loop { .. }) => false,
            StatementKind::Compound(compound) => {
                compound.blocks().into_iter().any(|inner| self.polls(inner))
            }
            StatementKind::Call { function, .. } => {
                let called = Round {
                    function: &self.module.functions[function],
                    info: &self.module_info[function],
                    moving: HashSet::new(),
                    ..*self
                };
                called.polls(&called.function.body)
            }
            StatementKind::Return
            | StatementKind::Break
            | StatementKind::Continue
            | StatementKind::Barrier(_)
            | StatementKind::UniformLoad { .. }
            | StatementKind::Write(_)
            | StatementKind::NoMemory
            | StatementKind::Unsupported(_) => false,
        }
    }

    fn is_one_shared_atomic(&self, pointer: Value) -> bool {
        ir::points_to_storage_atomic(self.module, self.info, pointer)
            && !self.moving.contains(&pointer)
    }
}

/// The values that come from a variable which `continuing` stores to, as it does to `i` in `i++`.
fn made_from_counters(function: &Function, continuing: &Block) -> HashSet<Value> {
    let mut counters = Vec::new();
    for statement in continuing {
        if let Statement::Store { pointer, .. } = *statement {
            counters.push(pointer);
        }
    }
    let mut moving = HashSet::new();
    // An expression comes after its operands.
    for (value, expression) in function.expressions.iter() {
        #[expect(
            clippy::wildcard_enum_match_arm,
            reason = "an index of any other form is taken to stay the same"
        )]
        let moves = match expression {
            Expression::Load { pointer } => counters.contains(pointer),
            Expression::Access { base, index } => moving.contains(base) || moving.contains(index),
            Expression::AccessIndex { base, .. } => moving.contains(base),
            Expression::Binary { left, right, .. } => {
                moving.contains(left) || moving.contains(right)
            }
            Expression::As { expr, .. } => moving.contains(expr),
            _ => false,
        };
        if moves {
            moving.insert(value);
        }
    }
    moving
}
