//! `fuzz` finds planted faults that no declared case shows, and nothing in their controls.

use crate::support::{DEVICE, Ran, Workspace};

/// A search for a fault ends when it is found, so a slow machine has time to spare.
const UNTIL_FOUND: &str = "--budget 120";

const BRIEFLY: &str = "--budget 3";

fn fuzz(workspace: &Workspace, args: &str) -> Ran {
    workspace.gputest(&format!("fuzz -b {DEVICE} --seed 1 -j 2 {args}"))
}

/// The fixture under another name, for a test that edits it. All copies share a target folder.
pub fn editable(name: &str) -> Workspace {
    let workspace = Workspace::package("searched");
    let manifest = workspace.read("searched/Cargo.toml");
    workspace.write("searched/Cargo.toml", manifest.replace("searched", name));
    // A copy keeps its files' times, so cargo would reuse what the last run built from its edits.
    let tests = "searched/tests/gpu.rs";
    workspace.write(tests, workspace.read(tests));
    workspace
}

/// Adds what a finding's report says to add, to the attribute of `function`.
fn keep(workspace: &Workspace, found: &Ran, function: &str) {
    let (_, advice) = found
        .stderr
        .split_once("to keep it as a case, add `")
        .unwrap();
    let (option, _) = advice.split_once('`').unwrap();
    let mut source = workspace.read("searched/tests/gpu.rs");
    let end = source.find(&format!(")]\nfn {function}(")).unwrap();
    source.insert_str(end, &format!(", {option}"));
    workspace.write("searched/tests/gpu.rs", source);
}

#[test]
fn a_size_is_found_shrunk_and_repeated() {
    let workspace = Workspace::package("searched");
    workspace.run("").exits(0);
    let args = format!("'narrow_index(bad=1)' {UNTIL_FOUND} --results found.jsonl");
    let found = fuzz(&workspace, &args)
        .exits(100)
        .says("::narrow_index(bad=1,n=1025) ")
        .says("passes up to n=1024, fails from 1025")
        .says("`domain(n = 1..=1024)`");
    workspace
        .shell(found.rerun())
        .exits(100)
        .says("0 passed, 1 failed");
    workspace
        .gputest("merge found.jsonl")
        .exits(100)
        .says("n=1025");
    assert_eq!(workspace.results("found.jsonl").0["fuzz_seed"], 1);
    workspace.assert_nothing_left();
}

#[test]
fn data_is_found_and_kept_as_a_case() {
    let workspace = editable("kept-data");
    let found = fuzz(&workspace, &format!("'ties(bad=1)' {UNTIL_FOUND}"))
        .exits(100)
        .says("fuzz_data=zeros");
    keep(&workspace, &found, "ties");
    workspace
        .run("-o 'ties(bad=1)'")
        .exits(100)
        .says("3 passed, 1 failed");
}

#[test]
fn a_wait_for_a_later_workgroup_is_named_and_kept_as_a_case() {
    // With two threads, the driver may cut the control's wait short while the other is not running.
    let workspace = editable("kept-order").with("LP_NUM_THREADS", "1");
    let found = fuzz(&workspace, &format!("'chain(bad=1)' {UNTIL_FOUND}"))
        .exits(100)
        .says("waits for one that has not started")
        .says("::chain(bad=1,n=2,fuzz_order=reversed) ");
    keep(&workspace, &found, "chain");
    workspace
        .run("-o chain")
        .exits(100)
        .says("2 passed, 1 failed");
    workspace
        .run("--adhoc -o 'chain(bad=0,n=40,fuzz_order=reversed),chain(bad=0,n=40,fuzz_order=shuffled)'")
        .exits(0);
}

#[test]
fn a_small_error_in_what_was_to_be_exact_is_a_finding() {
    let workspace = Workspace::package("searched");
    fuzz(&workspace, &format!("lossy_copy {UNTIL_FOUND}"))
        .exits(100)
        .says("::lossy_copy(n=129");
}

#[test]
fn cancellation_and_busy_loops_are_no_findings() {
    let workspace = Workspace::package("searched");
    fuzz(&workspace, &format!("centres {BRIEFLY}"))
        .exits(0)
        .says("in doubt");
    fuzz(&workspace, &format!("running_sum {BRIEFLY}"))
        .exits(0)
        .says("in doubt");
    // lavapipe spends all of a loop's rounds in idle lanes, so nothing is judged. Nor does anything fail.
    fuzz(&workspace, &format!("'busy(kind=queue)' {BRIEFLY}")).never_says("FAIL");
    workspace
        .run("--adhoc -o 'busy(kind=sweep,n=131065,fuzz_order=reversed)'")
        .says("a loop")
        .never_says("waits for");
}

#[test]
fn a_size_outside_its_domain_shrinks_too() {
    let workspace = Workspace::package("searched");
    workspace
        .gputest(&format!("shrink -b {DEVICE} 'within_domain(bad=1,n=5000)'"))
        .exits(100)
        .says("passes up to n=1024, fails from 1025");
}

#[test]
fn special_values_are_tried_only_on_request() {
    let workspace = Workspace::package("searched");
    fuzz(&workspace, &format!("loses_nan {BRIEFLY}")).exits(0);
    fuzz(
        &workspace,
        &format!("loses_nan --special-values {UNTIL_FOUND}"),
    )
    .exits(100)
    .says("fuzz_data=nan");
}

#[test]
fn controls_and_sizes_outside_a_domain_give_no_finding() {
    let workspace = Workspace::package("searched");
    let tests = "'narrow_index(bad=0),ties(bad=0),chain(bad=0),within_domain,pinned,whole_tiles'";
    fuzz(&workspace, &format!("{tests} --budget 6"))
        .exits(0)
        .says("0 findings");
    // The last three do have faults, just outside their domains.
    workspace
        .run("--adhoc -o 'within_domain(bad=1,n=1025),pinned(bad=1,n=1025),whole_tiles(n=33)'")
        .exits(100)
        .says("0 passed, 3 failed");
}

#[test]
fn refusals_cut_loops_and_rounding_are_counted_apart() {
    let workspace = Workspace::package("searched");
    for (test, words) in [
        ("refusing", "the kernel takes 256 at most"),
        ("endless", "not judged, since a loop was cut short"),
        ("rounded_sum", "only the tolerance is in doubt"),
    ] {
        fuzz(&workspace, &format!("{test} {BRIEFLY}"))
            .exits(0)
            .says(words);
    }
}

#[test]
fn a_search_that_varies_nothing_is_not_green() {
    let workspace = Workspace::package("searched");
    fuzz(&workspace, "fixed")
        .exits(4)
        .says("fixed was not tested beyond its declared cases");
}

#[test]
fn shrink_reduces_a_name_from_a_bug_report() {
    let workspace = Workspace::package("searched");
    workspace
        .gputest(&format!(
            "shrink -b {DEVICE} 'narrow_index(bad=1,n=70001,fuzz_data=runs)'"
        ))
        .exits(100)
        .prints("narrow_index(bad=1,n=1025)\n");
    workspace
        .gputest(&format!("shrink -b {DEVICE} 'narrow_index(bad=0,n=70001)'"))
        .exits(0)
        .says("nothing to shrink");
    workspace
        .gputest(&format!("shrink -b {DEVICE} 'narrow_index(bad=1)'"))
        .exits(2);
}

#[test]
fn adhoc_names_take_ranges() {
    let workspace = Workspace::package("searched");
    workspace
        .run("--adhoc -o 'narrow_index(bad=1,n=1020..1030)'")
        .exits(100)
        .says("5 passed, 5 failed");
}

#[test]
fn a_mistake_in_an_attribute_names_its_key() {
    let workspace = editable("mistaken");
    let source = workspace.read("searched/tests/gpu.rs");
    for (option, words) in [
        ("pin(width)", "width"),
        ("regression(\"n=64,fuzz_data=tyes\")", "ties"),
    ] {
        let mistaken = source.replace("[64], pin(n)", &format!("[64], {option}"));
        workspace.write("searched/tests/gpu.rs", mistaken);
        workspace.gputest("list").exits(2).says(words);
    }
}
