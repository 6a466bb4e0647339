//! The instrumenter on naga's modules alone. The runtime's `hazards` suite runs what it makes.

use naga::valid::{Capabilities, ValidationFlags, Validator};
use naga::{Barrier, Module, ResourceBinding, Statement};

use crate::program::Level;
use crate::*;

const Y: ResourceBinding = ResourceBinding { group: 0, binding: 1 };

const BUFFERS: &str = "
@group(0) @binding(0) var<storage> x: array<u32>;
@group(0) @binding(1) var<storage, read_write> y: array<u32>;";

fn attempt(
    source: &str,
    constants: &[(String, f64)],
    options: &Options,
) -> Result<(Module, Program), Unsupported> {
    let module = &naga::front::wgsl::parse_str(source).unwrap();
    let info =
        &Validator::new(ValidationFlags::all(), Capabilities::all()).validate(module).unwrap();
    instrument(Subject { source, module, info, entry_point: "main", constants }, options)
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
        let options = Options { pass, outputs: vec![Y], subgroups: true, ..Options::default() };
        attempt(&shader(declarations, body), &[], &options).unwrap().1
    });
    assert_eq!(sites(&detect), sites(&explain));
    explain
}

fn sites(program: &Program) -> Vec<String> {
    program.sites.iter().map(ToString::to_string).collect()
}

fn plan(program: &Program, groups: u32, bytes: u64, limit: u64) -> Result<Plan, Oversized> {
    program.plan([groups, 1, 1], &[Bound { binding: Y, bytes, identity: 0 }], limit)
}

#[test]
fn only_what_can_go_wrong_is_checked() {
    let program = program("var<workgroup> zeros: array<u32, 4>;", "y[i] += x[0] + zeros[3];");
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
    let all = [
        Hazard::OutOfBoundsLoad,
        Hazard::OutOfBoundsStore,
        Hazard::WorkgroupRace,
        Hazard::StorageRace,
        Hazard::UnwrittenRead,
    ];
    for allowed in all {
        let options = Options { allowed: [allowed].into(), outputs: vec![Y], ..Options::default() };
        let (_, program) = attempt(&source, &[], &options).unwrap();
        let left: BTreeSet<_> = program.sites.iter().map(|site| site.hazard).collect();
        assert_eq!(left, all.into_iter().filter(|&kind| kind != allowed).collect());
    }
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
        ("w[i].a.y = w[0].b[i][1]; w[i] = P();", 70, 13, "[1].b[1][1]"),
    ] {
        let shape = &program(declared, body).variables[0].shape;
        assert_eq!((shape.cells(0), shape.describe(cell, 0)), (cells, (way.to_owned(), Some(10))));
    }
}

#[test]
fn barriers_decide_the_levels() {
    for (barrier, workgroup, storage) in [
        ("workgroupBarrier", &[Level::Epoch][..], &[Level::Whole][..]),
        ("storageBarrier", &[Level::Epoch], &[Level::Whole, Level::Epoch]),
        (
            "subgroupBarrier",
            &[Level::Epoch, Level::Step],
            &[Level::Whole, Level::Epoch, Level::Step],
        ),
    ] {
        let declared = format!("var<workgroup> w: u32; fn wait() {{ {barrier}(); }}");
        let program = program(&declared, "w = 1u; wait(); y[i] = w;");
        let levels: Vec<_> = program.variables.iter().map(|variable| variable.levels).collect();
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
    assert_eq!((program.workgroup_size, module.entry_points.len()), ([48, 1, 1], 1));
    assert_eq!(program.plan([5, 1, 1], &[], SHADOW_LIMIT).unwrap().size, 5 * 96 * 4);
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
    assert_eq!(Vec::from_iter(used.iter().map(|place| place.binding)), [1, 2, 4, 5]);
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
    for subject in ["`*list` (private)", "`list[..]`", "`*v` (function)", "`copy[..]` (a value)"] {
        assert!(found.iter().any(|site| site.contains(subject)), "{subject}: {found:#?}");
    }
}

#[test]
fn cooperative_matrices_are_followed_through_arrays() {
    let source = |place: &str| {
        let declared = "enable wgpu_cooperative_matrix; var<workgroup> lone: f32;
            var<workgroup> flat: array<f32, 64>; var<workgroup> rows: array<array<f32, 8>, 8>;";
        shader(declared, &format!("coopStore(coopLoad<coop_mat8x8<f32, C>>(&{place}), &flat[0]);"))
    };
    let with = Options { subgroups: true, ..Options::default() };
    for place in ["flat[0]", "rows[0][0]"] {
        assert_eq!(attempt(&source(place), &[], &with).unwrap().1.sites.len(), 4);
    }
    for (place, options) in [("lone", &with), ("flat[0]", &Options::default())] {
        assert!(matches!(attempt(&source(place), &[], options), Err(Unsupported::Construct(_))));
    }
}

#[test]
fn shadow_memory_is_bounded() {
    let program = program("var<workgroup> w: array<u32, 4096>;", "w[i] = 1u; y[i] = 1u;");
    let (buffer, workgroup) = (1 << 20, 16 << 10);
    let shared = buffer + buffer / 16;
    let small = plan(&program, 3, buffer, u64::MAX).unwrap();
    assert_eq!((small.size, small.written.len()), (shared + 3 * workgroup, 1));

    let large = plan(&program, 5000, buffer, u64::MAX).unwrap();
    assert_eq!(large.per_launch, shared..shared + (32 << 20));
    let watch = Watch::default();
    let firsts: Vec<_> = large.launches(0, &watch).map(|params| params[0]).collect();
    assert_eq!(firsts, [0, 2048, 4096]);

    assert_eq!(
        plan(&program, 9, buffer, shared + workgroup).unwrap().launches(0, &watch).count(),
        9
    );
    assert_eq!(plan(&program, 9, buffer, shared).unwrap_err(), Oversized::Shadow(shared));
    assert_eq!(plan(&program, 9, 1 << 30, u64::MAX).unwrap_err(), Oversized::Shadow(SHADOW_LIMIT));
    assert_eq!(plan(&program, 1 << 28, 4, u64::MAX).unwrap_err(), Oversized::Invocations);
}

#[test]
fn the_earliest_dispatch_has_the_highest_alarm() {
    let word = |dispatch, site: u32| findings::stamp(dispatch) | (site + 1);
    let last = Alarm::MOST_DISPATCHES - 1;
    assert_eq!(Alarm::read([word(3, 0).max(word(4, 99)), 0]).fault, Some((3, 0)));
    assert_eq!(Alarm::read([word(last, 8190), 0]).fault, Some((last, 8190)));
    assert_eq!(Alarm::read([0, findings::stamp(last)]), Alarm { fault: None, blind: true });
}

#[test]
fn a_report_quotes_the_access() {
    let program = program("", "\t/* é */ _ = x[i + 1u];");
    let plan = plan(&program, 2, 4, SHADOW_LIMIT).unwrap();
    let mut words = vec![0; program.findings_size() as usize / 4];
    assert!(program.findings(&plan, &Watch::default(), &words).is_empty());
    let index = 8 ^ 1 << 31;
    words[512..520].copy_from_slice(&[2, 0, 0, 8, !7, 15, !index, index]);
    let expected = "\
out-of-bounds load from `x` (storage): index 8, length 8
    wgsl:6 | /* é */ _ = x[i + 1u];
           |             ^^^^^^^^^
  2 times, from invocation 7 of workgroup 0 to invocation 7 of workgroup 1
  in `main`, dispatched as [2, 1, 1] workgroups of [8, 1, 1]
  help: if it is deliberate, call `gpu.allow(Hazard::OutOfBoundsLoad)` first";
    assert_eq!(program.findings(&plan, &Watch::default(), &words).to_string(), expected);
}
