//! Where the values of one function go: whether each is sure to be used, and what for.

use std::collections::BTreeSet;

use naga::valid::FunctionInfo;
use naga::{Block, Expression, Function, Handle, LocalVariable, Statement};

use crate::ir::{self, Compound, ExpressionKind, Name, StatementKind, Value, statements_within};

/// What becomes of a value, once it has been computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ValueUse {
    /// Nothing can come of it, as in `_ = x[0];`.
    Unused,
    /// It is used only if a `select` picks it, or in code that need not run.
    MayBeDiscarded,
    Used,
}

/// The uses of a function's values.
pub(crate) struct Flow {
    values: Vec<Uses>,
    /// The values that are computed within a loop, and decide when a loop ends.
    polled: BTreeSet<Value>,
}

#[derive(Clone, Default)]
struct Uses {
    /// The stretch of code that computes it. Whatever enters a stretch runs all of it.
    stretch: Option<u32>,
    is_in_loop: bool,
    /// The expressions that compute something from it.
    expressions: Vec<Value>,
    /// The stretch of each statement that takes it.
    statements: Vec<u32>,
    value_use: Option<ValueUse>,
}

/// One walk through a function's body.
struct Walk<'a> {
    function: &'a Function,
    values: Vec<Uses>,
    stretches: u32,
    /// The conditions on which loops end.
    loop_conditions: Vec<Value>,
    /// Each value that is stored in a local variable or a part of one.
    assignments: Vec<(Handle<LocalVariable>, Value)>,
}

impl Flow {
    pub fn new(function: &Function, info: &FunctionInfo) -> Self {
        let mut walk = Walk {
            function,
            values: vec![Uses::default(); function.expressions.len()],
            stretches: 0,
            loop_conditions: Vec::new(),
            assignments: Vec::new(),
        };
        walk.visit(&function.body, false);
        for (user, expression) in function.expressions.iter() {
            for operand in ir::operands(expression) {
                walk.values[operand.index()].expressions.push(user);
            }
        }
        let mut flow = Self {
            polled: walk.polled_values(),
            values: walk.values,
        };
        // An expression comes after its operands, so going backwards meets its users first.
        for (value, _) in function.expressions.iter().rev() {
            let value_use = flow.find_use(function, value, info[value].ref_count);
            flow.values[value.index()].value_use = Some(value_use);
        }
        flow
    }

    pub fn use_of(&self, value: Value) -> ValueUse {
        self.values[value.index()]
            .value_use
            .unwrap_or(ValueUse::Used)
    }

    /// Whether a loop computes `value` again and again, to see if it can end.
    pub fn is_polled(&self, value: Value) -> bool {
        self.polled.contains(&value)
    }

    /// Whether `value` goes only into comparisons, perhaps through a mask.
    pub fn is_only_tested(&self, function: &Function, value: Value) -> bool {
        let uses = &self.values[value.index()];
        let is_test = |&user: &Value| {
            let expression = &function.expressions[user];
            ir::is_comparison(expression)
                || (ir::is_mask(expression) && self.is_only_tested(function, user))
        };
        uses.statements.is_empty()
            && !uses.expressions.is_empty()
            && uses.expressions.iter().all(is_test)
    }

    fn find_use(&self, function: &Function, value: Value, references: usize) -> ValueUse {
        let uses = &self.values[value.index()];
        // naga counts every use, so this finds those that `ir` does not list.
        if uses.expressions.len() + uses.statements.len() != references {
            return ValueUse::Used;
        }
        let mut value_use = ValueUse::Unused;
        for &stretch in &uses.statements {
            if Some(stretch) == uses.stretch {
                return ValueUse::Used;
            }
            value_use = ValueUse::MayBeDiscarded;
        }
        for &user in &uses.expressions {
            let is_an_arm = matches!(
                function.expressions[user],
                Expression::Select { condition, .. } if condition != value
            );
            let mut through_user = self.use_of(user);
            if is_an_arm || self.values[user.index()].stretch != uses.stretch {
                through_user = through_user.min(ValueUse::MayBeDiscarded);
            }
            value_use = value_use.max(through_user);
        }
        value_use
    }
}

impl Walk<'_> {
    fn new_stretch(&mut self) -> u32 {
        self.stretches += 1;
        self.stretches
    }

    fn visit(&mut self, block: &Block, is_in_loop: bool) {
        let mut stretch = self.new_stretch();
        for statement in block {
            for value in ir::consumed(statement) {
                self.values[value.index()].statements.push(stretch);
            }
            if let Statement::Store { pointer, value } = *statement
                && let Some(local) = self.local_behind(pointer)
            {
                self.assignments.push((local, value));
            }
            let kind = StatementKind::of(statement);
            if let StatementKind::Emit(values) = kind {
                for value in values.clone() {
                    self.values[value.index()].stretch = Some(stretch);
                    self.values[value.index()].is_in_loop = is_in_loop;
                }
            } else if let StatementKind::Compound(compound) = kind {
                for inner in compound.blocks() {
                    self.visit(inner, is_in_loop || compound.is_loop());
                }
                let can_leave = compound.blocks().into_iter().any(has_jump);
                if can_leave {
                    stretch = self.new_stretch();
                }
                if let Compound::Loop { break_if, .. } = compound {
                    self.loop_conditions.extend(break_if);
                } else if is_in_loop && can_leave {
                    self.loop_conditions.extend(ir::consumed(statement));
                }
            }
        }
    }

    /// The local variable that `pointer` points into, if it is one.
    fn local_behind(&self, pointer: Value) -> Option<Handle<LocalVariable>> {
        let kind = ExpressionKind::of(&self.function.expressions[pointer]);
        if let ExpressionKind::Name(Name::Local(local)) = kind {
            return Some(local);
        }
        if let ExpressionKind::ComputedIndex { base, .. }
        | ExpressionKind::FixedIndex { base, .. } = kind
        {
            return self.local_behind(base);
        }
        None
    }

    /// Follows the conditions of loops back to all that goes into them, through local variables too.
    fn polled_values(&self) -> BTreeSet<Value> {
        let mut found = BTreeSet::new();
        let mut unvisited = self.loop_conditions.clone();
        while let Some(value) = unvisited.pop() {
            if !found.insert(value) {
                continue;
            }
            let expression = &self.function.expressions[value];
            unvisited.extend(ir::operands(expression));
            for &(local, assigned) in &self.assignments {
                if *expression == Expression::LocalVariable(local) {
                    unvisited.push(assigned);
                }
            }
        }
        found.retain(|value| self.values[value.index()].is_in_loop);
        found
    }
}

/// Whether control can leave `block` other than at its end.
fn has_jump(block: &Block) -> bool {
    let is_jump =
        |kind: &StatementKind<'_>| matches!(kind, StatementKind::Return | StatementKind::Jump);
    statements_within(block).iter().any(is_jump)
}
