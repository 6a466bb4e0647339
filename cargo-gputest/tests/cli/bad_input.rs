//! Each mistake gets its exit code, its cause and a next step.

use std::os::unix::fs::PermissionsExt;

use crate::support::Workspace;

#[test]
fn bad_arguments_are_refused() {
    let workspace = Workspace::fixture();
    let deep = format!("list 'ADD(ne={}1{})'", "[".repeat(100), "]".repeat(100));
    let long = format!("list {}", "A".repeat(5000));
    for (args, cause, next) in [
        ("list 'ADD(ne=[1,2)'", "[", "in quotes"),
        ("list 'ADD(type=f16'", "(", "in quotes"),
        ("list -o ''", "holds no term", "leave the flag out"),
        ("list @nowhere", "cannot read nowhere", "check the path"),
        (
            "list --category smok",
            "no category `smok`",
            "smoke, extended, regression",
        ),
        ("list --params '('", "unclosed group", "--help"),
        ("list --partition hash:3/2", "hash:M/N", "from 1 to N"),
        (
            "list -p kernel",
            "no package matches `kernel`",
            "faulty, hazards, kernels",
        ),
        ("-b vulcan", "vulcan", "vulkan"),
        ("--seed x", "--seed", "`random`"),
        ("--timeout 0", "--timeout", "number of seconds"),
        ("--subgroup-width 3", "--subgroup-width", "power of two"),
        (
            "--archive-file Cargo.toml",
            "cannot use the archive",
            "cargo gputest archive",
        ),
        (&deep, "8", "a term is"),
        (&long, "4096", "a term is"),
    ] {
        workspace.gputest(args).exits(2).says(cause).says(next);
    }
    workspace
        .run("-o relu -- --no-such-flag")
        .exits(2)
        .says("--no-such-flag");
}

#[test]
fn a_broken_configuration_is_refused() {
    let workspace = Workspace::fixture();
    let expect = "[[expect]]\ncases = ['relu']\nresult = 'skip'\n";
    for (text, cause) in [
        ("[devices\n", "line 1"),
        ("[devices]\nsofware = 'never'\n", "unknown field `sofware`"),
        ("<<<<<<< HEAD\n[devices]\n=======\n", "<<<<<<<"),
        ("[category.smoke]\ninclude = ['relu(']\n", "line 2"),
        (expect, "missing field `reason`"),
    ] {
        workspace.write("gputest.toml", text);
        workspace
            .gputest("list")
            .exits(2)
            .says("gputest.toml")
            .says(cause);
    }
}

/// A kind of file that people edit or pass around.
struct TextFile {
    name: &'static str,
    /// The arguments of a command that reads it.
    args: &'static str,
    /// What that command says only if it has understood the file.
    understood: &'static str,
}

const TEXT_FILES: [TextFile; 4] = [
    TextFile {
        name: "gputest.toml",
        args: "run -o relu(n=1),ADD_ID",
        understood: "1 skipped: naïve",
    },
    TextFile {
        name: "gputest.lock",
        args: "lock --check",
        understood: "Up to date",
    },
    TextFile {
        name: "terms.txt",
        args: "run -o @terms.txt",
        understood: "2 passed, 0 failed, 1 skipped",
    },
    TextFile {
        name: "results.jsonl",
        args: "merge results.jsonl",
        understood: "2 passed, 0 failed, 1 skipped",
    },
];

/// Makes a workspace that has each of [`TEXT_FILES`].
fn with_text_files() -> Workspace {
    let workspace = Workspace::fixture();
    let skip = "[[expect]]\ncases = ['relu(n=1)']\nresult = 'skip'\nreason = 'naïve'\n";
    workspace.write("gputest.toml", skip);
    workspace.write(
        "terms.txt",
        "# naïve\nrelu(n=1)\nrelu(n=63), ADD_ID # no parameters\n",
    );
    workspace.gputest("lock").exits(0);
    workspace.run("-o @terms.txt").exits(0);
    workspace
}

#[test]
fn marks_line_ends_and_spaces_change_no_file() {
    let workspace = with_text_files();
    for file in TEXT_FILES {
        let clean = workspace.read(file.name);
        let control = workspace.gputest(file.args).exits(0).says(file.understood);
        for saved in [
            format!("\u{feff}{}", clean.trim_end().replace('\n', "\r\n")),
            format!("\u{feff}\r\n{}", clean.replace('\n', " \t\r\n \n\r\n  ")),
        ] {
            workspace.write(file.name, saved);
            let ran = workspace.gputest(file.args).exits(0).says(file.understood);
            assert_eq!(ran.stdout, control.stdout);
        }
    }
}

/// Windows PowerShell's `>` writes UTF-16.
#[test]
fn a_file_in_utf_16_is_refused_by_name() {
    let workspace = with_text_files();
    for file in TEXT_FILES {
        let clean = workspace.read(file.name);
        let text = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
        let utf_16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        workspace.write(file.name, utf_16);
        workspace
            .gputest(file.args)
            .exits(2)
            .says(file.name)
            .says("save the file as UTF-8");
        workspace.write(file.name, clean);
    }
}

#[test]
fn a_term_in_the_configuration_is_judged_against_the_whole_workspace() {
    let workspace = Workspace::fixture();
    workspace.gputest("lock --workspace").exits(0);
    workspace.write("gputest.toml", "[category.nightly]\ninclude = ['scan']\n");
    workspace.gputest("list -p kernels").exits(0);
    workspace.write("gputest.toml", "[category.nightly]\ninclude = ['scna']\n");
    workspace
        .gputest("list -p kernels")
        .exits(2)
        .says("`scna` under [category.nightly]")
        .says("scan");
}

#[test]
fn a_missing_or_old_nextest_is_named() {
    let workspace = Workspace::fixture();
    workspace
        .gputest("archive --archive-file a.tar.zst")
        .exits(0);
    // A run from an archive needs no cargo, so `PATH` can be without it.
    let bin = workspace.path("bin");
    let workspace = workspace.with("PATH", bin.to_str().unwrap());
    let install = "cargo install cargo-nextest";
    workspace
        .gputest("--archive-file a.tar.zst")
        .exits(2)
        .says("not installed")
        .says(install);

    workspace.write(
        "bin/cargo-nextest",
        "#!/bin/sh\necho cargo-nextest 0.9.50\n",
    );
    std::fs::set_permissions(bin.join("cargo-nextest"), PermissionsExt::from_mode(0o755)).unwrap();
    workspace
        .gputest("--archive-file a.tar.zst")
        .exits(2)
        .says("0.9.50 is too old")
        .says(install);
}

#[test]
fn no_workspace_and_no_suite_are_named() {
    let workspace = Workspace::empty();
    workspace
        .gputest("")
        .exits(2)
        .says("Cargo.toml")
        .says("--manifest-path");
    workspace.write("Cargo.toml", "[package]\nname = 'bare'\nedition = '2024'\n");
    workspace.write("src/lib.rs", "");
    workspace
        .gputest("")
        .exits(2)
        .says("no GPU test suite in bare")
        .says("cargo gputest init");
}

#[test]
fn a_name_declared_twice_says_where() {
    let workspace = Workspace::fixture().with("FIXTURE_SIZES", "5,5");
    workspace
        .gputest("list")
        .exits(2)
        .says("relu(n=5)")
        .says("tests/gpu.rs:");
}
