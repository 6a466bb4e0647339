//! Cases that run on the host, beside those that run on adapters.

use std::collections::BTreeSet;

use crate::archives::runner_for;
use crate::devices::{hiding_drivers, on_lavapipe_alone};
use crate::junit::{read_junit, verdicts};
use crate::support::{DEVICE, Workspace};

const HOST_CASES: &str = "-o doubles,ignores_wgpus_needs,under_src";

fn hosted() -> Workspace {
    Workspace::package("hosted")
}

fn with_fault(fault: &str) -> Workspace {
    hosted().with("FIXTURE_FAULT", fault)
}

/// `DEVICE::NAME STATUS` for each case of `results.jsonl`, sorted.
fn tests(workspace: &Workspace) -> Vec<String> {
    let mut tests = Vec::new();
    for case in workspace.results("results.jsonl").1 {
        let text = |field: &str| case[field].as_str().unwrap().to_owned();
        let test = format!("{}::{}", text("device"), text("name"));
        tests.push(format!("{test} {}", text("status")));
    }
    tests.sort();
    tests
}

#[test]
fn a_host_case_runs_once_and_no_gpu_case_runs_there() {
    let workspace = hosted();
    workspace
        .run("-b gl-sw0,host -o 'doubles(n=1),ignores_wgpus_needs,on_a_gpu' --junit junit.xml")
        .exits(0)
        .says("host: 2 passed, 0 failed\n");
    assert_eq!(
        tests(&workspace),
        [
            "gl-sw0::on_a_gpu pass",
            "host::doubles(n=1) pass",
            "host::ignores_wgpus_needs pass",
            "vulkan-sw0::on_a_gpu pass",
        ]
    );
    assert_eq!(verdicts(&read_junit(&workspace, "junit.xml")).len(), 4);
    workspace
        .gputest("report results.jsonl --html page.html")
        .exits(0);
    assert!(workspace.read("page.html").contains("<td>host</td>"));
    workspace.assert_nothing_left();
}

#[test]
fn host_cases_are_listed_locked_and_built_ad_hoc() {
    let workspace = hiding_drivers(hosted());
    assert_eq!(workspace.list("--category smoke"), ["doubles(n=1)"]);
    workspace
        .gputest("list --format json 'doubles(n=1)'")
        .prints(r#""host":true"#);
    workspace.gputest("lock").exits(0);
    assert!(
        workspace
            .read("gputest.lock")
            .contains("doubles(n=1) smoke")
    );
    workspace
        .gputest("support 'doubles(n=1)'")
        .exits(0)
        .prints("run   host::doubles(n=1)");
    workspace
        .gputest("--locked --adhoc -o 'doubles(n=7)' --results results.jsonl")
        .exits(0);
    assert_eq!(tests(&workspace), ["host::doubles(n=7) pass"]);
}

#[test]
fn the_backend_chooses_the_host_or_leaves_it_out() {
    let workspace = hosted();
    workspace
        .gputest("-b HOST")
        .exits(0)
        .says("2 GPU cases left out")
        .says("host: 6 passed");
    workspace
        .run("")
        .exits(0)
        .says("6 host cases left out")
        .never_says("host: ");
    workspace.run(HOST_CASES).exits(4).says("add `host`");
    workspace.gputest("-b host -o on_a_gpu").exits(4);

    workspace.gputest("-o host::doubles").exits(0);
    workspace.gputest("-o host::on_a_gpu").exits(4);
    workspace
        .run("-o host::doubles,on_a_gpu")
        .exits(11)
        .says("a term names `host`");
}

#[test]
fn only_a_selection_with_a_gpu_case_looks_for_adapters() {
    let workspace = hosted().with("GPUTEST_LOG", "debug");
    let search = "looking for adapters";
    workspace
        .gputest("-o 'doubles(n=1)'")
        .exits(0)
        .never_says(search);
    workspace
        .gputest("-o 'doubles(n=1),on_a_gpu'")
        .exits(0)
        .says(search);
}

#[test]
fn the_host_does_not_hide_that_there_is_no_gpu() {
    let workspace = hiding_drivers(hosted());
    workspace.gputest(HOST_CASES).exits(0);
    workspace.gputest("-b host").exits(0);
    workspace.gputest("").exits(11).says("mesa-vulkan-drivers");
    workspace
        .gputest(&format!("{HOST_CASES} -b vulkan,host"))
        .exits(11);
    workspace.gputest("devices").exits(11);
    // One of these shards has no GPU case of its own.
    for index in 1..=2 {
        workspace
            .gputest(&format!("-o doubles,on_a_gpu --partition hash:{index}/2"))
            .exits(11);
    }
}

#[test]
fn the_host_never_meets_required_hardware() {
    let workspace = on_lavapipe_alone(hosted());
    for args in [HOST_CASES, "-b host"] {
        workspace.gputest(args).exits(0);
        workspace
            .gputest(&format!("{args} --require-hardware"))
            .exits(11)
            .says("only host cases would run");
    }
    workspace.gputest("").exits(0);
    workspace
        .gputest("--require-hardware")
        .exits(11)
        .says("only software adapters");
}

#[test]
fn a_host_case_is_never_sanitized() {
    let workspace = hosted();
    workspace
        .run("-b host --sanitize --strict -o 'doubles(n=64),on_a_gpu'")
        .exits(0)
        .says("host: 0 sanitized, 1 not sanitized")
        .says("it runs on the host");
    let coverage = &workspace.records()["doubles(n=64)"]["sanitizer"];
    assert_eq!(coverage["sanitized"], false);
    workspace
        .gputest("--sanitize -o 'doubles(n=64)'")
        .exits(4)
        .says("no case was sanitized");
}

#[test]
fn one_worker_runs_the_cases_and_a_fault_fails_only_its_own() {
    let run = "-j1 --timeout 5 -o doubles --results results.jsonl";
    let workspace = hosted();
    workspace.gputest(run).exits(0);
    let records = workspace.records();
    let notes = records.values().map(|case| case["notes"][0].to_string());
    assert_eq!(notes.collect::<BTreeSet<_>>().len(), 1);

    for (fault, status) in [("value", "fail"), ("abort", "crash"), ("hang", "timeout")] {
        let workspace = with_fault(fault);
        workspace.gputest(run).exits(100);
        let mut failed = tests(&workspace);
        assert_eq!(failed.len(), 4);
        failed.retain(|test| !test.ends_with(" pass"));
        assert_eq!(failed, [format!("host::doubles(n=65) {status}")]);
        workspace.assert_nothing_left();
    }
}

#[test]
fn a_failure_can_be_repeated_compared_and_expected() {
    let workspace = hiding_drivers(with_fault("value"));
    let failed = workspace
        .gputest("-o doubles --results bad.jsonl")
        .exits(100);
    assert!(failed.rerun().contains("-b host "), "{}", failed.rerun());
    let only_that = "host: 0 passed, 1 failed";
    workspace.shell(failed.rerun()).exits(100).says(only_that);
    workspace.gputest("--failed").exits(100).says(only_that);
    workspace
        .gputest("--failed bad.jsonl")
        .exits(100)
        .says(only_that);
    workspace
        .gputest("expect bad.jsonl")
        .prints(r#"backend = "host""#);

    let entry = "[[expect]]\ncases = ['doubles(n=65)']\nresult = 'fail'\nreason = 'planted'\n";
    for (backend, code) in [("vulkan", 100), ("host", 0)] {
        let config = format!("{entry}on = {{ backend = '{backend}' }}\n");
        workspace.write("gputest.toml", config);
        workspace.gputest("-o doubles").exits(code);
    }

    workspace.write("gputest.toml", "");
    let workspace = workspace.with("FIXTURE_FAULT", "");
    workspace
        .gputest("-o doubles --results good.jsonl")
        .exits(0);
    workspace.gputest("diff bad.jsonl good.jsonl").exits(0);
    workspace
        .gputest("diff good.jsonl bad.jsonl")
        .exits(100)
        .prints("host::doubles(n=65)");
}

#[test]
fn a_merge_of_an_archives_shards_needs_the_host_and_a_gpu() {
    let runner = runner_for(&hosted(), "");
    for (file, args) in [
        ("gpu", format!("-b {DEVICE}")),
        ("host1", "-b host --partition hash:1/2".to_owned()),
        ("host2", "-b host --partition hash:2/2".to_owned()),
    ] {
        let run = format!("--archive-file gpu.tar.zst {args} --results {file}");
        runner.gputest(&run).exits(0);
    }
    // The first release can read a file as long as the host is not in it.
    assert_eq!(runner.results("gpu").0["format"], 1);
    assert_eq!(runner.results("host1").0["format"], 2);

    runner
        .gputest("merge gpu host1 host2 --results results.jsonl")
        .exits(0);
    assert_eq!(tests(&runner).len(), 8);
    runner.gputest("merge results.jsonl").exits(0);
    for (files, words) in [
        ("gpu", "no results are from the host"),
        ("host1 host2", "all results are from the host"),
        ("gpu host1", "is missing shard 2/2"),
    ] {
        let merge = format!("merge {files}");
        runner.gputest(&merge).exits(12).says(words);
    }
}

#[test]
fn perf_times_a_right_result_with_the_hosts_clock() {
    let perf = "perf --profile test 'doubles(n=65)' --format json";
    hiding_drivers(hosted())
        .gputest(perf)
        .exits(0)
        .prints(r#""clock":"host""#);
    let failed = with_fault("value").gputest(perf).exits(100);
    assert!(!failed.stdout.contains("clock"), "{}", failed.stdout);
}

#[test]
fn plain_runners_need_a_driver_only_for_gpu_cases() {
    for (runner, failure_code) in [("test", 101), ("nextest run", 100)] {
        let suite = format!("cargo {runner} --no-fail-fast --test gpu 2>&1");
        let workspace = hiding_drivers(hosted());
        workspace
            .shell(&format!("{suite} doubles"))
            .exits(0)
            .prints("4 passed");
        workspace
            .shell(&format!("GPUTEST_BACKEND=host {suite}"))
            .exits(0)
            .prints("5 passed");
        workspace
            .shell(&suite)
            .exits(failure_code)
            .prints("no_usable_gpu")
            .prints("5 passed");
        workspace
            .shell(&format!("{suite} on_a_gpu"))
            .exits(failure_code)
            .prints("0 passed");
        workspace
            .shell(&format!("FIXTURE_FAULT=abort {suite} doubles"))
            .exits(failure_code)
            .prints("3 passed");

        let under_src = format!("cargo {runner} --no-fail-fast --lib 2>&1");
        workspace
            .shell(&format!("{under_src} tests::under_src"))
            .exits(0)
            .prints("1 passed");
        workspace
            .shell(&format!("FIXTURE_FAULT=value {under_src} tests::under_src"))
            .exits(failure_code);
        workspace
            .shell(&under_src)
            .exits(failure_code)
            .prints("1 passed");

        on_lavapipe_alone(hosted())
            .shell(&suite)
            .exits(0)
            .prints("6 passed");
        hosted().shell(&suite).exits(0).prints("1 passed");
    }
    hiding_drivers(hosted())
        .shell(r#"cargo nextest run --test gpu -E "$(cargo gputest filterset doubles)""#)
        .exits(0)
        .says("4 passed");
}

/// A subcommand from before host cases plans every case on its adapters.
#[test]
fn a_suite_refuses_a_case_on_the_wrong_kind_of_device() {
    let workspace = hosted();
    let built = workspace.shell("cargo test --test gpu --no-run").exits(0);
    // cargo's last line ends with the path of the binary, in parentheses.
    let (_, rest) = built.stderr.rsplit_once('(').unwrap();
    let suite = rest.trim().trim_end_matches(')');
    let run = |test: &str| {
        workspace.shell(&format!(
            "GPUTEST_IN_PROCESS=1 NEXTEST_BINARY_ID=hosted::gpu NEXTEST_TEST_NAME='{test}' {suite} '{test}'"
        ))
    };
    run("host::doubles(n=1)").exits(0);
    run(&format!("{DEVICE}::doubles(n=1)"))
        .exits(101)
        .says("it needs the host");
    run("host::on_a_gpu").exits(101).says("no adapter host");
}
