//! `perf`. No test here depends on how fast the machine is.

use serde_json::Value;

use crate::junit::read_junit;
use crate::support::{DEVICE, Ran, Workspace};

fn perf(workspace: &Workspace, args: &str) -> Ran {
    workspace.gputest(&format!("perf --profile test -p faulty -b {DEVICE} {args}"))
}

#[test]
fn only_a_right_result_gets_a_time() {
    let workspace = Workspace::fixture();
    workspace.run("-p faulty -o timed").exits(4).says("--category perf");
    let ran = perf(&workspace, "timed --format json").exits(100).says("3 passed, 1 failed");
    let rows: Vec<Value> = serde_json::from_str(&ran.stdout).unwrap();
    let described =
        rows.iter().map(|row| format!("{} {}", row["name"], row["clock"]).replace('"', ""));
    assert_eq!(
        Vec::from_iter(described),
        [
            "timed(kind=in_place) gpu",
            "timed(kind=own_queue) gpu-submissions",
            "timed(kind=right) gpu"
        ]
    );
    let flops =
        rows[2]["flops_per_second"].as_f64().unwrap() * rows[2]["seconds"].as_f64().unwrap();
    assert_eq!(flops.round(), 1000.0);

    perf(&workspace, "'timed(kind=right)'").exits(0).prints("FLOP/s").prints("B/s");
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
    perf(&workspace, "c_after").exits(4).says("gpu.timed");
    perf(&workspace, "c_after -j2").exits(2).says("to itself");
    let idle = workspace.with("FIXTURE_COPIES", "0");
    perf(&idle, "'timed(kind=right)'").exits(100);
}

#[test]
fn a_baseline_gates_a_run() {
    let workspace = Workspace::fixture();
    perf(&workspace, "'timed(kind=right)' --results results.jsonl").exits(0);
    let (header, mut cases) = workspace.results("results.jsonl");
    let mut against = |seconds: f64, name: &str| {
        cases[0]["name"] = name.into();
        for statistic in ["low", "median", "high"] {
            cases[0]["timing"][statistic] = seconds.into();
        }
        workspace.write("baseline.jsonl", format!("\u{feff}{header}\r\n\r\n{}\r\n", cases[0]));
        perf(
            &workspace,
            "'timed(kind=right)' --baseline baseline.jsonl --results r.jsonl --junit r.xml",
        )
    };
    against(100.0, "timed(kind=right)").exits(0);
    workspace.gputest("merge r.jsonl").exits(0);
    assert_eq!(read_junit(&workspace, "r.xml").failures, 0);
    against(1e-12, "timed(kind=right)").exits(100).prints("SLOWER").says("0 passed, 1 failed");
    workspace.gputest("merge r.jsonl").exits(100).says("where the baseline has 0.001 ns");
    assert_eq!(read_junit(&workspace, "r.xml").failures, 1);
    workspace.gputest("expect r.jsonl").says("only its time is at fault");
    workspace.gputest("--failed r.jsonl").says("failed under `perf`");
    against(100.0, "another").exits(2).says("no timing for any");
    perf(&workspace, "timed --baseline Cargo.toml")
        .exits(2)
        .says("Cargo.toml:1: not a results file");
}
