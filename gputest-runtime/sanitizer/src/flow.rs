//! Where the values of one function go: whether each is sure to be used, and what for.

use std::collections::BTreeSet;

use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{
    BinaryOperator, Block, Expression, Function, GlobalVariable, Handle, LocalVariable, Module,
    Scalar, Statement, TypeInner,
};

use crate::ir::{self, Compound, ExpressionKind, Name, StatementKind, Value, statements_within};

/// What becomes of a value, once it has been computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ValueUse {
    /// Nothing can come of it, as in `_ = x[0];`.
    Unused,
    /// It is used only if a `select` or the like picks it, or in code that need not run.
    MayBeDiscarded,
    Used,
}

/// The uses of a function's values.
pub(crate) struct Flow {
    values: Vec<Uses>,
    /// The values that are computed within a loop, and decide when a loop ends.
    polled: BTreeSet<Value>,
    /// The values from which an atomic's proposal for a variable is computed.
    proposed: BTreeSet<(Handle<GlobalVariable>, Value)>,
    /// Whether some caller may discard the function's result.
    pub may_lose_result: bool,
}

/// The flows of a module with one entry point.
pub(crate) struct Flows {
    pub entry_point: Flow,
    /// One for each of the other functions, in their order.
    pub helpers: Vec<Flow>,
}

/// A stretch in which nothing is computed, for a use that may never come.
const ELSEWHERE: u32 = 0;

/// How a value is tested, if nothing else is done with it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Test {
    /// It is compared with a constant, or for its order.
    Threshold,
    /// It is compared for equality with a computed value.
    Match,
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
    may_lose_result: bool,
    values: Vec<Uses>,
    stretches: u32,
    /// The conditions on which loops end.
    loop_conditions: Vec<Value>,
    /// Each value that is stored in a local variable or a part of one.
    assignments: Vec<(Handle<LocalVariable>, Value)>,
    /// What atomics propose for each variable: see [`ir::proposals`].
    proposals: Vec<(Handle<GlobalVariable>, Value)>,
}

impl Flows {
    pub fn new(module: &Module, info: &ModuleInfo) -> Self {
        let entry = &module.entry_points[0].function;
        let entry_point = Flow::new(module, entry, info.get_entry_point(0), false);
        let mut losing = BTreeSet::from_iter(entry_point.callees_that_may_lose(entry));
        let mut helpers = Vec::new();
        // A function comes after all that it calls, so going backwards meets its callers first.
        for (handle, function) in module.functions.iter().rev() {
            let flow = Flow::new(module, function, &info[handle], losing.contains(&handle));
            losing.extend(flow.callees_that_may_lose(function));
            helpers.push(flow);
        }
        helpers.reverse();
        Self {
            entry_point,
            helpers,
        }
    }
}

impl Flow {
    fn new(
        module: &Module,
        function: &Function,
        info: &FunctionInfo,
        may_lose_result: bool,
    ) -> Self {
        let mut walk = Walk {
            function,
            may_lose_result,
            values: vec![Uses::default(); function.expressions.len()],
            stretches: 0,
            loop_conditions: Vec::new(),
            assignments: Vec::new(),
            proposals: Vec::new(),
        };
        walk.visit(&function.body, false);
        for (user, expression) in function.expressions.iter() {
            for operand in ir::operands(expression) {
                walk.values[operand.index()].expressions.push(user);
            }
        }
        let mut polled = walk.sources_of(walk.loop_conditions.clone());
        polled.retain(|value| walk.values[value.index()].is_in_loop);
        let mut proposed = BTreeSet::new();
        for &(variable, proposal) in &walk.proposals {
            proposed.extend(
                walk.sources_of(vec![proposal])
                    .into_iter()
                    .map(|source| (variable, source)),
            );
        }
        let mut flow = Self {
            polled,
            proposed,
            may_lose_result,
            values: walk.values,
        };
        // An expression comes after its operands, so going backwards meets its users first.
        for (value, _) in function.expressions.iter().rev() {
            let ty = info[value].ty.inner_with(&module.types);
            let value_use = flow.find_use(function, value, ty, info[value].ref_count);
            flow.values[value.index()].value_use = Some(value_use);
        }
        flow
    }

    pub fn use_of(&self, value: Value) -> ValueUse {
        self.values[value.index()]
            .value_use
            .unwrap_or(ValueUse::Used)
    }

    /// The functions that `function` calls for a result that it may not use.
    fn callees_that_may_lose(&self, function: &Function) -> Vec<Handle<Function>> {
        let mut callees = Vec::new();
        for (value, expression) in function.expressions.iter() {
            if let Expression::CallResult(callee) = *expression
                && self.use_of(value) != ValueUse::Used
            {
                callees.push(callee);
            }
        }
        callees
    }

    /// Whether a loop computes `value` again and again, to see if it can end.
    pub fn is_polled(&self, value: Value) -> bool {
        self.polled.contains(&value)
    }

    /// Whether `value` goes into a minimum, a maximum or a compare-exchange on `variable`.
    pub fn is_proposed_for(&self, variable: Handle<GlobalVariable>, value: Value) -> bool {
        self.proposed.contains(&(variable, value))
    }

    /// The test that `value` is put to, perhaps through a mask, unless it has another use.
    pub fn only_test(&self, function: &Function, value: Value) -> Option<Test> {
        let uses = &self.values[value.index()];
        if !uses.statements.is_empty() {
            return None;
        }
        let mut strictest = None;
        for &user in &uses.expressions {
            let expression = &function.expressions[user];
            let has_constant = ir::operands(expression)
                .iter()
                .any(|&operand| ir::is_constant(&function.expressions[operand]));
            let test = if ir::is_mask(expression) {
                self.only_test(function, user)?
            } else if matches!(
                ir::comparison(expression)?,
                BinaryOperator::Equal | BinaryOperator::NotEqual
            ) && !has_constant
            {
                Test::Match
            } else {
                Test::Threshold
            };
            strictest = strictest.max(Some(test));
        }
        strictest
    }

    fn find_use(
        &self,
        function: &Function,
        value: Value,
        ty: &TypeInner,
        references: usize,
    ) -> ValueUse {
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
            let may_drop = may_drop(
                &function.expressions[user],
                value,
                &function.expressions[value],
                ty,
            );
            let mut through_user = self.use_of(user);
            if may_drop || self.values[user.index()].stretch != uses.stretch {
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
            let kind = StatementKind::of(statement);
            let is_for_callers = self.may_lose_result && matches!(kind, StatementKind::Return);
            let place_of_use = if is_for_callers { ELSEWHERE } else { stretch };
            for value in ir::consumed(statement) {
                self.values[value.index()].statements.push(place_of_use);
            }
            if let StatementKind::Call {
                result: Some(result),
                ..
            } = kind
            {
                self.values[result.index()].stretch = Some(stretch);
            }
            if let Statement::Store { pointer, value } = *statement
                && let Some(Name::Local(local)) = self.name_behind(pointer)
            {
                self.assignments.push((local, value));
            }
            if let Statement::Atomic {
                pointer,
                fun,
                value,
                ..
            } = *statement
                && let Some(Name::Global(variable)) = self.name_behind(pointer)
            {
                let proposals = ir::proposals(fun, value).into_iter();
                self.proposals
                    .extend(proposals.map(|proposal| (variable, proposal)));
            }
            if let StatementKind::Emit(values) = kind {
                for value in values.clone() {
                    self.values[value.index()].stretch = Some(stretch);
                    self.values[value.index()].is_in_loop = is_in_loop;
                }
            } else if let StatementKind::Compound(compound) = kind {
                for inner in compound.blocks() {
                    self.visit(inner, is_in_loop || compound.is_loop());
                }
                let within: Vec<_> = compound
                    .blocks()
                    .into_iter()
                    .flat_map(statements_within)
                    .collect();
                let can_end_loop = within
                    .iter()
                    .any(|kind| matches!(kind, StatementKind::Return | StatementKind::Break));
                if can_end_loop
                    || within
                        .iter()
                        .any(|kind| matches!(kind, StatementKind::Continue))
                {
                    stretch = self.new_stretch();
                }
                if let Compound::Loop { break_if, .. } = compound {
                    self.loop_conditions.extend(break_if);
                } else if is_in_loop && can_end_loop {
                    self.loop_conditions.extend(ir::consumed(statement));
                }
            }
        }
    }

    /// The variable that `pointer` points into.
    fn name_behind(&self, pointer: Value) -> Option<Name> {
        let kind = ExpressionKind::of(&self.function.expressions[pointer]);
        if let ExpressionKind::Name(name) = kind {
            return Some(name);
        }
        if let ExpressionKind::ComputedIndex { base, .. }
        | ExpressionKind::FixedIndex { base, .. } = kind
        {
            return self.name_behind(base);
        }
        None
    }

    /// Follows values back to all that goes into them, through local variables too.
    fn sources_of(&self, mut unvisited: Vec<Value>) -> BTreeSet<Value> {
        let mut found = BTreeSet::new();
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
        found
    }
}

/// Whether the result of `user` may not depend on all of its operand `value`, which is `expression`
/// and has the type `ty`.
fn may_drop(user: &Expression, value: Value, expression: &Expression, ty: &TypeInner) -> bool {
    if let Expression::Select { condition, .. } = *user {
        return condition != value;
    }
    // A vector that is loaded is one access, whichever of its components are used.
    let is_built_vector =
        matches!(ty, TypeInner::Vector { .. }) && !matches!(expression, Expression::Load { .. });
    let takes_a_part = matches!(
        user,
        Expression::AccessIndex { .. } | Expression::Swizzle { .. }
    );
    let is_guarded = *ty == TypeInner::Scalar(Scalar::BOOL) && ir::neutral_truth(user).is_some();
    (is_built_vector && takes_a_part) || is_guarded
}
