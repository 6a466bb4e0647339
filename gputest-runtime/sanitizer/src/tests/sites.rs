//! Which accesses get which checks.

use std::collections::BTreeSet;

use super::{Y, all_checks, calls, program, shader, site_headlines, try_instrument};
use crate::cells::CellName;
use crate::description::Site;
use crate::options::FAULTS_OF_ACCESSES as HAZARDS;
use crate::{Options, Pass, Unsupported};

#[test]
fn only_what_can_go_wrong_is_checked() {
    let declared = "var<workgroup> zeros: array<u32, 4>;";
    let mut found = site_headlines(&program(declared, "y[i] += x[0] + zeros[3];"));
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
        let mut options = Options {
            allowed: BTreeSet::from([allowed]),
            outputs: vec![Y],
            ..Options::default()
        };
        let (_, program) = try_instrument(&source, &[], &options).unwrap();
        let checked: BTreeSet<_> = program.description.sites.iter().map(Site::hazard).collect();
        let mut others = BTreeSet::from(HAZARDS);
        others.remove(&allowed);
        assert_eq!(checked, others);

        options.allowed = others;
        assert!(!options.allows_everything());
        options.allowed.insert(allowed);
        assert!(options.allows_everything());
    }
}

#[test]
fn atomics_of_one_role_have_no_cells() {
    let program = program(
        "var<workgroup> n: array<atomic<u32>, 2>;",
        "atomicMax(&n[i], atomicLoad(&n[0])); _ = atomicCompareExchangeWeak(&n[i], 0u, 1u);",
    );
    assert!(program.description.variables.is_empty());
    // Only the two computed indexes are checked.
    assert_eq!(program.description.sites.len(), 2);
}

#[test]
fn a_variable_is_split_only_as_far_as_it_is_accessed() {
    let declared = "struct P { a: vec3<f32>, b: mat2x2<f32> } var<workgroup> w: array<P, 10>;";
    for (body, count, cell, suffix) in [
        ("w[i] = P();", 10, 7, "[7]"),
        ("w[i].a = vec3(0.0);", 20, 7, "[3].b"),
        ("w[i].a.y = w[0].b[i][1]; w[i] = P();", 30, 5, "[1].b[1]"),
    ] {
        let program = program(declared, body);
        let cells = &program.description.variables[0].cells;
        assert_eq!(cells.count(0), count);
        let expected = CellName {
            suffix: suffix.to_owned(),
            array_length: Some(10),
        };
        assert_eq!(cells.name(cell, 0), expected);
    }
}

#[test]
fn the_shader_keeps_its_names_and_places() {
    // The library calls `min` and declares `shadow`, and a caller may bind `unused`.
    let declared = "fn min(a: u32) -> u32 { return a; } var<private> shadow: u32;
        @group(0) @binding(3) var<uniform> unused: u32;";
    let program = program(declared, "y[i] = min(shadow);");
    assert_eq!(program.bindings.params.binding, 2);
    assert_eq!(program.bindings.shadow.binding, 4);
    assert_eq!(program.bindings.findings.binding, 5);
    let used: Vec<u32> = program.used.iter().map(|place| place.binding).collect();
    assert_eq!(used, [1, 2, 4, 5]);
}

#[test]
fn built_in_inputs_are_added_only_where_they_are_missing() {
    let declared = "var<workgroup> w: u32; struct Ids { @builtin(workgroup_id) group: vec3<u32> }";
    for arguments in ["", "ids: Ids", "@builtin(local_invocation_index) i: u32"] {
        let source =
            format!("{declared} @compute @workgroup_size(2) fn main({arguments}) {{ w = 1u; }}");
        let (module, _) = try_instrument(&source, &[], &Options::default()).unwrap();
        // They are the workgroup's id and the local index.
        assert_eq!(
            module.entry_points[0].function.arguments.len(),
            2,
            "{arguments}"
        );
    }
}

#[test]
fn every_kind_of_statement_and_index_stays_valid() {
    let declared = "
        var<private> p: array<vec4<u32>, 2>;
        var<immediate> given: vec4<u32>;
        fn pick(a: u32, list: ptr<private, array<vec4<u32>, 2>>, v: ptr<function, u32>) -> u32 {
            return (*list)[a][*v];
        }";
    let body = "
        var v = array(i, i);
        switch x[i] { case 1u: { return; } default: { y[i32(i)] = pick(i, &p, &v[i]); } }
        while x[v[0]] > 0u { v[i]++; if x[u64(i)] == 0u { continue; } }
        let copy = p;
        y[i64(i)] = copy[i][i] + subgroupAdd(x[i]) + given[i];";
    let found = site_headlines(&program(declared, body));
    for name in [
        "`*list` (private)",
        "`list[..]`",
        "`*v` (function)",
        "`copy[..]` (a value)",
        "`given` (immediate)",
    ] {
        let is_checked = found.iter().any(|site| site.contains(name));
        assert!(is_checked, "{name}: {found:#?}");
    }
}

/// A shader that loads a cooperative matrix from `place`, and stores it.
fn matrix_copy(place: &str) -> String {
    let declared = "enable wgpu_cooperative_matrix; var<workgroup> lone: f32;
        var<workgroup> flat: array<f32, 64>; var<workgroup> rows: array<array<f32, 8>, 8>;";
    let body = format!("coopStore(coopLoad<coop_mat8x8<f32, C>>(&{place}), &flat[0]);");
    shader(declared, &body)
}

#[test]
fn cooperative_matrices_are_followed_through_arrays() {
    let with_subgroups = all_checks(Pass::Detect);
    for place in ["flat[0]", "rows[0][0]"] {
        let (_, program) = try_instrument(&matrix_copy(place), &[], &with_subgroups).unwrap();
        assert_eq!(program.description.sites.len(), 4);
    }

    let in_no_array = try_instrument(&matrix_copy("lone"), &[], &with_subgroups);
    assert!(matches!(in_no_array, Err(Unsupported::Construct(_))));
    let without_subgroups = try_instrument(&matrix_copy("flat[0]"), &[], &Options::default());
    assert!(matches!(without_subgroups, Err(Unsupported::Construct(_))));
}

#[test]
fn a_matrix_is_an_agent_apart_from_its_lanes() {
    let declared = "enable wgpu_cooperative_matrix; var<workgroup> w: array<f32, 64>;";
    let body = "w[i] = 1.0; _ = coopLoad<coop_mat8x8<f32, C>>(&w[0]);";
    let source = shader(declared, body);
    for function in ["write_cell", "read_cell", "as_matrix"] {
        assert_eq!(calls(function, &source), 1, "{function}");
    }
}
