//! The commands and flags against their snapshot and the manual. A release may add to the snapshot,
//! and never take a command, flag or value from it. `UPDATE_EXPECT=1` rewrites it.

use std::collections::BTreeSet;

use regex::Regex;

use crate::support::{Workspace, repository};

fn every_help() -> String {
    let workspace = Workspace::empty();
    let help = |command: &str| {
        let line = format!("{command} --help");
        format!(
            "$ cargo gputest {}\n{}",
            line.trim(),
            workspace.gputest(&line).exits(0).stdout
        )
    };
    let top = help("");
    let listed = top
        .split("\n\n")
        .find_map(|part| part.strip_prefix("Commands:\n"))
        .unwrap();
    let commands = listed
        .lines()
        .filter_map(|line| line.split_whitespace().next());
    let all: Vec<_> = commands
        .filter(|command| *command != "help")
        .map(help)
        .collect();
    format!("{top}\n{}", all.join("\n"))
}

fn flags(text: &str) -> BTreeSet<&str> {
    Regex::new(r"--[a-z][a-z-]*")
        .unwrap()
        .find_iter(text)
        .map(|flag| flag.as_str())
        .collect()
}

fn manual() -> String {
    let pages = repository()
        .join("docs")
        .read_dir()
        .unwrap()
        .map(|page| page.unwrap().path());
    let pages = pages
        .chain([repository().join("README.md")])
        .filter(|page| page.is_file());
    pages
        .map(|page| std::fs::read_to_string(page).unwrap())
        .collect()
}

#[test]
fn the_help_is_as_recorded() {
    expect_test::expect_file!["help.txt"].assert_eq(&every_help());
}

#[test]
fn the_manual_has_every_flag() {
    let (help, manual) = (every_help(), manual());
    assert_eq!(
        &flags(&help) - &flags(&manual),
        ["--help", "--version"].into()
    );
}

#[test]
fn every_command_in_the_manual_parses() {
    let (workspace, manual) = (Workspace::empty(), manual());
    let command =
        Regex::new(r"(?m)(?:^|\$ |\$\(|rerun: )cargo(?: xtask |[ -])gputest (.*)").unwrap();
    let lines: Vec<_> = command
        .captures_iter(&manual)
        .map(|found| found[1].to_owned())
        .collect();
    assert!(lines.len() > 30);
    for line in lines {
        let line = line
            .split(" > ")
            .next()
            .unwrap()
            .split(")\"")
            .next()
            .unwrap();
        // With no workspace there, a line that parses goes no further.
        workspace.gputest(line).never_says("For more information");
    }
}

#[test]
fn a_case_in_place_of_a_command_gets_a_tip() {
    Workspace::empty()
        .gputest("relu")
        .exits(2)
        .says("put `--ops` or `run` before");
}
