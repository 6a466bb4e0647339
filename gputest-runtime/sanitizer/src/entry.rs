//! The code that an entry point starts and ends with.

use naga::BinaryOperator::{GreaterEqual, Subtract};
use naga::{
    Binding, BuiltIn, Expression, FunctionArgument, Handle, Module, Statement, Type, TypeInner,
};

use crate::Hazard;
use crate::access::Value;
use crate::builder::Builder;
use crate::probe::clock;
use crate::program::{Level, Variable};
use crate::survey::Survey;

/// It learns who it is, and whether it is its turn.
pub(crate) fn prologue(
    code: &mut Builder<'_>,
    module: &Module,
    survey: &Survey,
    variables: &[Variable],
    invocations: u32,
) {
    let id = built_in(code, module, BuiltIn::WorkGroupId, code.types.triple);
    let [x, y, z] = [0, 1, 2].map(|axis| code.part(id, axis));
    let (grid_x, grid_y) = (
        code.member("params", "grid_x"),
        code.member("params", "grid_y"),
    );
    let row = code.multiply_add(z, grid_y, y);
    let group = code.multiply_add(row, grid_x, x);

    // Not in the library, since naga must see that this branch is uniform.
    if variables
        .iter()
        .any(|variable| variable.can_have(Hazard::WorkgroupRace))
        || !survey.ordered(variables).is_empty()
    {
        let (first, count) = (
            code.member("params", "first_group"),
            code.member("params", "groups"),
        );
        let nth = code.binary(group, Subtract, first);
        let waits = code.binary(nth, GreaterEqual, count);
        code.when(waits, |code| code.push(Statement::Return { value: None }));
    }

    let local = built_in(
        code,
        module,
        BuiltIn::LocalInvocationIndex,
        code.types.number,
    );
    let invocations = code.number(invocations);
    code.call("begin", &[group, local, invocations]);
    if survey.needs_lanes() {
        code.call("find_lane", &[]);
    }
    if survey.has_subgroup_barriers() {
        code.call("find_leader", &[]);
    }
    let ordered = |variable: &Variable| variable.levels.starts_with(&[Level::Whole, Level::Epoch]);
    let ordered = code.flag(variables.iter().any(ordered));
    code.call("start_clocks", &[ordered]);
}

/// Wherever it ends: it tells how many barriers it passed, and what it found.
pub(crate) fn epilogue(code: &mut Builder<'_>, survey: &Survey, ordered: &[Hazard]) {
    for (nth, &race) in (0..).zip(ordered) {
        let arguments = [
            code.global(clock(race)),
            code.number(nth),
            code.flag(survey.can_skip_a_barrier),
        ];
        code.call("leave", &arguments);
    }
    if code.after_loop {
        code.call("try_a_loop", &[]);
    }
    if survey.can_be_abandoned() {
        code.call("check_out", &[]);
    }
    code.call("finish", &[]);
}

/// The value of a built-in input, which is declared only if the shader has not done so.
fn built_in(code: &mut Builder<'_>, module: &Module, wanted: BuiltIn, ty: Handle<Type>) -> Value {
    let binding = Some(Binding::BuiltIn(wanted));
    let arguments = &mut code.function.arguments;
    let declared = (0..)
        .zip(&*arguments)
        .find_map(|(position, argument)| match argument.binding {
            Some(_) => (argument.binding == binding).then_some((position, None)),
            None => match &module.types[argument.ty].inner {
                TypeInner::Struct { members, .. } => {
                    let member = members
                        .iter()
                        .position(|member| member.binding == binding)?;
                    Some((position, Some(member as u32)))
                }
                _ => None,
            },
        });
    let (position, member) = declared.unwrap_or_else(|| {
        arguments.push(FunctionArgument {
            name: None,
            ty,
            binding,
        });
        (arguments.len() as u32 - 1, None)
    });
    let argument = code.value(Expression::FunctionArgument(position));
    member.map_or(argument, |member| code.part(argument, member))
}
