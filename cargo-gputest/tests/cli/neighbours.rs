//! No case answers for an earlier one, and no failure is thrown away.

use crate::support::{DEVICE, Workspace};
use crate::workers::workers;

#[test]
fn what_a_case_leaves_in_its_process_meets_no_other() {
    for what in ["directory", "holder", "thread", "variable"] {
        let workspace = Workspace::package("neighbours");
        let first = format!("a_leaves(what={what})");
        workspace
            .run(&format!("-j1 -o '{first},b_correct'"))
            .exits(0)
            .says("2 passed");
        assert_eq!(workers(&workspace), 2, "{what}");
        assert!(
            workspace.records()[&first]["notes"]
                .to_string()
                .contains("runs no other case")
        );
        workspace.assert_nothing_left();
    }
}

#[test]
fn an_idle_pool_and_a_replaced_panic_hook_cost_no_worker() {
    let workspace = Workspace::package("neighbours");
    let cases = "a_leaves(what=hook),a_leaves(what=pool),b_correct,b_panics";
    workspace
        .run(&format!("-j1 -o '{cases}'"))
        .exits(100)
        .says("planted")
        .says("3 passed");
    assert_eq!(workspace.records()["b_panics"]["status"], "fail");
    assert_eq!(workers(&workspace), 1);
}

#[test]
fn a_static_never_holds_the_objects_of_another_device() {
    for (family, processes) in [("keeps_a_buffer", 3), ("keeps_nothing", 1)] {
        let workspace = Workspace::package("neighbours");
        workspace
            .run(&format!("-j1 -o {family}"))
            .exits(0)
            .says("4 passed");
        assert_eq!(workers(&workspace), processes);
    }
}

#[test]
fn a_failure_that_a_new_worker_does_not_repeat_is_flaky_under_every_runner() {
    let workspace = Workspace::package("neighbours");
    let cases = "-j1 -o 'a_leaves(what=static),b_correct'";
    workspace
        .run(cases)
        .exits(100)
        .says("met a static")
        .says("most likely a_leaves(what=static)");
    assert_eq!(
        workspace.statuses(),
        ["a_leaves(what=static) pass", "b_correct flaky"]
    );
    assert_eq!(workspace.records()["b_correct"]["kind"], "test");
    workspace.run(&format!("{cases} --isolate")).exits(0);

    let nextest = "cargo nextest run --test gpu -j1 what=static b_correct 2>&1";
    // libtest takes one filter, so the other cases are left out by name.
    let others = [
        "what=c", "what=d", "what=h", "what=p", "what=t", "what=v", "_panics", "::k", "::p",
    ];
    let skips = others.map(|name| format!("--skip {name}")).join(" ");
    let cargo = format!("cargo test --test gpu -- --test-threads 1 {skips} 2>&1");
    workspace
        .shell(nextest)
        .exits(100)
        .prints("flaky with seed 0")
        .prints("met a static");
    workspace
        .shell(&cargo)
        .exits(101)
        .prints("1 failed")
        .prints("flaky with seed 0");

    let expected = "[[expect]]\ncases = ['b_correct']\nresult = 'flaky'\nreason = 'known'\n";
    workspace.write("gputest.toml", expected);
    // The entry is about wrong values, and this is a panic.
    workspace
        .run(cases)
        .exits(100)
        .says("met a static")
        .says("gputest.toml does not expect");
    assert_eq!(workspace.records()["b_correct"]["status"], "flaky");
    workspace
        .run(&format!("{cases} -- --retries 1"))
        .exits(100)
        .says("met a static");
    workspace.shell(nextest).exits(100);
    workspace.shell(&cargo).exits(101);
}

#[test]
fn a_first_failure_is_kept_unless_a_new_worker_repeats_it() {
    let workspace = Workspace::package("neighbours").with("RUST_BACKTRACE", "1");
    let ran = workspace
        .run("-j1 -o 'a_leaves(what=static),c_panics'")
        .exits(100);
    ran.says("planted")
        .says("the first attempt")
        .says("met a static");
    let ran = workspace
        .run("-j1 -o 'a_leaves(what=pool),c_panics'")
        .exits(100);
    ran.says("planted").never_says("the first attempt");
}

#[test]
fn a_check_left_to_a_thread_is_a_warning_under_every_runner() {
    let workspace = Workspace::package("neighbours");
    let case = "a_leaves(what=checker)";
    let warning = "a thread that still holds";
    workspace
        .run(&format!("-j1 -o '{case},b_correct'"))
        .exits(0);
    assert!(
        workspace.records()[case]["warnings"]
            .to_string()
            .contains(warning)
    );

    let cargo = format!("cargo test --test gpu '{case}' 2>&1");
    let nextest = format!("cargo nextest run --test gpu --success-output final '{case}' 2>&1");
    workspace
        .shell(&cargo)
        .exits(0)
        .prints(&format!("warning: {DEVICE}::{case}: "))
        .prints(warning);
    workspace
        .shell(&nextest)
        .exits(0)
        .prints("warning: ")
        .prints(warning);
    workspace.write("gputest.toml", "strict = true\n");
    workspace.shell(&cargo).exits(101).prints(warning);
    workspace.shell(&nextest).exits(100).prints(warning);
}
