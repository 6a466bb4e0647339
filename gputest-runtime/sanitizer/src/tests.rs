//! The instrumenter on naga's modules alone. The runtime's `hazards` suite runs what it makes.

use naga::valid::{Capabilities, ValidationFlags, Validator};
use naga::{Barrier, Block, Function, Handle, Module, ResourceBinding, Statement};

use crate::program::Level;
use crate::*;

const Y: ResourceBinding = ResourceBinding {
    group: 0,
    binding: 1,
};

const BUFFERS: &str = "
@group(0) @binding(0) var<storage> x: array<u32>;
@group(0) @binding(1) var<storage, read_write> y: array<u32>;";

fn attempt(
    source: &str,
    constants: &[(String, f64)],
    options: &Options,
) -> Result<(Module, Program), Unsupported> {
    let module = &naga::front::wgsl::parse_str(source).unwrap();
    let info = &Validator::new(ValidationFlags::all(), Capabilities::all())
        .validate(module)
        .unwrap();
    instrument(
        Subject {
            source,
            module,
            info,
            entry_point: "main",
            constants,
        },
        options,
    )
}

fn shader(declarations: &str, body: &str) -> String {
    format!(
        "{declarations}{BUFFERS}\n@compute @workgroup_size(8)\n\
         fn main(@builtin(local_invocation_index) i: u32) {{\n{body}\n}}"
    )
}

/// Both passes must be valid, and agree on the sites, since an alarm names one by its number.
fn program(declarations: &str, body: &str) -> Program {
    let [detect, explain] = [Pass::Detect, Pass::Explain].map(|pass| {
        let options = Options {
            pass,
            outputs: vec![Y],
            subgroups: true,
            ..Options::default()
        };
        attempt(&shader(declarations, body), &[], &options)
            .unwrap()
            .1
    });
    assert_eq!(sites(&detect), sites(&explain));
    explain
}

fn sites(program: &Program) -> Vec<String> {
    program.sites.iter().map(ToString::to_string).collect()
}

fn plan(program: &Program, groups: u32, bytes: u64, limit: u64) -> Result<Plan, Oversized> {
    program.plan(
        [groups, 1, 1],
        &[Bound {
            binding: Y,
            bytes,
            filled: bytes,
            identity: 0,
        }],
        limit,
    )
}

/// How often the instrumented shader calls a function of the library, the library itself aside.
fn calls(name: &str, source: &str) -> usize {
    fn count(block: &Block, is_wanted: &dyn Fn(Handle<Function>) -> bool) -> usize {
        let each = block.iter().map(|statement| match statement {
            Statement::Call { function, .. } => is_wanted(*function).into(),
            Statement::Block(body) | Statement::Loop { body, .. } => count(body, is_wanted),
            Statement::If { accept, reject, .. } => {
                count(accept, is_wanted) + count(reject, is_wanted)
            }
            _ => 0,
        });
        each.sum()
    }
    let options = Options {
        outputs: vec![Y],
        subgroups: true,
        ..Options::default()
    };
    let (module, _) = attempt(source, &[], &options).unwrap();
    let name = Some(format!("gputest_{name}"));
    count(&module.entry_points[0].function.body, &|called| {
        module.functions[called].name == name
    })
}

/// A shader whose output `y` has this type.
fn with_output(declarations: &str, ty: &str, body: &str) -> String {
    shader(declarations, body).replace("y: array<u32>", &format!("y: {ty}"))
}

#[test]
fn only_what_can_go_wrong_is_checked() {
    let program = program(
        "var<workgroup> zeros: array<u32, 4>;",
        "y[i] += x[0] + zeros[3];",
    );
    let mut found = sites(&program);
    found.sort();
    let expected = [
        "out-of-bounds load from `x` (storage)",
        "out-of-bounds load from `y` (storage)",
        "out-of-bounds store to `y` (storage)",
        "race on `y` (storage)",
        "race on `y` (storage)",
        "read of what nothing has written in `y` (storage)",
    ];
    assert_eq!(found, expected);
}

#[test]
fn an_allowed_kind_has_no_sites() {
    let source = shader("var<workgroup> w: u32;", "w = x[i]; y[i] += w;");
    for allowed in HAZARDS {
        let options = Options {
            allowed: [allowed].into(),
            outputs: vec![Y],
            ..Options::default()
        };
        let (_, program) = attempt(&source, &[], &options).unwrap();
        let left: BTreeSet<_> = program.sites.iter().map(|site| site.hazard).collect();
        assert_eq!(
            left,
            HAZARDS
                .into_iter()
                .filter(|&kind| kind != allowed)
                .collect()
        );
        assert!(
            !Options {
                allowed: left,
                ..options
            }
            .allows_everything()
        );
    }
    assert!(
        Options {
            allowed: HAZARDS.into(),
            ..Options::default()
        }
        .allows_everything()
    );
}

#[test]
fn atomics_have_no_cells() {
    let program = program(
        "var<workgroup> n: array<atomic<u32>, 2>;",
        "atomicStore(&n[i], atomicLoad(&n[0])); _ = atomicCompareExchangeWeak(&n[i], 0u, 1u);",
    );
    assert!(program.variables.is_empty());
    assert_eq!(program.sites.len(), 2);
}

#[test]
fn a_variable_is_split_only_as_far_as_it_is_accessed() {
    let declared = "struct P { a: vec3<f32>, b: mat2x2<f32> } var<workgroup> w: array<P, 10>;";
    for (body, cells, cell, way) in [
        ("w[i] = P();", 10, 7, "[7]"),
        ("w[i].a = vec3(0.0);", 20, 7, "[3].b"),
        ("w[i].a.y = w[0].b[i][1]; w[i] = P();", 30, 5, "[1].b[1]"),
    ] {
        let shape = &program(declared, body).variables[0].shape;
        assert_eq!(
            (shape.cells(0), shape.describe(cell, 0)),
            (cells, (way.to_owned(), Some(10)))
        );
    }
}

#[test]
fn barriers_decide_the_levels() {
    for (barrier, workgroup, storage) in [
        ("workgroupBarrier", &[Level::Epoch][..], &[Level::Whole][..]),
        (
            "storageBarrier",
            &[Level::Epoch],
            &[Level::Whole, Level::Epoch],
        ),
        (
            "subgroupBarrier",
            &[Level::Epoch, Level::Step],
            &[Level::Whole, Level::Epoch, Level::Step],
        ),
    ] {
        let declared = format!("var<workgroup> w: u32; fn wait() {{ {barrier}(); }}");
        let program = program(&declared, "w = 1u; wait(); y[i] = w;");
        let levels: Vec<_> = program
            .variables
            .iter()
            .map(|variable| variable.levels)
            .collect();
        assert_eq!(levels, [workgroup, storage], "{barrier}");
    }
}

#[test]
fn a_workgroup_barrier_orders_the_shadow_too() {
    let source = shader("var<workgroup> w: u32;", "w = 1u; workgroupBarrier();");
    let (module, _) = attempt(&source, &[], &Options::default()).unwrap();
    let both = Barrier::WORK_GROUP | Barrier::STORAGE;
    let mut body = module.entry_points[0].function.body.iter();
    assert!(body.any(|it| matches!(it, Statement::ControlBarrier(barrier) if *barrier == both)));
}

#[test]
fn overrides_size_the_shadow() {
    let source = "@id(7) override N: u32; var<workgroup> w: array<f32, 2 * N>;
        @compute @workgroup_size(N) fn main() { w[3] = 1.0; }
        @compute @workgroup_size(1) fn other() {}";
    let (module, program) =
        attempt(source, &[("7".to_owned(), 48.0)], &Options::default()).unwrap();
    assert_eq!(
        (program.workgroup_size, module.entry_points.len()),
        ([48, 1, 1], 1)
    );
    assert_eq!(
        program.plan([5, 1, 1], &[], SHADOW_LIMIT).unwrap().size,
        5 * 96 * 4
    );
    let missing = attempt(source, &[], &Options::default());
    assert!(matches!(missing, Err(Unsupported::Refused(_))));
}

#[test]
fn the_shader_keeps_its_names_and_places() {
    let declared = "fn min(a: u32) -> u32 { return a; } var<private> shadow: u32;
        @group(0) @binding(3) var<uniform> unused: u32;";
    let Program { bindings, used, .. } = program(declared, "y[i] = min(shadow);");
    let own = [bindings.params, bindings.shadow, bindings.findings];
    assert_eq!(own.map(|place| place.binding), [2, 4, 5]);
    assert_eq!(
        Vec::from_iter(used.iter().map(|place| place.binding)),
        [1, 2, 4, 5]
    );
}

#[test]
fn every_kind_of_statement_and_index_stays_valid() {
    let declared = "
        var<private> p: array<vec4<u32>, 2>;
        fn pick(a: u32, list: ptr<private, array<vec4<u32>, 2>>, v: ptr<function, u32>) -> u32 {
            return (*list)[a][*v];
        }";
    let body = "
        var v = array(i, i);
        switch x[i] { case 1u: { return; } default: { y[i32(i)] = pick(i, &p, &v[i]); } }
        while x[v[0]] > 0u { v[i]++; if x[u64(i)] == 0u { continue; } }
        let copy = p;
        y[i64(i)] = copy[i][i] + subgroupAdd(x[i]);";
    let found = sites(&program(declared, body));
    for subject in [
        "`*list` (private)",
        "`list[..]`",
        "`*v` (function)",
        "`copy[..]` (a value)",
    ] {
        assert!(
            found.iter().any(|site| site.contains(subject)),
            "{subject}: {found:#?}"
        );
    }
}

#[test]
fn cooperative_matrices_are_followed_through_arrays() {
    let source = |place: &str| {
        let declared = "enable wgpu_cooperative_matrix; var<workgroup> lone: f32;
            var<workgroup> flat: array<f32, 64>; var<workgroup> rows: array<array<f32, 8>, 8>;";
        shader(
            declared,
            &format!("coopStore(coopLoad<coop_mat8x8<f32, C>>(&{place}), &flat[0]);"),
        )
    };
    let with = Options {
        subgroups: true,
        ..Options::default()
    };
    for place in ["flat[0]", "rows[0][0]"] {
        assert_eq!(
            attempt(&source(place), &[], &with).unwrap().1.sites.len(),
            4
        );
    }
    for (place, options) in [("lone", &with), ("flat[0]", &Options::default())] {
        assert!(matches!(
            attempt(&source(place), &[], options),
            Err(Unsupported::Construct(_))
        ));
    }
}

#[test]
fn a_matrix_is_an_agent_apart_from_its_lanes() {
    let declared = "enable wgpu_cooperative_matrix; var<workgroup> w: array<f32, 64>;";
    let source = shader(
        declared,
        "w[i] = 1.0; _ = coopLoad<coop_mat8x8<f32, C>>(&w[0]);",
    );
    assert_eq!(
        ["write_cell", "read_cell", "as_matrix"].map(|name| calls(name, &source)),
        [1; 3]
    );
}

#[test]
fn every_return_tells_how_many_barriers_it_passed() {
    for (barrier, ordered) in [
        ("", &[][..]),
        ("workgroupBarrier();", &[Hazard::WorkgroupRace]),
        ("_ = workgroupUniformLoad(&w);", &[Hazard::WorkgroupRace]),
        (
            "storageBarrier(); workgroupBarrier();",
            &[Hazard::WorkgroupRace, Hazard::StorageRace],
        ),
    ] {
        let declared = "var<workgroup> w: u32;";
        let body = format!("if i == 0u {{ w = 1u; return; }} {barrier} y[i] = w;");
        assert_eq!(
            calls("leave", &shader(declared, &body)),
            2 * ordered.len(),
            "{barrier}"
        );
        let program = program(declared, &body);
        assert_eq!(program.ordered, ordered);
        let Plan {
            per_launch: own,
            ending,
            ..
        } = plan(&program, 3, 32, SHADOW_LIMIT).unwrap();
        let counted = (calls("check_out", &shader(declared, &body)), ending);
        assert_eq!(counted, if barrier.is_empty() { (0, 0) } else { (2, 24) });
        assert_eq!(own.end - own.start, 3 * 4 * (1 + ordered.len() as u64));
    }
}

#[test]
fn only_a_nested_barrier_can_be_skipped() {
    for (body, can_skip) in [
        (
            "workgroupBarrier(); if i == 0u { return; } storageBarrier();",
            false,
        ),
        ("if i == 0u { workgroupBarrier(); }", true),
        ("while x[i] == 0u { storageBarrier(); }", true),
    ] {
        let module = &naga::front::wgsl::parse_str(&shader("", body)).unwrap();
        let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(module);
        let (function, info) = (&module.entry_points[0].function, info.unwrap());
        let main = access::Reader {
            module,
            function,
            info: info.get_entry_point(0),
        };
        let survey = survey::Survey::of(std::iter::empty(), main).unwrap();
        assert_eq!(survey.can_skip_a_barrier, can_skip, "{body}");
    }
}

#[test]
fn a_return_after_any_loop_tries_one_more() {
    let declared = "var<workgroup> w: array<u32, 64>; fn spin() { while x[0] == 0u {} }";
    for (body, ends_seen, tries) in [
        ("w[i] = 1u;", 0, 0),
        ("if i == 0u { return; } w[i] = 1u; let all = w;", 1, 1),
        ("while x[0] == 0u { if i == 0u { return; } }", 0, 2),
        ("spin();", 0, 1),
    ] {
        let found = ["end_loop", "try_a_loop"].map(|name| calls(name, &shader(declared, body)));
        assert_eq!(found, [ends_seen, tries], "{body}");
    }
}

#[test]
fn an_exchange_reads_if_its_result_is_used() {
    for (body, checks) in [
        ("atomicExchange(&y[i], 1u);", 0),
        ("let unused = atomicExchange(&y[i], 1u);", 0),
        ("if atomicExchange(&y[i], 1u) == 0u { return; }", 1),
    ] {
        let source = with_output("", "array<atomic<u32>>", body);
        assert_eq!(
            (
                calls("check_written", &source),
                calls("mark_written", &source)
            ),
            (checks, 1)
        );
    }
}

#[test]
fn an_atomic_store_tells_if_it_comes_first_where_atomics_read_too() {
    for (also, notes) in [
        ("", 0),
        ("atomicAdd(&y[0], 1u);", 1),
        ("_ = atomicLoad(&y[0]);", 1),
    ] {
        let body = format!("atomicStore(&y[i], 0u); {also}");
        let source = with_output("", "array<atomic<u32>>", &body);
        assert_eq!(calls("note_atomic_start", &source), notes, "{also}");
    }
}

#[test]
fn a_swizzle_reads_only_its_components() {
    for (body, checks) in [
        ("var v = y[i].xzx;", 2),
        ("let all = y[i]; var v = all.xy + all.yw;", 3),
        ("let all = y[i]; var v = all.xyxy + all;", 1),
    ] {
        assert_eq!(
            calls("check_written", &with_output("", "array<vec4<u32>>", body)),
            checks
        );
    }
}

#[test]
fn a_load_is_checked_between_all_its_paddings() {
    let declared = "struct Dense { a: u32, b: u32 } struct Gappy { a: u32, b: vec2<u32> }";
    for (element, small, ranges, loops) in [
        ("array<Dense, 1000>", 0, 1, 0),
        ("array<Gappy, 1000>", 2, 0, 1),
        ("array<array<mat2x3<f32>, 9>, 9>", 2, 0, 2),
    ] {
        let source = with_output(declared, &format!("array<{element}>"), "var all = y[i];");
        let found = ["check_written", "check_range_written", "end_loop"];
        assert_eq!(
            found.map(|name| calls(name, &source)),
            [small, ranges, loops],
            "{element}"
        );
    }
}

#[test]
fn padding_is_out_of_bounds_unless_the_shader_measures_it() {
    let declared = "enable f16; struct Tail { head: u32, rest: array<f16> }";
    for (ty, body, [filled, bytes], length) in [
        ("array<f16>", "y[i] = f16(x[0]);", [130, 132], 65),
        ("array<f16>", "y[i] = f16(arrayLength(&x));", [130, 132], 65),
        (
            "array<f16>",
            "y[i] = f16(x[arrayLength(&y)]);",
            [130, 132],
            u32::MAX,
        ),
        ("array<u32>", "y[i] = x[0];", [130, 132], 33),
        ("array<atomic<u32>>", "atomicAdd(&y[i], x[0]);", [0, 4], 0),
        ("Tail", "y.rest[i] = f16(x[0]);", [10, 12], 3),
    ] {
        let source = with_output(declared, ty, body);
        let (_, program) = attempt(&source, &[], &Options::default()).unwrap();
        let bound = Bound {
            binding: Y,
            bytes,
            filled,
            identity: 0,
        };
        let plan = program.plan([1, 1, 1], &[bound], SHADOW_LIMIT).unwrap();
        assert_eq!(plan.lengths[..2], [u32::MAX, length], "{body}");
    }
}

#[test]
fn shadow_memory_is_bounded() {
    let program = program(
        "var<workgroup> w: array<u32, 4096>;",
        "w[i] = 1u; y[i] = 1u;",
    );
    let (buffer, workgroup) = (1 << 20, 16 << 10);
    let shared = buffer + buffer / 16;
    let small = plan(&program, 3, buffer, u64::MAX).unwrap();
    assert_eq!(
        (small.size, small.written.len()),
        (shared + 3 * workgroup, 1)
    );

    let large = plan(&program, 5000, buffer, u64::MAX).unwrap();
    assert_eq!(large.per_launch, shared..shared + (32 << 20));
    let watch = Watch::default();
    let firsts: Vec<_> = large.launches(0, &watch).map(|params| params[0]).collect();
    assert_eq!(firsts, [0, 2048, 4096]);

    assert_eq!(
        plan(&program, 9, buffer, shared + workgroup)
            .unwrap()
            .launches(0, &watch)
            .count(),
        9
    );
    assert_eq!(
        plan(&program, 9, buffer, shared).unwrap_err(),
        Oversized::Shadow(shared)
    );
    assert_eq!(
        plan(&program, 9, 1 << 30, u64::MAX).unwrap_err(),
        Oversized::Shadow(SHADOW_LIMIT)
    );
    assert_eq!(
        plan(&program, 1 << 28, 4, u64::MAX).unwrap_err(),
        Oversized::Invocations
    );
}

#[test]
fn the_earliest_dispatch_has_the_highest_alarm() {
    let word = |dispatch, site: u32| findings::stamp(dispatch) | (site + 1);
    let last = Alarm::MOST_DISPATCHES - 1;
    assert_eq!(
        Alarm::read([word(3, 0).max(word(4, 99)), 0, 0, 0]).fault,
        Some((3, 0))
    );
    assert_eq!(
        Alarm::read([word(last, 8190), 0, 0, 0]).fault,
        Some((last, 8190))
    );
    assert_eq!(
        Alarm::read([0, 0, 1, 0]),
        Alarm {
            blind: true,
            ..Alarm::default()
        }
    );
    assert_eq!(
        Alarm::read([0, 0, 2, 0]),
        Alarm {
            split_barrier: true,
            ..Alarm::default()
        }
    );
    assert_eq!(
        Alarm::read([0, 0, 4, 0]),
        Alarm {
            skipped_barrier: true,
            ..Alarm::default()
        }
    );
}

#[test]
fn only_a_fault_before_a_cut_loop_counts() {
    let read = |dispatch| Alarm::read([findings::stamp(dispatch) | 9, findings::stamp(4), 0, 0]);
    assert_eq!(
        [3, 4, 5].map(|dispatch| read(dispatch).fault),
        [Some((3, 8)), None, None]
    );
    assert!(read(3).loop_cut);
}

#[test]
fn a_report_quotes_the_access() {
    let program = program("", "\t/* é */ _ = x[i + 1u];");
    let plan = plan(&program, 2, 4, SHADOW_LIMIT).unwrap();
    let mut words = vec![0; program.findings_size() as usize / 4];
    assert!(
        program
            .findings(&plan, &Watch::default(), &words)
            .is_empty()
    );
    let index = 8 ^ 1 << 31;
    words[findings::SITES_START..][..8].copy_from_slice(&[2, 0, 0, 8, !7, 15, !index, index]);
    let expected = "\
out-of-bounds load from `x` (storage): index 8, length 8
    wgsl:6 | /* é */ _ = x[i + 1u];
           |             ^^^^^^^^^
  2 times, from invocation 7 of workgroup 0 to invocation 7 of workgroup 1
  in `main`, dispatched as [2, 1, 1] workgroups of [8, 1, 1]
  help: if it is deliberate, call `gpu.allow(Hazard::OutOfBoundsLoad)` first";
    assert_eq!(
        program
            .findings(&plan, &Watch::default(), &words)
            .to_string(),
        expected
    );
}
