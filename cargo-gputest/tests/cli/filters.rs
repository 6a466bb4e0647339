//! What terms, categories and shards select, and that nextest agrees.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::{DEVICE, Ran, Workspace};

const OPT_IN: &str = "[category.slow]\nopt_in = true\n";

#[test]
fn every_form_of_term_selects_what_the_manual_says() {
    let workspace = Workspace::fixture();
    let selects = |args: &str, names: &[&str]| assert_eq!(workspace.list(args), names, "{args}");

    assert_eq!(workspace.list("-o ADD").len(), 18);
    assert_eq!(workspace.list("-o add"), workspace.list("ADD"));
    selects(
        "--families -o ' ADD , relu' -o NORM",
        &["ADD", "NORM", "relu"],
    );
    selects("--families 'ADD*'", &["ADD", "ADD_ID"]);
    selects(
        "'ADD(type=q*,ne=[1,2],nf=2)'",
        &["ADD(type=q4_K,ne=[1,2],nf=2)"],
    );

    // The default of `nf` is 1, which a name leaves out.
    let plain = "ADD(type=f16,ne=[1,2])";
    let chained = "ADD(type=f16,ne=[1,2],nf=2)";
    selects("'ADD(ne=[1, 2],type=f16)'", &[plain]);
    selects("'ADD(type=f16,ne=[1,2],nf=1)'", &[plain]);
    selects("'ADD(type=f16,ne=[1,2],*)'", &[plain, chained]);
    assert_eq!(workspace.list("'ADD(type=f16)'").len(), 6);
    selects(
        "'NORM(eps=0.000001,mode=a|b)'",
        &["NORM(eps=1e-6,mode=a|b)"],
    );
    selects("'vulkan0::relu(n=65)'", &["relu(n=65)"]);

    selects("relu --exclude-ops 'relu(n=6*)'", &["relu(n=1)"]);
    selects("relu --params 'n=6[45]'", &["relu(n=64)", "relu(n=65)"]);
    selects("relu --category smoke", &["relu(n=1)", "relu(n=63)"]);
    selects(
        "--category smoke --category slow --families",
        &["ADD_ID", "relu", "sweep"],
    );
}

#[test]
fn a_file_of_terms_reads_the_same_however_it_was_saved() {
    let workspace = Workspace::fixture();
    let clean = "# two cases\nrelu(n=1)\nADD_ID # no parameters\n";
    let from_windows = format!("\u{feff}\r\n{}\r\n\r\n", clean.replace('\n', " \t\r\n  "));
    for text in [clean, &from_windows] {
        workspace.write("my terms.txt", text);
        assert_eq!(workspace.list("'@my terms.txt'"), ["ADD_ID", "relu(n=1)"]);
    }
}

#[test]
fn an_unmatched_term_is_an_error_beside_matched_ones() {
    let workspace = Workspace::fixture();
    workspace.run("-o relu").exits(0);
    workspace
        .run("-o relu,NROM")
        .exits(4)
        .says("`NROM` matches no case")
        .says("NORM");
    workspace.gputest("list 'relu(n=66)'").exits(4).says("65");
    workspace.gputest("list 'relu(m=1)'").exits(4).says("`m`");
    workspace
        .gputest("list relu --exclude-ops rellu")
        .exits(4)
        .says("`rellu`");
    workspace
        .gputest("list NORM --category smoke")
        .exits(4)
        .says("--ops and --category");
    workspace
        .gputest("list NORM,relu --category smoke")
        .exits(0);
}

#[test]
fn each_tier_holds_the_one_before() {
    let workspace = Workspace::fixture();
    let cases_in = |tier: &str| BTreeSet::from_iter(workspace.list(&format!("--category {tier}")));
    let smoke = cases_in("smoke");
    let extended = cases_in("extended");
    let regression = cases_in("regression");
    assert!(smoke.is_subset(&extended));
    assert!(extended.is_subset(&regression));
    assert_eq!(smoke.len(), 3);
    assert_eq!(extended.len(), 4);
    assert_eq!(regression.len(), workspace.list("").len());
}

#[test]
fn opt_in_cases_run_only_when_asked_for() {
    let workspace = Workspace::fixture();
    workspace.write("gputest.toml", OPT_IN);
    workspace
        .run("-o 'relu,sw*'")
        .exits(0)
        .says("2 opt-in cases left out");
    assert_eq!(workspace.records().len(), 4);
    workspace.run("-o sweep").exits(4).says("--category slow");
    assert_eq!(workspace.list("'sweep(n=2)'"), ["sweep(n=2)"]);
    assert_eq!(
        workspace.list("--category slow"),
        workspace.list("sweep --all")
    );

    let plain = "cargo nextest run --test gpu -E 'test(sweep)'";
    workspace.shell(plain).exits(4);
    workspace
        .shell(&format!("{plain} --run-ignored all"))
        .exits(0)
        .says("2 passed");
}

#[test]
fn an_ad_hoc_name_runs_and_stays_out_of_the_lockfile() {
    let workspace = Workspace::fixture();
    workspace.gputest("lock").exits(0);
    workspace.run("-o 'relu(n=1000)'").exits(4).says("--adhoc");
    workspace
        .run("--locked --adhoc -o 'relu(n=1000),relu(n=1)'")
        .exits(0);
    assert_eq!(
        workspace.statuses(),
        ["relu(n=1) pass", "relu(n=1000) pass"]
    );
    workspace
        .run("--adhoc -o 'relu(n=many)'")
        .exits(4)
        .says("cannot be built");
    workspace
        .gputest("filterset --adhoc 'relu(n=1000)'")
        .exits(2);
    workspace.gputest("lock --check").exits(0);
}

#[test]
fn shards_are_disjoint_and_complete_and_run_what_they_list() {
    let workspace = Workspace::fixture();
    let shards = [1, 2, 3].map(|index| workspace.list(&format!("--partition hash:{index}/3")));
    let mut all = shards.concat();
    all.sort();
    assert_eq!(all, workspace.list(""));
    workspace.run("--partition hash:2/3").exits(0);
    assert_eq!(Vec::from_iter(workspace.records().into_keys()), shards[1]);

    // One of these shards has no case, and is green all the same.
    for index in [1, 2] {
        workspace
            .run(&format!("-o ADD_ID --partition hash:{index}/2"))
            .exits(0);
    }
}

#[test]
fn the_users_nextest_settings_cannot_change_the_selection() {
    let workspace = Workspace::fixture();
    workspace.write(
        ".config/nextest.toml",
        "[profile.default]\ndefault-filter = 'test(n=1)'\n",
    );
    workspace.run("-o relu").exits(0);
    assert_eq!(workspace.records().len(), 4);
    workspace
        .run("-o relu -- -E 'test(n=65) | test(ADD)'")
        .exits(0);
    assert_eq!(workspace.statuses(), ["relu(n=65) pass"]);
    workspace.run("-o relu -- -E 'test(ADD)'").exits(4);
    workspace.run("-o relu -- n=65").exits(12).says("NO RESULT");
}

#[test]
fn plain_nextest_runs_the_printed_filterset() {
    let line = r#"cargo nextest run -E "$(cargo gputest filterset --ops ADD_ID,relu)""#;
    Workspace::fixture()
        .shell(line)
        .exits(0)
        .says("5 tests run: 5 passed");
}

#[test]
fn nextest_selects_exactly_our_selection() {
    let workspace = Workspace::fixture();
    // Plain nextest ignores a case that its device skips.
    let names = workspace.list("--exclude-ops needs_too_much");
    let wide = [
        "ADD",
        "ADD_ID",
        "ADD*",
        "ADD(ne=[1,2])",
        "ADD(nf=1)",
        "NORM(mode=a.b)",
        "relu(n=6*)",
    ];
    let term = prop_oneof![
        3 => proptest::sample::select(names),
        1 => proptest::sample::select(wide.map(String::from).to_vec()),
    ];
    let config = Config {
        cases: 16,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let agree = |terms: Vec<String>| {
        let terms = shlex::try_quote(&terms.join(",")).unwrap().into_owned();
        prop_assert_eq!(
            listed_by_nextest(&workspace, &terms),
            workspace.list(&terms)
        );
        Ok(())
    };
    let lists_of_terms = proptest::collection::vec(term, 1..12);
    TestRunner::new(config).run(&lists_of_terms, agree).unwrap();
}

/// Gives the names of the cases that plain nextest selects with our filterset for `terms`.
fn listed_by_nextest(workspace: &Workspace, terms: &str) -> Vec<String> {
    let filterset = workspace
        .gputest(&format!("filterset {terms}"))
        .exits(0)
        .stdout;
    let mut command = workspace.command("cargo");
    command.args(["nextest", "list", "--test=gpu", "--message-format=oneline"]);
    command.args(["-E", filterset.trim()]);
    let listed = Ran::of(&mut command).exits(0).stdout;
    let prefix = format!("kernels::gpu {DEVICE}::");
    listed
        .lines()
        .map(|line| line.trim_start_matches(&prefix).to_owned())
        .collect()
}
