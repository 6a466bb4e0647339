//! That the exit code and every file tell one story, and that no old file tells another.

use crate::junit::read_junit;
use crate::support::{DEVICE, Ran, Workspace};

/// Asserts that `results.jsonl` and `junit.xml` say what `exit` does, to `merge`, on the page, and
/// once more after merging. Returns the first merge.
#[track_caller]
pub fn assert_one_verdict(workspace: &Workspace, exit: i32) -> Ran {
    let merge = "merge results.jsonl --results merged.jsonl --junit merged.xml";
    let merged = workspace.gputest(merge).exits(exit);
    workspace.gputest("merge merged.jsonl").exits(exit);
    for (results, junit) in [
        ("results.jsonl", "junit.xml"),
        ("merged.jsonl", "merged.xml"),
    ] {
        let report = read_junit(workspace, junit);
        assert_eq!(report.failures + report.errors == 0, exit == 0, "{junit}");
        workspace
            .gputest(&format!("report {results} --html page.html"))
            .exits(0);
        let is_green = workspace
            .read("page.html")
            .contains(r#"GPU tests: <span class="good">"#);
        assert_eq!(is_green, exit == 0, "the page of {results}");
    }
    merged
}

#[test]
fn every_way_to_end_has_one_verdict() {
    let workspace = Workspace::fixture();
    for (args, exit) in [
        ("-o ADD_ID", 0),
        ("-o ADD_ID -- --no-such-flag", 2),
        ("-o needs_too_much", 4),
        ("-o ADD_ID -- -E 'none()'", 4),
        ("-p hazards -o no_kernel --sanitize", 4),
        ("-o relu -- n=1", 12),
        ("-p faulty -o 'drops_tail(n=1)'", 100),
    ] {
        workspace
            .run(&format!("--junit junit.xml {args}"))
            .exits(exit);
        assert_one_verdict(&workspace, exit);
    }
}

#[test]
fn junit_that_cannot_be_written_leaves_no_green_results() {
    let workspace = Workspace::fixture();
    workspace.run("-o ADD_ID").exits(0);
    // /dev/full can be opened, and fails only when it is written.
    workspace
        .gputest("merge results.jsonl --results all.jsonl --junit /dev/full")
        .exits(2);
    workspace
        .gputest("merge all.jsonl")
        .exits(2)
        .says("cannot write /dev/full");
    workspace
        .gputest("merge results.jsonl --results /dev/full --junit all.xml")
        .exits(2);
    assert!(!workspace.path("all.xml").exists());
    workspace.run("-o ADD_ID --junit /dev/full").exits(2);
    workspace
        .gputest("merge results.jsonl")
        .exits(2)
        .says("cannot write /dev/full");
}

#[test]
fn an_early_error_leaves_no_old_file_green() {
    let workspace = Workspace::fixture();
    workspace.run("-o ADD_ID --junit junit.xml").exits(0);
    let green = workspace.read("results.jsonl");
    let write_old = || {
        workspace.write("old.jsonl", &green);
        workspace.write("old.xml", workspace.read("junit.xml"));
    };
    for (args, exit) in [
        ("--seed x", 2),
        ("run --no-such-flag", 2),
        ("-o @missing", 2),
        ("--failed missing", 2),
        ("-o no_such_case", 4),
        ("-o ADD_ID --locked", 10),
        ("-o ADD_ID -b vulkan9", 11),
        ("perf -j2", 2),
        ("perf --baseline missing", 2),
        ("merge missing", 2),
        ("merge", 2),
        ("--junit", 2),
    ] {
        write_old();
        workspace
            .gputest(&format!("{args} --results old.jsonl --junit=old.xml"))
            .exits(exit)
            .says("old.jsonl, so that file was marked as old")
            .says("old.xml, so that file was removed");
        assert!(!workspace.path("old.xml").exists(), "{args}");
        workspace
            .gputest("merge old.jsonl")
            .exits(12)
            .says("these results are old")
            .says("1 passed");
    }
    // A file that is marked already gets no second line.
    workspace.gputest("--seed x --results old.jsonl").exits(2);
    assert_eq!(
        workspace
            .read("old.jsonl")
            .matches("these results are old")
            .count(),
        1
    );
    // A shard's file would pass for another try, and a file without a last newline takes no line.
    for (old, args) in [(&*green, "--partition hash:1/1"), (green.trim_end(), "")] {
        workspace.write("old.jsonl", old);
        workspace
            .gputest(&format!("-o @missing --results old.jsonl {args}"))
            .exits(2);
        assert!(!workspace.path("old.jsonl").exists(), "{args}");
    }

    // These were never going to write.
    for args in ["--help", "list", "report"] {
        write_old();
        workspace.gputest(&format!("{args} --results old.jsonl"));
        assert_eq!(workspace.read("old.jsonl"), green, "{args}");
    }
    // Removing a link would leave the green file behind it, so that file is emptied.
    std::os::unix::fs::symlink("old.xml", workspace.path("link")).unwrap();
    workspace.gputest("-o @missing --junit link").exits(2);
    assert_eq!(workspace.read("link"), "");
    for args in [
        "report missing",
        "report",
        "report results.jsonl --bogus",
        "reprot results.jsonl",
    ] {
        workspace
            .gputest("report results.jsonl --html old.html")
            .exits(0);
        workspace
            .gputest(&format!("{args} --html old.html"))
            .exits(2)
            .says("was removed");
        assert!(!workspace.path("old.html").exists(), "{args}");
    }
    workspace
        .run("-o ADD_ID --junit junit.xml")
        .exits(0)
        .never_says("was to replace");
}

#[test]
fn an_early_error_touches_no_file_of_another_kind() {
    let workspace = Workspace::fixture();
    workspace.run("-o ADD_ID --junit junit.xml").exits(0);
    workspace
        .gputest("report results.jsonl --html page.html")
        .exits(0);
    workspace.write("notes.txt", "mine\n");
    workspace.write(
        "other.xml",
        r#"<?xml version="1.0"?><testsuites name="other"/>"#,
    );
    let names = [
        "results.jsonl",
        "junit.xml",
        "page.html",
        "notes.txt",
        "other.xml",
    ];
    let before = names.map(|name| workspace.read(name));
    let runs = [
        "--bogus",
        "-o @missing --partition hash:1/1",
        "merge",
        "merge missing",
    ];
    for (commands, flag, own) in [
        (&runs[..], "--results", "results.jsonl"),
        (&runs[..], "--junit", "junit.xml"),
        (&["report", "report missing"][..], "--html", "page.html"),
    ] {
        for command in commands {
            for name in names.into_iter().filter(|name| *name != own) {
                let args = format!("{command} {flag} {name}");
                workspace
                    .gputest(&args)
                    .exits(2)
                    .never_says("was to replace");
                assert_eq!(names.map(|name| workspace.read(name)), before, "{args}");
            }
        }
    }
    // This is what `merge --junit *.jsonl` comes to when the name for --junit is forgotten.
    workspace.write("second.jsonl", &before[0]);
    workspace
        .gputest("merge --junit results.jsonl second.jsonl")
        .exits(2)
        .says("another name");
    assert_eq!(workspace.read("results.jsonl"), before[0]);
}

#[test]
fn a_file_of_failures_is_replaced_only_by_a_whole_run() {
    let workspace = Workspace::fixture();
    workspace.run("-p faulty -o second_try").exits(100);
    let failures = workspace.read("results.jsonl");
    for (args, exit) in [
        ("--seed 1", 2),
        ("-o no_such_case", 4),
        ("-- --no-such-flag", 2),
    ] {
        workspace
            .run(&format!("--failed results.jsonl {args}"))
            .exits(exit);
        assert_eq!(workspace.read("results.jsonl"), failures, "{args}");
    }
    let onto_itself = format!("-b {DEVICE} --failed results.jsonl --junit results.jsonl");
    workspace
        .gputest(&onto_itself)
        .exits(2)
        .says("both read and written");
    workspace.run("--failed results.jsonl").exits(0);
    assert_eq!(workspace.statuses(), ["second_try pass"]);
    assert!(!workspace.path("results.jsonl.new").exists());
}
