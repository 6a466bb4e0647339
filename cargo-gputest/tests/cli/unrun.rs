//! A test that would never run is an error or a warning, however it is written.

use crate::archives::runner_for;
use crate::support::Workspace;

/// The package `lost` has a target for each mistake, and a feature that makes the mistake.
fn with_lost() -> Workspace {
    Workspace::package("lost")
}

#[test]
fn look_alikes_are_no_mistake_and_every_suite_runs_or_is_named() {
    let workspace = with_lost();
    workspace.write("gputest.toml", "strict = true\n");
    workspace
        .run("")
        .exits(0)
        .never_says("warning")
        .says("lost::gated is left out")
        .says("big");
    assert_eq!(workspace.statuses(), ["exported pass", "in_suite pass"]);
    workspace.gputest("doctor").exits(0);
    workspace
        .shell("cargo test --lib --test suite")
        .exits(0)
        .never_says("never runs");

    workspace
        .run("--features big")
        .exits(0)
        .never_says("left out");
    assert_eq!(
        workspace.statuses(),
        ["exported pass", "gated pass", "in_suite pass"]
    );
}

#[test]
fn a_target_that_would_run_none_of_its_cases_is_an_error() {
    let workspace = with_lost();
    for (target, place) in [
        ("nested", "tests/nested/deep/case.rs"),
        ("renamed", "tests/renamed.rs"),
        ("generated", "tests/generated.rs"),
        ("mainless", "tests/mainless.rs"),
        ("harnessed", "tests/harnessed.rs"),
    ] {
        let target_name = format!("`{target}` holds GPU tests");
        workspace
            .run(&format!("--features {target}"))
            .exits(2)
            .says(&target_name)
            .says(place);
    }
    workspace
        .gputest("doctor --features nested")
        .exits(2)
        .prints("FAIL suites");
    workspace
        .gputest("archive --features nested --archive-file a.tar.zst")
        .exits(2);
    assert!(!workspace.path("a.tar.zst").exists());
}

#[test]
fn a_misplaced_test_is_a_warning_that_an_archive_keeps() {
    let workspace = with_lost();
    workspace.write(
        "lost/tests/nested/forgotten.rs",
        "#[gputest]\nfn unread(gpu: &Gpu) {}\n",
    );
    // Without `big` a suite is left out, which might be the one to name the library.
    let runner = runner_for(&workspace, "--features misplaced,big");
    for ran in [
        workspace.gputest("list --features misplaced,big"),
        runner.gputest("list --archive-file gpu.tar.zst"),
    ] {
        // The library's unit tests are a suite, which runs only what is under `#[cfg(test)]`.
        let ran = ran.exits(0).prints("among_unit_tests");
        let ran = ran.never_says("`among_unit_tests`");
        let ran = ran
            .says("`unlinked` at lost/src/unnamed.rs")
            .never_says("`exported`");
        ran.says("`stray` in lost/tests/suite.rs")
            .says("lost/tests/nested/forgotten.rs");
    }
    workspace
        .gputest("doctor --features misplaced,big")
        .exits(0)
        .prints("warn tests");
    workspace.write("gputest.toml", "strict = true\n");
    workspace
        .gputest("doctor --features misplaced,big")
        .exits(100)
        .prints("FAIL tests");
}

#[test]
fn plain_runners_fail_on_a_misplaced_test_only_when_strict() {
    let workspace = with_lost();
    let run = |runner: &str| {
        workspace.shell(&format!(
            "cargo {runner} --features misplaced --test suite 2>&1"
        ))
    };
    run("test").exits(0).prints("`stray`");
    run("nextest run").exits(0);
    workspace.write("gputest.toml", "strict = true\n");
    run("test").exits(101).prints("`stray`");
    run("nextest run").exits(100).prints("`stray`");
}

#[test]
fn a_unit_test_that_is_not_run_is_still_a_warning() {
    let workspace = with_lost();
    // Nothing in this source looks like a case, so the program's unit tests are no suite.
    let program = "fn main() {}\n#[cfg(test)]\nlost::case!(from_a_macro);\n";
    workspace.write("lost/src/main.rs", program);
    let example =
        "fn main() {}\n#[cfg(test)]\n#[lost::check]\nfn in_an_example(_: &lost::Gpu) {}\n";
    workspace.write("lost/examples/demo.rs", example);
    workspace
        .gputest("list")
        .exits(0)
        .says("`from_a_macro` at lost/src/main.rs")
        .says("`in_an_example` at lost/examples/demo.rs");
}

#[test]
fn a_forgotten_file_is_a_warning_wherever_it_lies_and_test_data_is_none() {
    const CASE: &str = "#[gputest]\nfn unread(gpu: &Gpu) {}\n";
    let workspace = with_lost();
    let elsewhere = "[[test]]\nname = 'elsewhere'\npath = 'gpu/main.rs'\nharness = false\n";
    workspace.write(
        "lost/Cargo.toml",
        workspace.read("lost/Cargo.toml") + elsewhere,
    );
    let suite = r#"
        macro_rules! discard { ($($any:tt)*) => {} }
        use discard as elsewhere;
        elsewhere! {
            mod in_macro;
        }
        const _: [&str; 3] = ["tests/pass/*.rs", "src/**/*.rs", include_str!("template.rs")];
        // #[path = "add.rs"] mod add;
        gputest_runtime::main!();
    "#;
    workspace.write("lost/gpu/main.rs", suite);
    workspace.write("lost/tests/ui/bad.stderr", "");
    workspace.write("lost/tests/inner/Cargo.toml", "");
    for data in [
        "gpu/in_macro.rs",
        "gpu/template.rs",
        "templates/first.rs",
        "tests/inner/tests/gpu.rs",
        "tests/pass/good.rs",
        "tests/ui/bad.rs",
    ] {
        workspace.write(&format!("lost/{data}"), CASE);
    }
    workspace.gputest("list").exits(0).never_says("never run");

    let forgotten = [
        "gpu/add.rs",
        "src/tests.rs",
        "tests/nested/ops/add.rs",
        "tests/ops/add.rs",
    ];
    for file in forgotten {
        workspace.write(&format!("lost/{file}"), CASE);
    }
    let mut ran = workspace.gputest("list").exits(0);
    for file in forgotten {
        ran = ran.says(&format!("the GPU tests in lost/{file} never run"));
    }
}
