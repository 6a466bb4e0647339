//! The code that an entry point starts and ends with.

use naga::BinaryOperator::{GreaterEqual, Subtract};
use naga::{Binding, BuiltIn, Expression, FunctionArgument, Handle, Statement, Type};

use crate::builder::Builder;
use crate::description::{Level, SharedMemory, Variable};
use crate::ir::{TypeKind, Value};
use crate::reader::Reader;
use crate::survey::Survey;

/// Adds the code with which an invocation learns who it is, and whether this launch is its turn.
pub(crate) fn prologue(
    code: &mut Builder<'_>,
    reader: Reader<'_>,
    survey: &Survey,
    variables: &[Variable],
    invocations_per_group: u32,
    checks_arrivals: bool,
) {
    let group = workgroup_number(code, reader);

    // Workgroups take turns only if each needs shadow memory of its own.
    let has_shadow_per_group = checks_arrivals
        || variables
            .iter()
            .any(|variable| variable.memory == SharedMemory::Workgroup)
        || !survey.memories_with_barriers(variables).is_empty();
    if has_shadow_per_group {
        return_unless_in_launch(code, group);
    }

    let local = built_in(code, reader, BuiltIn::LocalInvocationIndex, code.types.u32);
    let group_size = code.number(invocations_per_group);
    code.call("begin", &[group, local, group_size]);
    // These use subgroup operations, which a shader that does not need them may lack.
    if survey.needs_lanes() {
        code.call("find_lane", &[]);
    }
    if survey.has_subgroup_barriers() {
        code.call("find_leader", &[]);
    }

    let have_barriers = [SharedMemory::Storage, SharedMemory::Texture].map(|memory| {
        let has_barriers = variables.iter().any(|variable| {
            variable.memory == memory && variable.levels.starts_with(&[Level::Whole, Level::Epoch])
        });
        code.flag(has_barriers)
    });
    code.call("start_clocks", &have_barriers);
}

/// Adds the code for one end of the entry point, where an invocation records how many barriers it
/// passed and what it found.
pub(crate) fn epilogue(code: &mut Builder<'_>, survey: &Survey, variables: &[Variable]) {
    for (number, memory) in survey.memories_with_barriers(variables).iter().enumerate() {
        let clock = code.global(memory.clock());
        let clock_number = code.number(number as u32);
        let can_skip = code.flag(survey.can_skip_a_barrier);
        code.call("record_exit", &[clock, clock_number, can_skip]);
    }
    if code.after_loop {
        code.call("check_loop_budget", &[]);
    }
    if survey.can_be_abandoned() {
        code.call("count_ended", &[]);
    }
    code.call("finish", &[]);
}

/// The number of the invocation's workgroup in the dispatch, with x counting fastest.
fn workgroup_number(code: &mut Builder<'_>, reader: Reader<'_>) -> Value {
    let id = built_in(code, reader, BuiltIn::WorkGroupId, code.types.vec3u);
    let x = code.part(id, 0);
    let y = code.part(id, 1);
    let z = code.part(id, 2);
    let grid_x = code.load_member("params", "grid_x");
    let grid_y = code.load_member("params", "grid_y");
    let row = code.multiply_add(z, grid_y, y);
    code.multiply_add(row, grid_x, x)
}

/// This is not in the library, since naga must see that the branch is uniform.
fn return_unless_in_launch(code: &mut Builder<'_>, group: Value) {
    let first_group = code.load_member("params", "first_group");
    let groups = code.load_member("params", "groups");
    // For an earlier workgroup this wraps, so one comparison covers both sides.
    let place_in_launch = code.binary(group, Subtract, first_group);
    let is_outside = code.binary(place_in_launch, GreaterEqual, groups);
    code.if_true(is_outside, |code| {
        code.push(Statement::Return { value: None });
    });
}

/// The value of a built-in input. It is declared only if the shader has not done so, since naga
/// refuses an entry point that has one twice.
fn built_in(
    code: &mut Builder<'_>,
    reader: Reader<'_>,
    wanted: BuiltIn,
    ty: Handle<Type>,
) -> Value {
    let binding = Some(Binding::BuiltIn(wanted));
    // Only the author's arguments are searched. The type of an added one is not in their module.
    for (position, argument) in reader.function.arguments.iter().enumerate() {
        if argument.binding == binding {
            return code.value(Expression::FunctionArgument(position as u32));
        }
        if let TypeKind::Struct { members, .. } =
            TypeKind::of(&reader.module.types[argument.ty].inner)
            && let Some(member) = members.iter().position(|member| member.binding == binding)
        {
            let inputs = code.value(Expression::FunctionArgument(position as u32));
            return code.part(inputs, member as u32);
        }
    }

    let position = code.function.arguments.len();
    code.function.arguments.push(FunctionArgument {
        name: None,
        ty,
        binding,
    });
    code.value(Expression::FunctionArgument(position as u32))
}
