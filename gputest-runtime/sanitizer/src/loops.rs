//! Makes a shader tell whether the driver cut one of its loops short, and changes nothing else.
//!
//! A driver that does so gives all the loops of an invocation one budget of rounds. Whichever loop
//! that ran out in, every later one is cut too. So each invocation ends with a loop of two rounds,
//! and sets a flag if it leaves that after one.

use naga::{Block, Expression, Function, Module, Span, Statement};

use crate::Unsupported;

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
    let is_loop = |statement: &Statement| matches!(statement, Statement::Loop { .. });
    helpers
        .chain(entry_points)
        .any(|function| contains(&function.body, &is_loop))
}

/// Whether a `return` stands inside a loop of the function.
pub(crate) fn returns_from_a_loop(function: &Function) -> bool {
    let is_return = |statement: &Statement| matches!(statement, Statement::Return { .. });
    contains(
        &function.body,
        &|statement| matches!(statement, Statement::Loop { body, .. } if contains(body, &is_return)),
    )
}

/// Whether `test` holds for a statement of the block, at any depth.
fn contains(block: &Block, test: &dyn Fn(&Statement) -> bool) -> bool {
    block.iter().any(|statement| {
        let inner = match statement {
            Statement::Block(block) => vec![block],
            Statement::If { accept, reject, .. } => vec![accept, reject],
            Statement::Loop {
                body, continuing, ..
            } => vec![body, continuing],
            Statement::Switch { cases, .. } => cases.iter().map(|case| &case.body).collect(),
            _ => Vec::new(),
        };
        test(statement) || inner.into_iter().any(|block| contains(block, test))
    })
}

/// Gives the watched module, and the binding in group 0 that takes the flag.
pub fn watch(source: &str, entry_point: &str) -> Result<(Module, u32), Unsupported> {
    let refused = |cause: &str| Unsupported::Refused(cause.to_owned());
    let source = format!("{source}\n@group(0) @binding(0) {LAST_LOOP}");
    let mut module =
        naga::front::wgsl::parse_str(&source).map_err(|error| refused(error.message()))?;

    let is_flag =
        |global: &naga::GlobalVariable| global.name.as_deref() == Some("gputest_loop_flag");
    let taken = module
        .global_variables
        .iter()
        .filter(|(_, global)| !is_flag(global));
    let taken: Vec<_> = taken.filter_map(|(_, global)| global.binding).collect();
    let mut place = naga::ResourceBinding {
        group: 0,
        binding: 0,
    };
    while taken.contains(&place) {
        place.binding += 1;
    }
    for (_, global) in module.global_variables.iter_mut() {
        if is_flag(global) {
            global.binding = Some(place);
        }
    }

    let last_loop = module
        .functions
        .fetch_if(|function| function.name.as_deref() == Some("gputest_last_loop"))
        .ok_or_else(|| refused("its text ends inside a comment"))?;
    let entry = (module
        .entry_points
        .iter_mut()
        .find(|entry| entry.name == entry_point))
    .ok_or_else(|| refused("it lacks the entry point"))?;

    // The entry point becomes a helper, so that the last loop follows it however it returns.
    let mut kernel = std::mem::take(&mut entry.function);
    entry.function.name = kernel.name.replace("gputest_kernel".to_owned());
    entry.function.arguments = kernel.arguments.clone();
    let mut arguments = Vec::new();
    for (position, argument) in (0..).zip(&mut kernel.arguments) {
        argument.binding = None;
        let passed_on = Expression::FunctionArgument(position);
        arguments.push(
            entry
                .function
                .expressions
                .append(passed_on, Span::UNDEFINED),
        );
    }
    let kernel = module.functions.append(kernel, Span::UNDEFINED);
    for (function, arguments) in [(kernel, arguments), (last_loop, Vec::new())] {
        let call = Statement::Call {
            function,
            arguments,
            result: None,
        };
        entry.function.body.push(call, Span::UNDEFINED);
    }
    Ok((module, place.binding))
}
