//! What can be told of the rewrites without a device.

use naga::Module;
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

use super::*;

const SHADER: &str =
    "struct Ids { @builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32 }
@group(0) @binding(0) var<storage, read_write> flags: array<atomic<u32>, 100>;
fn is_ready(i: u32) -> bool {
    return atomicLoad(&flags[i]) != 0u;
}
fn only_for_drawing() -> vec4f { return vec4f(); }
@fragment fn draw() -> @location(0) vec4f { return only_for_drawing(); }
@compute @workgroup_size(64)
fn main(ids: Ids, @builtin(num_workgroups) all: vec3u) {
    let i = ids.group.x + 7u;
    if i >= all.x { return; }
    switch ids.lane { case 1u, 2u: { return; } default: {} }
    while !is_ready(i) {}
}";

fn validate(module: &Module) -> ModuleInfo {
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    validator.validate(module).unwrap()
}

fn parse() -> Module {
    naga::front::wgsl::parse_str(SHADER).unwrap()
}

#[test]
fn statements_of_compute_code_have_probes() {
    let Covered { module, probes, .. } = cover(&parse(), SHADER, "main").unwrap();
    validate(&module);
    let mut lines: Vec<_> = probes.lines.iter().map(|&(line, _)| line).collect();
    lines.dedup();
    assert_eq!(lines, [4, 10, 11, 12, 13]);
    let branches = probes.branches.iter();
    let arms: Vec<_> = branches.map(|it| (it.line, it.arms.len())).collect();
    assert_eq!(arms, [(11, 2), (12, 2), (13, 2)]);
}

#[test]
fn every_guarded_form_is_valid() {
    let module = parse();
    for (watches_driver, takes_launches) in [(false, false), (true, false), (true, true)] {
        let options = GuardOptions {
            watches_driver,
            takes_launches,
        };
        let guarded = guard(&module, &validate(&module), "main", options).unwrap();
        validate(&guarded.module);
        assert_eq!(guarded.launch.is_some(), takes_launches);
    }
}

#[test]
fn boxes_hold_each_workgroup_of_their_range_once() {
    for start in 0..24 {
        for end in start..=24 {
            let launches = Launch::covering(start..end, [2, 3, 4]);
            let mut numbers = Vec::new();
            for Launch { first, counts } in &launches {
                for z in first[2]..first[2] + counts[2] {
                    for y in first[1]..first[1] + counts[1] {
                        let row = first[0]..first[0] + counts[0];
                        numbers.extend(row.map(|x| u64::from(x + 2 * y + 6 * z)));
                    }
                }
            }
            assert_eq!(numbers, Vec::from_iter(start..end));
            assert!(launches.len() <= 5);
        }
    }
}

#[test]
fn sizes_come_from_arrays_and_literals() {
    assert_eq!(Vec::from_iter(sizes_in(&parse())), [7, 100]);
}
