//! `perf`. No test here depends on how fast the machine is.

use serde_json::Value;

use crate::junit::read_junit;
use crate::reports::assert_one_verdict;
use crate::support::{DEVICE, Ran, Workspace};

fn perf(workspace: &Workspace, args: &str) -> Ran {
    workspace.gputest(&format!("perf --profile test -p faulty -b {DEVICE} {args}"))
}

#[test]
fn the_hosts_clock_can_be_asked_for() {
    let args = "'timed(kind=right),timed(kind=own_queue)' --host-clock --format json";
    let ran = perf(&Workspace::fixture(), args).exits(0);
    let rows: Vec<Value> = serde_json::from_str(&ran.stdout).unwrap();
    let clocks: Vec<&Value> = rows.iter().map(|row| &row["clock"]).collect();
    assert_eq!(clocks, ["host", "host"]);
}

#[test]
fn only_a_right_result_gets_a_time() {
    let workspace = Workspace::fixture();
    workspace
        .run("-p faulty -o timed")
        .exits(4)
        .says("--category perf");
    let ran = perf(&workspace, "timed --format json")
        .exits(100)
        .says("3 passed, 1 failed");
    let rows: Vec<Value> = serde_json::from_str(&ran.stdout).unwrap();
    let mut clocks = Vec::new();
    for row in &rows {
        let name = row["name"].as_str().unwrap();
        let clock = row["clock"].as_str().unwrap();
        clocks.push(format!("{name} {clock}"));
    }
    assert_eq!(
        clocks,
        [
            "timed(kind=in_place) gpu",
            "timed(kind=own_queue) gpu-submissions",
            "timed(kind=right) gpu"
        ]
    );
    let flops =
        rows[2]["flops_per_second"].as_f64().unwrap() * rows[2]["seconds"].as_f64().unwrap();
    assert_eq!(flops.round(), 1000.0);

    perf(&workspace, "'timed(kind=right)'")
        .exits(0)
        .prints("FLOP/s")
        .prints("B/s");
    perf(&workspace, "'timed(kind=right)' --format csv")
        .exits(0)
        .prints("device,model,")
        .prints(",\"llvmpipe (");
    workspace.run("-p faulty -o 'timed(kind=right)'").exits(0);
    assert!(workspace.records()["timed(kind=right)"]["timing"].is_null());
}

#[test]
fn timing_nothing_is_not_green() {
    let workspace = Workspace::fixture();
    perf(
        &workspace,
        "c_after --results results.jsonl --junit junit.xml",
    )
    .exits(4)
    .says("gpu.timed");
    assert_one_verdict(&workspace, 4);
    let known = "[[expect]]\ncases = ['timed(kind=wrong)']\nresult = 'fail'\nreason = 'known'";
    workspace.write("gputest.toml", known);
    perf(&workspace, "'timed(kind=wrong)'")
        .exits(4)
        .says("gpu.timed");
    perf(&workspace, "c_after -j2").exits(2).says("to itself");
    // Timed work that submits nothing fails its case.
    let idle = workspace.with("FIXTURE_COPIES", "0");
    perf(&idle, "'timed(kind=right)'").exits(100);
}

#[test]
fn a_baseline_gates_a_run() {
    let workspace = Workspace::fixture();
    perf(&workspace, "'timed(kind=right)' --results results.jsonl").exits(0);
    let (header, mut cases) = workspace.results("results.jsonl");
    // Runs beside a baseline that has one timing, and that a Windows editor has saved.
    let mut against = |seconds: f64, name: &str| {
        cases[0]["name"] = name.into();
        for statistic in ["low", "median", "high"] {
            cases[0]["timing"][statistic] = seconds.into();
        }
        workspace.write(
            "baseline.jsonl",
            format!("\u{feff}{header}\r\n\r\n{}\r\n", cases[0]),
        );
        perf(
            &workspace,
            "'timed(kind=right)' --baseline baseline.jsonl --results r.jsonl --junit r.xml",
        )
    };
    against(100.0, "timed(kind=right)").exits(0);
    workspace.gputest("merge r.jsonl").exits(0);
    assert_eq!(read_junit(&workspace, "r.xml").failures, 0);
    let slower = against(1e-12, "timed(kind=right)")
        .exits(100)
        .prints("SLOWER")
        .says("0 passed, 1 failed");
    workspace.shell(slower.rerun()).exits(100).prints("SLOWER");
    workspace
        .gputest("merge r.jsonl")
        .exits(100)
        .says("where the baseline has 0.001 ns");
    assert_eq!(read_junit(&workspace, "r.xml").failures, 1);
    workspace
        .gputest("expect r.jsonl")
        .says("only its time is at fault");
    workspace
        .gputest("--failed r.jsonl")
        .says("failed under `perf`");
    against(100.0, "another").exits(2).says("no timing for any");
    workspace
        .gputest("merge r.jsonl")
        .exits(2)
        .says("no timing for any");
    assert_eq!(read_junit(&workspace, "r.xml").errors, 1);
    perf(&workspace, "timed --baseline Cargo.toml")
        .exits(2)
        .says("Cargo.toml:1: not a results file");
}

/// Writes `base.jsonl` from a real run: a line for each name, with these quartiles in seconds.
fn write_baseline(workspace: &Workspace, names: &[&str], [low, median, high]: [f64; 3]) -> String {
    if !workspace.path("real.jsonl").exists() {
        perf(workspace, "'timed(kind=right)' --results real.jsonl").exits(0);
    }
    let (header, mut cases) = workspace.results("real.jsonl");
    let mut text = format!("{header}\n");
    for name in names {
        cases[0]["name"] = (*name).into();
        for (statistic, seconds) in [("low", low), ("median", median), ("high", high)] {
            cases[0]["timing"][statistic] = seconds.into();
        }
        text += &format!("{}\n", cases[0]);
    }
    workspace.write("base.jsonl", &text);
    text
}

#[test]
fn only_a_green_run_replaces_its_own_baseline() {
    let workspace = Workspace::fixture();
    let in_place = |more: &str| {
        perf(
            &workspace,
            &format!("{more} --baseline base.jsonl --results ./base.jsonl"),
        )
    };
    let right = "'timed(kind=right)'";
    let fast = write_baseline(&workspace, &["timed(kind=right)"], [1e-12; 3]);
    in_place(right)
        .exits(100)
        .says("is unchanged, since this run is not green")
        .says("are in ./base.jsonl.new, so that is the file to merge or report");
    workspace
        .gputest("merge base.jsonl.new")
        .exits(100)
        .says("slower than the baseline");
    in_place("--failed base.jsonl.new")
        .exits(100)
        .says("are in ./base.jsonl.new.new");
    in_place("no_such_case").exits(4);
    in_place("--seed x").exits(2);
    in_place("--junit base.jsonl").exits(2);
    assert!(!workspace.path("base.jsonl.new").exists());
    assert_eq!(workspace.read("base.jsonl"), fast);

    let slow = write_baseline(&workspace, &["timed(kind=right)"], [100.0; 3]);
    in_place(right).exits(0).never_says("unchanged");
    assert!(workspace.read("base.jsonl") != slow && !workspace.path("base.jsonl.new").exists());
    workspace.gputest("merge base.jsonl").exits(0);
}

#[test]
fn a_run_of_some_cases_drops_no_timing_from_its_baseline() {
    let workspace = Workspace::fixture();
    let both = write_baseline(
        &workspace,
        &["timed(kind=right)", "timed(kind=in_place)"],
        [100.0; 3],
    );
    let files = "--baseline base.jsonl --results base.jsonl";
    perf(&workspace, &format!("'timed(kind=righ*)' {files}"))
        .exits(0)
        .says("would lose 1 timing that this run lacks: timed(kind=in_place) on vulkan");
    assert_eq!(workspace.read("base.jsonl"), both);
    workspace.gputest("merge base.jsonl.new").exits(0);
    perf(&workspace, &format!("{files} --seed x"))
        .exits(2)
        .says("base.jsonl.new, so that file");
    workspace.gputest("merge base.jsonl.new").exits(12);
    assert_eq!(workspace.read("base.jsonl"), both);

    // A case that is new to the baseline is a note, and joins it.
    perf(
        &workspace,
        &format!("timed --exclude-ops 'timed(kind=wrong)' {files} --strict"),
    )
    .exits(0)
    .says("note: the baseline has no timing for 1 case: vulkan-sw0::timed(kind=own_queue)");
    let renewed = workspace.read("base.jsonl");
    assert_eq!(renewed.matches(r#""timing":"#).count(), 3);
    assert_eq!(
        renewed
            .matches("the baseline has no timing for this case")
            .count(),
        1
    );
}

#[test]
fn merge_judges_what_the_shards_timed_and_compared_together() {
    let workspace = Workspace::fixture();
    // The exit codes of the shards in order of size, and that of their merge.
    let exits = |args: &str| {
        let mut codes = Vec::new();
        for index in 1..=2 {
            let shard = format!("{args} --partition hash:{index}/2 --results {index}.jsonl");
            codes.push(perf(&workspace, &shard).code.unwrap());
        }
        codes.sort_unstable();
        let merged = workspace.gputest("merge 1.jsonl 2.jsonl");
        (codes, merged.code.unwrap())
    };
    write_baseline(&workspace, &["timed(kind=right)"], [100.0; 3]);
    assert_eq!(exits("'timed(kind=right)' c_after"), (vec![0, 4], 0));
    let with_a_new_case = "'timed(kind=right)' 'timed(kind=in_place)' --baseline base.jsonl";
    assert_eq!(exits(with_a_new_case), (vec![0, 2], 0));
    write_baseline(&workspace, &["another"], [100.0; 3]);
    assert_eq!(exits(with_a_new_case), (vec![2, 2], 2));
}

#[test]
fn the_baselines_vanished_cases_are_named() {
    let workspace = Workspace::fixture();
    let names = [
        "timed(kind=right)",
        "timed(kind=gone)",
        "timed(kind=in_place)",
    ];
    write_baseline(&workspace, &names, [100.0; 3]);
    let files = "--baseline base.jsonl --results results.jsonl --junit junit.xml";
    perf(&workspace, &format!("'timed(kind=right)' {files}"))
        .exits(0)
        .says("timed(kind=gone): faulty::gpu no longer declares it")
        .says("timed(kind=in_place): the same flags no longer select it");
    assert_one_verdict(&workspace, 0).says("2 timed cases vanished");

    // Other flags leave cases out on purpose.
    perf(&workspace, &format!("'timed(kind=righ*)' {files} --strict"))
        .exits(100)
        .says("1 timed case vanished")
        .never_says("in_place");
    assert_one_verdict(&workspace, 100);
}

#[test]
fn a_shared_runner_may_take_noise_as_a_warning() {
    let workspace = Workspace::fixture();
    // Any real time is far above this median, and only the huge spread excuses it.
    let noisy = write_baseline(&workspace, &["timed(kind=right)"], [1e-12, 1e-12, 1e3]);
    let args = "'timed(kind=right)' --baseline base.jsonl --results base.jsonl";
    perf(&workspace, args).exits(100).prints("NOISY");
    let allowed = perf(&workspace, &format!("{args} --allow-noisy --strict")).exits(0);
    allowed
        .prints("NOISY")
        .says("warning: noisy in")
        .says("is unchanged");
    assert_eq!(workspace.read("base.jsonl"), noisy);
    workspace
        .gputest("merge base.jsonl.new")
        .exits(0)
        .says("1 with warnings");

    write_baseline(&workspace, &["timed(kind=right)"], [1e-12; 3]);
    perf(&workspace, &format!("{args} --allow-noisy"))
        .exits(100)
        .prints("SLOWER");
}
