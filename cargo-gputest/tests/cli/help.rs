//! The commands and flags against their snapshot and the manual. A release may add to the snapshot,
//! and never take a command, flag or value from it. `UPDATE_EXPECT=1` rewrites it.

use std::collections::BTreeSet;

use regex::Regex;

use crate::support::{Workspace, repository};

/// Gives the help of the program, and then that of each command that it lists.
fn every_help() -> String {
    let workspace = Workspace::empty();
    let top = help_of(&workspace, "");
    let commands = top
        .split("\n\n")
        .find_map(|part| part.strip_prefix("Commands:\n"))
        .unwrap();
    let mut pages = vec![top.clone()];
    for line in commands.lines() {
        if let Some(command) = line.split_whitespace().next()
            && command != "help"
        {
            pages.push(help_of(&workspace, command));
        }
    }
    pages.join("\n")
}

fn help_of(workspace: &Workspace, command: &str) -> String {
    let args = format!("{command} --help");
    let help = workspace.gputest(&args).exits(0).stdout;
    format!("$ cargo gputest {}\n{help}", args.trim())
}

fn flags(text: &str) -> BTreeSet<&str> {
    let flag = Regex::new(r"--[a-z][a-z-]*").unwrap();
    flag.find_iter(text).map(|found| found.as_str()).collect()
}

/// Gives the text of the README and of every page under docs.
fn manual() -> String {
    let mut text = std::fs::read_to_string(repository().join("README.md")).unwrap();
    for entry in repository().join("docs").read_dir().unwrap() {
        let page = entry.unwrap().path();
        if page.is_file() {
            text += &std::fs::read_to_string(page).unwrap();
        }
    }
    text
}

#[test]
fn the_help_is_as_recorded() {
    expect_test::expect_file!["help.txt"].assert_eq(&every_help());
}

#[test]
fn the_manual_has_every_flag() {
    let help = every_help();
    let manual = manual();
    let undocumented = &flags(&help) - &flags(&manual);
    assert_eq!(undocumented, ["--help", "--version"].into());
}

#[test]
fn every_command_in_the_manual_parses() {
    let workspace = Workspace::empty();
    let manual = manual();
    let command =
        Regex::new(r"(?m)(?:^|\$ |\$\(|rerun: )cargo(?: xtask |[ -])gputest (.*)").unwrap();
    let lines: Vec<_> = command
        .captures_iter(&manual)
        .map(|found| found[1].to_owned())
        .collect();
    assert!(lines.len() > 30);
    for line in lines {
        // The command may be redirected, or stand within `"$(...)"`.
        let line = line.split(" > ").next().unwrap();
        let line = line.split(")\"").next().unwrap();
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
