//! Following a value that a bad load may have given, to where it is used or discarded.

use std::collections::HashMap;

use naga::BinaryOperator::{And, InclusiveOr, NotEqual};
use naga::{Expression, RelationalFunction, Statement};

use crate::bounds::Bounds;
use crate::builder::Builder;
use crate::flow::ValueUse;
use crate::ir::{self, ExpressionKind, Value};
use crate::reader::Reader;

/// A check of a load, which is a fault if it has failed and the loaded value is then used.
#[derive(Clone, Copy)]
pub(crate) struct LoadCheck {
    pub site: Value,
    has_failed: Value,
    index: Value,
    length: Value,
    /// The one component of a vector that the loaded value has gone into, if that is known.
    component: Option<u32>,
}

/// The values of one function that depend on a load which is not judged yet.
#[derive(Default)]
pub(crate) struct DeferredChecks(HashMap<Value, Vec<LoadCheck>>);

impl LoadCheck {
    pub fn new(site: Value, has_failed: Value, bounds: &Bounds) -> Self {
        Self {
            site,
            has_failed,
            index: bounds.index,
            length: bounds.length,
            component: None,
        }
    }

    /// Adds the code that records the fault.
    pub fn judge(self, code: &mut Builder<'_>) {
        code.call("note_fault", &self.arguments());
    }

    fn arguments(self) -> [Value; 4] {
        [self.site, self.has_failed, self.index, self.length]
    }
}

impl DeferredChecks {
    /// Puts `check` on a value that is about to be loaded.
    pub fn add(&mut self, loaded: Value, check: LoadCheck) {
        self.0.entry(loaded).or_default().push(check);
    }

    /// Hands the checks of its operands on to `value`, or judges them if that is sure to be used.
    pub fn pass_on(&mut self, code: &mut Builder<'_>, reader: Reader<'_>, value: Value) {
        let value_use = reader.flow.use_of(value);
        if value_use == ValueUse::Unused {
            return;
        }
        let mut gathered = self.0.remove(&value).unwrap_or_default();
        let operands = ir::operands(&reader.function.expressions[value]);
        for (position, operand) in operands.iter().enumerate() {
            for &check in self.0.get(operand).into_iter().flatten() {
                let check = self.guarded(code, reader, value, position, check);
                if let Some(check) = in_result(reader, value, position, check) {
                    merge(code, &mut gathered, check);
                }
            }
        }
        if value_use == ValueUse::Used {
            for check in gathered {
                check.judge(code);
            }
        } else {
            self.0.insert(value, gathered);
        }
    }

    /// Judges the deferred checks on all that `statement` takes.
    pub fn judge_before(&self, code: &mut Builder<'_>, statement: &Statement) {
        for check in self.of_statement(code, statement) {
            check.judge(code);
        }
    }

    /// Leaves the checks on what `statement` returns to the caller, and gives whether there are any.
    pub fn hand_back_before(&self, code: &mut Builder<'_>, statement: &Statement) -> bool {
        let checks = self.of_statement(code, statement);
        for check in &checks {
            code.call("hand_back", &check.arguments());
        }
        !checks.is_empty()
    }

    /// Puts on the `result` of a call the check that the callee has handed back.
    pub fn take_back(&mut self, code: &mut Builder<'_>, reader: Reader<'_>, result: Value) {
        let fault = code.call_for_result("take_back", &[]);
        let has_failed = code.part(fault, 1);
        let zero = code.number(0);
        let check = LoadCheck {
            site: code.part(fault, 0),
            has_failed: code.binary(has_failed, NotEqual, zero),
            index: code.part(fault, 2),
            length: code.part(fault, 3),
            component: None,
        };
        self.add(result, check);
        self.pass_on(code, reader, result);
    }

    fn of_statement(&self, code: &mut Builder<'_>, statement: &Statement) -> Vec<LoadCheck> {
        let mut gathered = Vec::new();
        for value in ir::consumed(statement) {
            for &check in self.0.get(&value).into_iter().flatten() {
                merge(code, &mut gathered, check);
            }
        }
        gathered
    }

    /// Makes `check`, which is on the operand of `user` at `position`, count only where that operand does.
    fn guarded(
        &self,
        code: &mut Builder<'_>,
        reader: Reader<'_>,
        user: Value,
        position: usize,
        mut check: LoadCheck,
    ) -> LoadCheck {
        let expression = &reader.function.expressions[user];
        let operands = ir::operands(expression);
        // The operands of a `select` are its condition, what it accepts and what it rejects.
        let (guard, counts_if) = if matches!(expression, Expression::Select { .. }) && position > 0
        {
            (operands[0], position == 1)
        } else if let Some(neutral) = ir::neutral_truth(expression)
            && reader.is_bool(user)
            // Two bad values must not excuse each other.
            && self.0.get(&operands[1 - position]).is_none_or(Vec::is_empty)
        {
            (operands[1 - position], neutral)
        } else {
            return check;
        };
        let mut counts = if counts_if { guard } else { code.not(guard) };
        if reader.vector_size(guard).is_some() {
            counts = match check.component {
                Some(component) => code.part(counts, component),
                None => code.value(Expression::Relational {
                    fun: RelationalFunction::Any,
                    argument: counts,
                }),
            };
        }
        check.has_failed = code.binary(check.has_failed, And, counts);
        check
    }
}

/// Adds `check` to `all`, which keeps one for each site, however many ways lead from its load.
fn merge(code: &mut Builder<'_>, all: &mut Vec<LoadCheck>, check: LoadCheck) {
    let Some(same) = all.iter_mut().find(|other| other.site == check.site) else {
        all.push(check);
        return;
    };
    same.has_failed = code.binary(same.has_failed, InclusiveOr, check.has_failed);
    if same.component != check.component {
        same.component = None;
    }
}

/// Follows the component of `check`, which is on the operand of `user` at `position`, into the result.
/// Gives `None` if `user` leaves that component out.
fn in_result(
    reader: Reader<'_>,
    user: Value,
    position: usize,
    mut check: LoadCheck,
) -> Option<LoadCheck> {
    let expression = &reader.function.expressions[user];
    let operands = ir::operands(expression);
    let size = reader.vector_size(user);
    let Some(component) = check.component.take() else {
        if matches!(expression, Expression::Compose { .. }) && size == Some(operands.len() as u32) {
            check.component = Some(position as u32);
        }
        return Some(check);
    };
    let kind = reader.kind_of(user);
    if let ExpressionKind::FixedIndex { index, .. } = kind {
        return (index == component).then_some(check);
    }
    if let ExpressionKind::Swizzle { components, .. } = kind {
        let is_taken = components.iter().any(|&taken| taken as u32 == component);
        return is_taken.then_some(check);
    }
    // A matrix would mix the components.
    let are_alike = operands
        .iter()
        .all(|&operand| reader.is_scalar(operand) || reader.vector_size(operand) == size);
    if ir::keeps_components(expression) && are_alike {
        check.component = Some(component);
    }
    Some(check)
}
