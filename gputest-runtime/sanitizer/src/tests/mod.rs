//! The instrumenter on naga's modules alone. The runtime's `hazards` suite runs what it makes.

mod barriers;
mod flows;
mod plans;
mod reports;
mod sites;
mod unsupported;
mod unwritten;

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{Module, ResourceBinding};

use crate::ir::{StatementKind, statements_within};
use crate::report::site_headline;
use crate::{Bound, Options, Oversized, Pass, Plan, Program, Subject, Unsupported, instrument};

/// The binding of the output `y`.
const Y: ResourceBinding = ResourceBinding {
    group: 0,
    binding: 1,
};

const BUFFERS: &str = "
@group(0) @binding(0) var<storage> x: array<u32>;
@group(0) @binding(1) var<storage, read_write> y: array<u32>;";

/// A shader with the input `x`, the output `y`, and eight invocations that are numbered by `i`.
fn shader(declarations: &str, body: &str) -> String {
    format!(
        "{declarations}{BUFFERS}\n@compute @workgroup_size(8)\n\
         fn main(@builtin(local_invocation_index) i: u32) {{\n{body}\n}}"
    )
}

/// A shader whose output `y` has this type.
fn shader_with_output(declarations: &str, ty: &str, body: &str) -> String {
    shader(declarations, body).replace("y: array<u32>", &format!("y: {ty}"))
}

fn parse(source: &str) -> (Module, ModuleInfo) {
    let module = naga::front::wgsl::parse_str(source).unwrap();
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    let info = validator.validate(&module).unwrap();
    (module, info)
}

fn try_instrument(
    source: &str,
    constants: &[(String, f64)],
    options: &Options,
) -> Result<(Module, Program), Unsupported> {
    let (module, info) = parse(source);
    let subject = Subject {
        source,
        module: &module,
        info: &info,
        entry_point: "main",
        constants,
    };
    instrument(subject, options)
}

/// The options with which every kind of check applies.
fn all_checks(pass: Pass) -> Options {
    Options {
        pass,
        outputs: vec![Y],
        subgroups: true,
        ..Options::default()
    }
}

/// The program of [`Pass::Explain`].
fn program(declarations: &str, body: &str) -> Program {
    let source = shader(declarations, body);
    let (_, detect) = try_instrument(&source, &[], &all_checks(Pass::Detect)).unwrap();
    let (_, explain) = try_instrument(&source, &[], &all_checks(Pass::Explain)).unwrap();
    // Both passes must agree on the sites, since an alarm names one by its number.
    assert_eq!(site_headlines(&detect), site_headlines(&explain));
    explain
}

fn site_headlines(program: &Program) -> Vec<String> {
    program
        .description
        .sites
        .iter()
        .map(site_headline)
        .collect()
}

/// Plans a dispatch in which `y` has `bytes`, and no padding.
fn plan(program: &Program, groups: u32, bytes: u64, limit: u64) -> Result<Plan, Oversized> {
    let output = Bound::whole(Y, bytes, 0);
    program.plan([groups, 1, 1], &[output], limit)
}

/// How many calls of a function of the library the instrumented entry point has.
fn calls(name: &str, source: &str) -> usize {
    let (module, _) = try_instrument(source, &[], &all_checks(Pass::Detect)).unwrap();
    let wanted = Some(format!("gputest_{name}"));
    let mut count = 0;
    for statement in statements_within(&module.entry_points[0].function.body) {
        if let StatementKind::Call { function, .. } = statement
            && module.functions[function].name == wanted
        {
            count += 1;
        }
    }
    count
}
