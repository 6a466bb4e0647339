//! Follows the README and the guides: saves their files, types their commands, and expects their
//! output.

use regex::Regex;

use crate::devices::on_lavapipe_alone;
use crate::new_crate::bare;
use crate::support::{Workspace, repository};

#[test]
fn the_tutorial_does_what_it_says() {
    let workspace = on_lavapipe_alone(bare("tutorial"));
    let text = std::fs::read_to_string(repository().join("docs/tutorial.md")).unwrap();
    assert_eq!(follow(&workspace, &text), 11);
}

#[test]
fn the_guide_to_finding_bugs_does_what_it_says() {
    let workspace = on_lavapipe_alone(bare("guide"));
    workspace.gputest("init").exits(0);
    let text = std::fs::read_to_string(repository().join("docs/finding-bugs.md")).unwrap();
    assert_eq!(follow(&workspace, &text), 5);
}

#[test]
fn the_readme_does_what_it_says() {
    let workspace = on_lavapipe_alone(bare("readme"));
    workspace.gputest("init").exits(0);
    let text = std::fs::read_to_string(repository().join("README.md")).unwrap();
    let text = &text[text.find("```rust").unwrap()..];
    let first_block = text.split("```").nth(1).unwrap();
    let (_info, first_test) = first_block.split_once('\n').unwrap();
    let added = workspace.read("tests/gpu/main.rs");
    assert!(
        first_test.lines().all(|line| added.contains(line)),
        "{added}"
    );
    // The README shows a correct test, and then the report of this mistake in it.
    let with_mistake = text.replacen("n.div_ceil(64)", "n / 64", 1);
    assert_eq!(follow(&workspace, &with_mistake), 2);
}

/// Does what each block of code in `text` says, and returns how many commands it typed.
fn follow(workspace: &Workspace, text: &str) -> usize {
    let mut commands = 0;
    // Prose and code take turns between the fences.
    for block in text.split("```").skip(1).step_by(2) {
        let (info, body) = block.split_once('\n').unwrap();
        match info.split_once(" file=") {
            Some(("diff", file)) => patch(workspace, file, body),
            Some((_, file)) => workspace.write(file, body),
            None => {
                for step in body.split("$ ").skip(1) {
                    type_in(workspace, step);
                    commands += 1;
                }
            }
        }
    }
    commands
}

fn patch(workspace: &Workspace, file: &str, diff: &str) {
    let side = |sign| {
        diff.lines()
            .filter_map(|line| line.strip_prefix(sign))
            .collect::<String>()
    };
    workspace.write(file, workspace.read(file).replace(&side('-'), &side('+')));
}

/// Runs one step, which is a command, then some of the lines that it prints.
fn type_in(workspace: &Workspace, step: &str) {
    let (command, shown) = step.split_once('\n').unwrap();
    let fails = shown.contains("FAIL") || shown.contains("is wrong");
    let code = if fails { 100 } else { 0 };
    let printed = workspace
        .shell(&format!("{command} 2>&1"))
        .exits(code)
        .stdout;
    // Times differ from run to run.
    let seconds = Regex::new(r"\[ *[0-9.]+s\]").unwrap();
    let printed = seconds.replace_all(&printed, "");
    let shown = seconds.replace_all(shown, "");
    for line in shown.lines().filter(|line| *line != "...") {
        assert!(
            printed.lines().any(|found| found == line),
            "no `{line}` in:\n{printed}"
        );
    }
}
