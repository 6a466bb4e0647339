//! Makes a shader tell whether the driver cut one of its loops short, and changes nothing else.
//!
//! A driver that does so gives all the loops of an invocation one budget of rounds. Whichever loop
//! that ran out in, every later one is cut too. So each invocation ends with a loop of two rounds,
//! and sets a flag if it leaves that after one.

use naga::{Block, Expression, Function, Handle, Module, Span, Statement};

use crate::Unsupported;
use crate::ir::{Compound, StatementKind, Value, statements_within};
use crate::library::free_binding;

/// The flag is the first texel of an `r32uint` storage texture of this many by one.
pub const FLAG_WIDTH: u32 = 2;

/// The rounds are counted up to the texture's width, which no compiler can know.
const LAST_LOOP: &str = "
var gputest_loop_flag: texture_storage_2d<r32uint, write>;

fn gputest_last_loop() {
    let rounds: u32 = textureDimensions(gputest_loop_flag).x;
    var done: u32 = 0u;
    for (; done < rounds; done++) {}
    if done < rounds {
        textureStore(gputest_loop_flag, vec2<u32>(0u), vec4<u32>(1u));
    }
}
";

/// Whether any function of the module has a loop.
pub fn has_loop(module: &Module) -> bool {
    let helpers = module.functions.iter().map(|(_, function)| function);
    let entry_points = module.entry_points.iter().map(|entry| &entry.function);
    helpers
        .chain(entry_points)
        .any(|function| !loops_within(&function.body).is_empty())
}

/// Whether a `return` stands inside a loop of the function.
pub(crate) fn returns_from_a_loop(function: &Function) -> bool {
    loops_within(&function.body)
        .into_iter()
        .flat_map(Compound::blocks)
        .flat_map(statements_within)
        .any(|statement| matches!(statement, StatementKind::Return))
}

/// All the loops of a block, at any depth.
fn loops_within(block: &Block) -> Vec<Compound<'_>> {
    let mut loops = Vec::new();
    for statement in statements_within(block) {
        if let StatementKind::Compound(compound) = statement
            && compound.is_loop()
        {
            loops.push(compound);
        }
    }
    loops
}

/// Gives the watched module, and the binding in group 0 that takes the flag.
pub fn watch(source: &str, entry_point: &str) -> Result<(Module, u32), Unsupported> {
    // The parser wants a binding for the flag, and which one is free is known only afterwards.
    let source = format!("{source}\n@group(0) @binding(0) {LAST_LOOP}");
    let mut module =
        naga::front::wgsl::parse_str(&source).map_err(|error| refused(error.message()))?;

    let flag = module
        .global_variables
        .fetch_if(|global| global.name.as_deref() == Some("gputest_loop_flag"));
    let last_loop = module
        .functions
        .fetch_if(|function| function.name.as_deref() == Some("gputest_last_loop"));
    let Some((flag, last_loop)) = flag.zip(last_loop) else {
        return Err(refused("its text ends inside a comment"));
    };

    // Its own binding must not count as taken.
    module.global_variables[flag].binding = None;
    let place = free_binding(&module, 0);
    module.global_variables[flag].binding = Some(place);

    call_after_entry_point(&mut module, entry_point, last_loop)?;
    Ok((module, place.binding))
}

/// Turns the entry point into a helper, and makes a new one that calls that and then `last`. So
/// `last` runs however the old one returns.
fn call_after_entry_point(
    module: &mut Module,
    entry_point: &str,
    last: Handle<Function>,
) -> Result<(), Unsupported> {
    let entry = module
        .entry_points
        .iter_mut()
        .find(|entry| entry.name == entry_point)
        .ok_or_else(|| refused("it lacks the entry point"))?;
    let mut kernel = std::mem::take(&mut entry.function);
    let wrapper = &mut entry.function;
    wrapper.name = kernel.name.replace("gputest_kernel".to_owned());
    wrapper.arguments = kernel.arguments.clone();

    let mut passed_on = Vec::new();
    for (position, argument) in kernel.arguments.iter_mut().enumerate() {
        // Only an entry point's arguments are bound to built-in inputs.
        argument.binding = None;
        let expression = Expression::FunctionArgument(position as u32);
        passed_on.push(wrapper.expressions.append(expression, Span::UNDEFINED));
    }
    let kernel = module.functions.append(kernel, Span::UNDEFINED);
    push_call(&mut wrapper.body, kernel, passed_on);
    push_call(&mut wrapper.body, last, Vec::new());
    Ok(())
}

fn push_call(block: &mut Block, function: Handle<Function>, arguments: Vec<Value>) {
    let call = Statement::Call {
        function,
        arguments,
        result: None,
    };
    block.push(call, Span::UNDEFINED);
}

fn refused(cause: &str) -> Unsupported {
    Unsupported::Refused(cause.to_owned())
}
