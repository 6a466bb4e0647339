//! Barriers, loops, and the ends of an entry point.

use naga::Barrier;

use super::{calls, parse, plan, program, shader, try_instrument};
use crate::description::{Level, SharedMemory};
use crate::flow::Flows;
use crate::ir::{StatementKind, statements_within};
use crate::reader::Reader;
use crate::survey::Survey;
use crate::{Options, SHADOW_LIMIT};

#[test]
fn barriers_decide_the_levels() {
    use Level::{Epoch, Step, Whole};
    for (barrier, workgroup_levels, storage_levels) in [
        ("workgroupBarrier", vec![Epoch], vec![Whole]),
        ("storageBarrier", vec![Epoch], vec![Whole, Epoch]),
        (
            "subgroupBarrier",
            vec![Epoch, Step],
            vec![Whole, Epoch, Step],
        ),
    ] {
        let declared = format!("var<workgroup> w: u32; fn wait() {{ {barrier}(); }}");
        let program = program(&declared, "w = 1u; wait(); y[i] = w;");
        let variables = &program.description.variables;
        let levels: Vec<_> = variables.iter().map(|variable| variable.levels).collect();
        assert_eq!(levels, [workgroup_levels, storage_levels], "{barrier}");
    }
}

#[test]
fn a_workgroup_barrier_orders_the_shadow_too() {
    let source = shader("var<workgroup> w: u32;", "w = 1u; workgroupBarrier();");
    let (module, _) = try_instrument(&source, &[], &Options::default()).unwrap();
    let mut barriers = Vec::new();
    for statement in statements_within(&module.entry_points[0].function.body) {
        if let StatementKind::Barrier(barrier) = statement {
            barriers.push(barrier);
        }
    }
    assert_eq!(barriers, [Barrier::WORK_GROUP | Barrier::STORAGE]);
}

#[test]
fn every_return_tells_how_many_barriers_it_passed() {
    use SharedMemory::{Storage, Workgroup};
    const RETURNS: usize = 2;
    const GROUPS: u32 = 3;
    const GROUP_SIZE: u32 = 8;

    for (barrier, memories) in [
        ("", vec![]),
        ("workgroupBarrier();", vec![Workgroup]),
        ("_ = workgroupUniformLoad(&w);", vec![Workgroup]),
        (
            "storageBarrier(); workgroupBarrier();",
            vec![Workgroup, Storage],
        ),
    ] {
        let declared = "var<workgroup> w: u32;";
        let body = format!("if i == 0u {{ w = 1u; return; }} {barrier} y[i] = w;");
        let source = shader(declared, &body);
        let program = program(declared, &body);
        assert_eq!(program.description.memories_with_barriers, memories);
        assert_eq!(
            calls("record_exit", &source),
            RETURNS * memories.len(),
            "{barrier}"
        );

        let plan = plan(&program, GROUPS, 32, SHADOW_LIMIT).unwrap();
        if barrier.is_empty() {
            assert_eq!(calls("count_ended", &source), 0);
            assert_eq!(plan.ending, 0);
        } else {
            assert_eq!(calls("count_ended", &source), RETURNS);
            assert_eq!(plan.ending, GROUPS * GROUP_SIZE);
        }

        // A workgroup has one word for `w`, one for the exits of each clock, and one for its arrivals.
        let words_per_group =
            1 + memories.len() as u64 + u64::from(program.description.checks_arrivals);
        let bytes = plan.per_launch.end - plan.per_launch.start;
        assert_eq!(bytes, u64::from(GROUPS) * 4 * words_per_group);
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
        let (module, info) = parse(&shader("", body));
        let entry_point = Reader {
            module: &module,
            function: &module.entry_points[0].function,
            info: info.get_entry_point(0),
            flow: &Flows::new(&module, &info).entry_point,
        };
        let survey = Survey::new(&[], entry_point).unwrap();
        assert_eq!(survey.can_skip_a_barrier, can_skip, "{body}");
    }
}

#[test]
fn a_return_after_any_loop_tries_one_more() {
    let declared = "var<workgroup> w: array<u32, 64>; fn spin() { while x[0] == 0u {} }";
    for (body, added_loops, last_loops) in [
        ("w[i] = 1u;", 0, 0),
        ("if i == 0u { return; } w[i] = 1u; var all = w;", 1, 1),
        ("while x[0] == 0u { if i == 0u { return; } }", 0, 2),
        ("spin();", 0, 1),
    ] {
        let source = shader(declared, body);
        assert_eq!(calls("check_loop_end", &source), added_loops, "{body}");
        assert_eq!(calls("check_loop_budget", &source), last_loops, "{body}");
    }
}
