//! Eight shards on runners with no checkout, and each thing that can go wrong between them.

use serde_json::{Value, json};

use crate::archives::runner_for;
use crate::junit::{read_junit, verdicts};
use crate::support::{CLI, DEVICE, Ran, Workspace, eventually};

/// A runner on which every shard has gone well, and left `1.jsonl` to `8.jsonl`.
struct Fleet {
    runner: Workspace,
}

impl Fleet {
    fn start(config: &str) -> Self {
        let workspace = Workspace::fixture();
        workspace.write("gputest.toml", config);
        let fleet = Self {
            runner: runner_for(&workspace, ""),
        };
        for index in 1..=8 {
            fleet
                .shard(index, &format!("{index}.jsonl"), &format!("-b {DEVICE}"))
                .exits(0);
        }
        fleet
    }

    fn shard(&self, index: u32, file: &str, args: &str) -> Ran {
        self.runner
            .shell(&format!("{} {args}", Self::line(index, file)))
    }

    fn line(index: u32, file: &str) -> String {
        format!(
            "cargo-gputest --archive-file gpu.tar.zst --partition hash:{index}/8 --results {file}"
        )
    }

    /// Merges the good shards, with `files` in the place of the third.
    fn merge(&self, files: &str) -> Ran {
        let others = [1, 2, 4, 5, 6, 7, 8]
            .map(|index| format!("{index}.jsonl"))
            .join(" ");
        self.runner.gputest(&format!(
            "merge {others} {files} --results all.jsonl --junit all.xml"
        ))
    }

    /// The fault is named on the console and in both files, and the merged file is never green.
    #[track_caller]
    fn assert_caught(&self, files: &str, words: &str) {
        self.merge(files).exits(12).says(words);
        assert!(read_junit(&self.runner, "all.xml").errors > 0);
        assert!(self.runner.read("all.xml").contains(words));
        self.runner.gputest("merge all.jsonl").exits(12).says(words);
    }

    /// Makes a shard's results those of a card, under some label.
    fn move_to_card(&self, index: u32, model: &str, label: &str) {
        let file = format!("{index}.jsonl");
        let (mut run, cases) = self.runner.results(&file);
        let device = &mut run["devices"][0];
        let old_label = device["label"].to_string();
        device["name"] = json!(model);
        device["software"] = json!(false);
        let mut text = format!("{run}\n");
        for case in cases {
            text += &format!("{case}\n");
        }
        // The label is in `planned` and in every case too.
        let new_label = json!(label).to_string();
        self.runner
            .write(&file, text.replace(&old_label, &new_label));
    }
}

#[test]
fn eight_shards_are_green_only_without_any_fault() {
    let fleet = Fleet::start("");
    let runner = &fleet.runner;
    let control = fleet
        .merge("3.jsonl")
        .exits(0)
        .says("every device skipped 1 case");
    assert_eq!(control.stdout, "needs_too_much\n");
    let name = |case: &Value| case["name"].as_str().unwrap().to_owned();
    let mut merged: Vec<_> = runner.results("all.jsonl").1.iter().map(name).collect();
    merged.sort();
    assert_eq!(merged, runner.list("--archive-file gpu.tar.zst"));
    assert_eq!(verdicts(&read_junit(runner, "all.xml")).len(), merged.len());
    runner.gputest("merge all.jsonl").exits(0);

    fleet.assert_caught("", "is missing shard 3/8");

    // A runner may be killed between two lines, within one, or before its first is whole.
    let whole = runner.read("3.jsonl");
    let last_line = whole.trim_end().rfind('\n').unwrap() + 1;
    for (kept, words) in [
        (last_line, "did not finish: cut.jsonl has results for only"),
        (last_line + 40, "its last line is cut off"),
        (40, "cut.jsonl ends before its first line does"),
        (0, "cut.jsonl ends before its first line does"),
    ] {
        runner.write("cut.jsonl", &whole[..kept]);
        fleet.assert_caught("cut.jsonl", words);
        fleet.merge("cut.jsonl 3.jsonl").exits(0).says("cut.jsonl");
    }
    runner.write("cut.jsonl", &whole[..last_line + 40]);
    fleet
        .merge("cut.jsonl 3.jsonl")
        .exits(0)
        .says("3.jsonl replaces cut.jsonl as shard 3/8");

    // Each of these shards is green on its own, and does not belong with the others.
    let odd = Fleet::line(3, "odd.jsonl");
    for (line, words) in [
        (
            format!("FIXTURE_SIZES=1,2 {odd} -b {DEVICE}"),
            "odd.jsonl has a different catalog",
        ),
        (
            format!("{odd} -b {DEVICE} --exclude-ops relu"),
            "odd.jsonl has a different selection",
        ),
        (
            format!("{odd} -b {DEVICE} --seed 1"),
            "odd.jsonl has a different seed",
        ),
        (format!("{odd} -b {DEVICE} -- -E 'none()'"), "were selected"),
        (format!("{odd} -b gl-sw0"), "is missing shard 3/8"),
    ] {
        runner.shell(&line).exits(0);
        fleet.assert_caught("odd.jsonl", words);
    }

    // The loader hides every driver but lavapipe, as if this runner's had broken.
    runner
        .shell(&format!("VK_LOADER_DRIVERS_SELECT='lvp*' {odd} -b vulkan"))
        .exits(0);
    fleet.assert_caught("odd.jsonl", "odd.jsonl (shard 3/8) fell back on software");
    runner
        .gputest("merge odd.jsonl")
        .exits(12)
        .says("name the adapter by label");
    // One model is one class, whatever its labels.
    for index in 1..=8 {
        fleet.move_to_card(index, "Card", &format!("vulkan{}", index % 2));
    }
    fleet.merge("3.jsonl").exits(0);
    fleet.assert_caught("odd.jsonl", "Card is missing shard 3/8");

    // A shard that cannot start leaves no earlier job's file to be taken for its own.
    fleet.shard(3, "3.jsonl", "-b vulkan9").exits(11);
    assert!(!runner.path("3.jsonl").exists());
}

#[test]
fn the_archives_configuration_requires_and_pools_classes() {
    let fleet = Fleet::start(
        "[merge]\nrequire = [{ device = 'Card*', os = 'linux' }]\npool.cards = [{ device = 'Card [AB]' }, { device = 'Card C' }]\n",
    );
    fleet.assert_caught("3.jsonl", "no results are from the required");
    for index in 1..=8 {
        fleet.move_to_card(index, "Card C", "vulkan0");
    }
    fleet.move_to_card(3, "Card [AB]", "vulkan0");
    fleet.merge("3.jsonl").exits(0).says("(vulkan cards)");
    fleet.move_to_card(3, "Card D", "vulkan0");
    fleet.assert_caught("3.jsonl", "vulkan cards is missing shard 3/8");

    // A gputest.toml beside the merge replaces the rules that the files carry.
    fleet
        .runner
        .write("gputest.toml", "merge.pool.any = [{ device = 'Card*' }]");
    fleet.merge("3.jsonl").exits(0).says("(vulkan any)");
}

#[test]
fn shards_of_two_builds_are_not_one_run() {
    let workspace = Workspace::fixture();
    let shard = |index: u32, file: &str, source: &str| {
        let args =
            format!("-b {DEVICE} -o relu --partition hash:{index}/2 --results {file} {source}");
        workspace.gputest(&args).exits(0);
    };
    workspace
        .gputest("archive --archive-file a.tar.zst")
        .exits(0);
    shard(1, "here1", "");
    workspace.write(
        "gputest.toml",
        "# This changes the archive, and no setting.",
    );
    workspace
        .gputest("archive --archive-file b.tar.zst")
        .exits(0);
    shard(1, "a1", "--archive-file a.tar.zst");
    shard(2, "a2", "--archive-file a.tar.zst");
    shard(2, "b2", "--archive-file b.tar.zst");
    workspace.gputest("merge a1 a2").exits(0);
    workspace
        .gputest("merge a1 b2")
        .exits(12)
        .says("a1 has a different archive");

    shard(2, "here2", "");
    workspace.gputest("merge here1 here2").exits(0);
    workspace.write("gputest.toml", "devices.software = 'never'");
    shard(2, "here2", "");
    workspace
        .gputest("merge here1 here2")
        .exits(12)
        .says("here1 has a different gputest.toml");
}

#[test]
fn a_merge_in_which_nothing_was_sanitized_is_not_green() {
    let workspace = Workspace::fixture();
    workspace.run("-o ADD_ID --sanitize").exits(0);
    workspace
        .gputest("merge results.jsonl")
        .exits(0)
        .says("1 sanitized");
    let (run, mut cases) = workspace.results("results.jsonl");
    cases[0]["sanitizer"] = json!({ "reasons": ["it has its own pipelines"] });
    workspace.write("results.jsonl", format!("{run}\n{}\n", cases[0]));
    workspace
        .gputest("merge results.jsonl")
        .exits(4)
        .says("no case was sanitized");
}

#[test]
fn a_runner_that_is_killed_is_named() {
    let workspace = Workspace::fixture();
    let mut command = workspace.command(CLI);
    command.args([
        "-p",
        "faulty",
        "-b",
        DEVICE,
        "-j1",
        "--timeout",
        "3",
        "--results",
        "r.jsonl",
    ]);
    let mut runner = command
        .args(["-o", "a_before,b_fault(kind=hang)"])
        .spawn()
        .unwrap();
    let results = || std::fs::read_to_string(workspace.path("r.jsonl")).unwrap_or_default();
    // After the header and the three cases of `a_before`, the run hangs in its last case.
    while results().lines().count() < 4 && runner.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    runner.kill().unwrap();
    runner.wait().unwrap();
    workspace
        .gputest("merge r.jsonl")
        .exits(12)
        .says("only 3 of 4 cases");
    eventually(|| workspace.processes().is_empty());
}

#[test]
fn a_second_try_does_not_hide_the_first_ones_failure() {
    let workspace = Workspace::fixture();
    let run = |file| {
        workspace.gputest(&format!(
            "-p faulty -o second_try -b {DEVICE} --results {file}"
        ))
    };
    run("first.jsonl").exits(100);
    run("second.jsonl").exits(0);
    let merged = workspace.gputest("merge second.jsonl first.jsonl --results results.jsonl");
    merged
        .exits(100)
        .says("was `fail` in first.jsonl")
        .says("never written");
    assert_eq!(workspace.statuses(), ["second_try flaky"]);

    workspace
        .gputest("merge first.jsonl --results first.jsonl")
        .exits(2)
        .says("read and written");
    workspace
        .gputest("merge first.jsonl Cargo.toml")
        .exits(2)
        .says("Cargo.toml:1: not a results");
    workspace
        .gputest("merge first.jsonl '*.none'")
        .exits(2)
        .says("cannot read *.none");
}
