//! `--sanitize`. What it finds is tested by the runtime's `hazards` suite.

use serde_json::json;

use crate::support::Workspace;

const SUBGROUP_BARRIER: &str = "orders workgroup memory only on some backends";

#[test]
fn a_finding_fails_a_case_that_passes_without_the_flag() {
    let workspace = Workspace::fixture();
    workspace
        .run("-p hazards -o copy")
        .exits(0)
        .never_says("anitize");
    assert!(workspace.records()["copy(n=60)"]["sanitizer"].is_null());

    let ran = workspace
        .run("-p hazards -o copy --sanitize")
        .exits(100)
        .says("out-of-bounds store to `y` (storage): index 60 to 63, length 60")
        .says("wgsl:4 | y[id.x] = x[id.x];")
        .says("4 times, from invocation 60 of workgroup 0 to invocation 63 of workgroup 0")
        .says("at hazards/tests/gpu.rs:")
        .says("2 sanitized, 0 not sanitized");
    assert_eq!(workspace.statuses(), ["copy(n=60) fail", "copy(n=64) pass"]);
    assert_eq!(
        workspace.records()["copy(n=64)"]["sanitizer"],
        json!({"sanitized": true, "dispatches": 1})
    );
    workspace
        .shell(ran.rerun())
        .exits(100)
        .says("out-of-bounds store");
    workspace
        .run("-p hazards -o copy --sanitize --isolate")
        .exits(100)
        .says("index 60 to 63");
}

#[test]
fn one_line_of_a_file_is_one_report() {
    let workspace = Workspace::fixture();
    let command = "-p hazards -o 'from_file*' --sanitize";
    let site = "hazards/tests/fill.wgsl:5: out-of-bounds store to `y` (storage), in 4 cases";
    for ran in [
        workspace.run(command),
        workspace.gputest("merge results.jsonl"),
    ] {
        let ran = ran.exits(100).says(site).never_says("is saved as");
        let excerpts = ran
            .stderr
            .matches("hazards/tests/fill.wgsl:5 | y[i] = SEVEN;");
        assert_eq!(excerpts.count(), 1, "{}", ran.stderr);
    }
    let verbose = workspace.run(&format!("{command} --verbose")).exits(100);
    assert!(verbose.stderr.matches("y[i] = SEVEN;").count() >= 4);
}

#[test]
fn a_text_that_is_in_no_file_is_saved() {
    let workspace = Workspace::fixture();
    let ran = workspace.run("-p hazards -o copy --sanitize").exits(100);
    let (_, rest) = ran.stderr.split_once("wgsl:4 is saved as ").unwrap();
    let path = rest.lines().next().unwrap().strip_suffix(":4").unwrap();
    let text = std::fs::read_to_string(path).unwrap();
    assert_eq!(text.lines().nth(3).unwrap().trim(), "y[id.x] = x[id.x];");
}

#[test]
fn the_configuration_allows_one_line() {
    let workspace = Workspace::fixture();
    let allow = |entry: &str| {
        let start = "[[sanitize.allow]]\nhazard = 'OutOfBoundsStore'\nreason = 'it is planted'";
        workspace.write("gputest.toml", format!("{start}\n{entry}"));
        workspace.run("-p hazards -o from_file --sanitize")
    };
    allow("shader = 'fill.wgsl'\nline = 5")
        .exits(0)
        .says("4 cases chose to allow OutOfBoundsStore");
    allow("variable = 'y'").exits(0);
    allow("shader = 'fill.wgsl'\nline = 4").exits(100);
    allow("shader = 'other.wgsl'\nvariable = 'y'").exits(100);
    allow("line = 5")
        .exits(2)
        .says("needs a `variable`, or a `shader`");
    allow("variable = 'y'\nline = 5")
        .exits(2)
        .says("write one entry for each");
}

#[test]
fn an_allowance_is_for_one_case() {
    let workspace = Workspace::fixture();
    workspace
        .run("-p hazards -o allowed,copy --sanitize -j1")
        .exits(100)
        .says("1 case chose to allow OutOfBoundsStore");
    assert_eq!(
        workspace.statuses(),
        ["allowed pass", "copy(n=60) fail", "copy(n=64) pass"]
    );
}

#[test]
fn an_expected_wrong_value_does_not_excuse_a_finding() {
    let workspace = Workspace::fixture();
    let expect = "[[expect]]\ncases = ['wrong_too']\nresult = 'fail'\nreason = 'known'";
    workspace.write("gputest.toml", expect);
    workspace.run("-p hazards -o wrong_too").exits(0);
    workspace
        .run("-p hazards -o wrong_too --sanitize")
        .exits(100)
        .says("out-of-bounds store")
        .says("failed its own checks too");
}

#[test]
fn what_was_not_sanitized_is_counted_with_its_reason() {
    let workspace = Workspace::fixture();
    let reasons = [
        ("real_device", "such as `as_hal`"),
        ("no_kernel", "it dispatched no kernel"),
        ("aliased", "bound to two variables"),
        (
            "too_large",
            "128 MiB of shadow memory, so StorageRace was not looked for",
        ),
        ("barriers(rounds=2100)", "more barriers than can be counted"),
        (
            "subgroup_barrier(lanes=1)",
            "only some lanes of a subgroup passed",
        ),
        // Controls of the two before, which lack all but this reason.
        ("barriers(rounds=2000)", SUBGROUP_BARRIER),
        ("subgroup_barrier(lanes=2)", SUBGROUP_BARRIER),
        ("thinning", "abandoned invocations at a barrier"),
        (
            "branch_barrier(passing=1)",
            "passed different numbers of barriers",
        ),
        (
            "counter(cleared=meanwhile)",
            "initializes and reads an output with atomics",
        ),
        ("allowing(kinds=5)", "it allows every kind of fault"),
        ("unseen_copy(used=read)", "may have been written unseen"),
    ];
    let cases = reasons.map(|(case, _)| case).join(",");
    let controls = "branch_barrier(passing=2),counter(cleared=before),allowing(kinds=4),unseen_copy(used=written)";
    let ran = workspace
        .run(&format!("-p hazards --sanitize -o '{cases},{controls}'"))
        .exits(0)
        .says("4 sanitized, 13 not sanitized");
    ran.says("1 case, no_kernel: it dispatched no kernel");
    for (case, reason) in reasons {
        let coverage = &workspace.records()[case]["sanitizer"];
        assert_eq!(coverage["sanitized"], false);
        let mut others = Vec::new();
        for text in coverage["reasons"].as_array().unwrap() {
            let text = text.as_str().unwrap();
            // A case with a subgroup barrier has that reason beside the one that it is here for.
            if reason == SUBGROUP_BARRIER || !text.contains(SUBGROUP_BARRIER) {
                others.push(text);
            }
        }
        assert!(others[0].contains(reason), "{coverage}");
        assert!(
            reason != SUBGROUP_BARRIER || others.len() == 1,
            "{coverage}"
        );
    }
}

#[test]
fn a_case_whose_loops_were_cut_short_runs_again_uninstrumented() {
    let workspace = Workspace::fixture();
    workspace
        .run("-p hazards -o loops,cut_in_must_fail --sanitize")
        .exits(0)
        .says("1 sanitized, 3 not sanitized")
        .says("3 cases, such as cut_in_must_fail: the device cut a loop");
    assert_eq!(
        workspace.records()["loops(cut=none)"]["sanitizer"]["sanitized"],
        true
    );
    workspace
        .run("-p hazards -o fault_before_a_cut --sanitize")
        .exits(100)
        .says("out-of-bounds store to `y`")
        .never_says("failed its own checks too");
}

#[test]
fn sanitizing_nothing_is_not_green() {
    let workspace = Workspace::fixture();
    workspace
        .run("-p hazards -o real_device,no_kernel")
        .exits(0);
    workspace
        .run("-p hazards -o real_device,no_kernel --sanitize")
        .exits(4)
        .says("no case was sanitized");
    workspace
        .gputest("perf --sanitize")
        .exits(2)
        .says("instrumented");
}

#[test]
fn a_case_has_the_limits_that_it_declared() {
    let workspace = Workspace::fixture();
    for flag in ["", "--sanitize"] {
        workspace
            .run(&format!("-p hazards -o bindings {flag}"))
            .exits(100);
        assert_eq!(
            workspace.statuses(),
            ["bindings(n=8) pass", "bindings(n=9) fail"]
        );
    }
    assert_eq!(
        workspace.records()["bindings(n=8)"]["sanitizer"]["sanitized"],
        true
    );
}

#[test]
fn a_pointer_past_the_end_is_a_fault_only_where_it_is_used() {
    Workspace::fixture()
        .gputest("-b gl-sw0 -p hazards -o element_pointer --sanitize")
        .exits(100)
        .says("store to `*place` (private): index 4 to 5, length 4")
        .says("1 passed, 1 failed");
}
