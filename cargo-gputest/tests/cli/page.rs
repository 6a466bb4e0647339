//! `report --html`, in a real browser: page.js beside this file uses the page and says what it saw.

use std::os::unix::fs::MetadataExt;

use serde_json::{Value, json};

use crate::support::{Ran, Workspace};

const RESULTS: &str = include_str!("../formats/format-1.jsonl");

/// Would set `injected`, or hide the rest of the page, if it were taken for markup.
const MARKUP: &str = "</script><img src=x onerror='injected=1'><script>injected=1</script><!--";

/// Writes the page for `results`, and returns what a function of page.js makes of it.
fn observe(workspace: &Workspace, results: &str, function: &str) -> Value {
    workspace
        .gputest(&format!("report {results} --html page.html"))
        .exits(0);
    let page = workspace.read("page.html");
    let script = include_str!("page.js");
    workspace.write(
        "used.html",
        format!("{page}<script>{script}\ntell({function});</script>"),
    );

    let dom = load_in_browser(workspace, "used.html");
    // The script replaces the page with one comment, which holds its answer.
    let (_, comment) = dom
        .split_once("<!--told:")
        .expect("the script did not run: some text of the page was taken for markup");
    let (answer, _) = comment.rsplit_once("-->").unwrap();
    serde_json::from_str(answer).unwrap()
}

/// Returns the page's markup as it is once its scripts have run.
fn load_in_browser(workspace: &Workspace, page: &str) -> String {
    let found = workspace
        .shell("command -v chromium || command -v chromium-browser || command -v google-chrome")
        .stdout;
    assert!(
        !found.is_empty(),
        "this test needs Chromium, which `cargo xtask test` installs"
    );
    let mut browser = workspace.command(found.trim());
    browser.args([
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--user-data-dir=profile",
    ]);
    // The page needs no network, and the browser must use none.
    browser.args([
        "--disable-background-networking",
        "--disable-component-update",
    ]);
    browser.args([
        "--disable-sync",
        "--disable-quic",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ]);
    let is_root = workspace.path("").metadata().unwrap().uid() == 0;
    // Chromium refuses to start its sandbox as root.
    if is_root {
        browser.arg("--no-sandbox");
    }
    let url = format!("file://{}", workspace.path(page).display());
    Ran::of(browser.args(["--dump-dom", &url])).exits(0).stdout
}

#[test]
fn the_page_shows_every_part_and_takes_no_text_for_markup() {
    let workspace = Workspace::empty();
    let texts = [
        "Card 9000",
        "card 1.2",
        "output `y`",
        "needs SHADER_F16",
        "nextest disagrees",
    ];
    let mut results = RESULTS.replace(r#""driver":"card 1.*","#, r#""driver":"x","#);
    for text in texts {
        results = results.replace(text, &format!("{text} {MARKUP}"));
    }
    workspace.write("r.jsonl", results);

    let seen = observe(&workspace, "r.jsonl", "tour");
    let message = format!(
        "output `y` {MARKUP} (f32[65]): 1 of 65 elements is wrong\n  first:    [64] expected 1.5, found poison"
    );
    let expected = json!({
        "title": "GPU tests: 6 failed",
        "injected": false,
        "firstTable": "grid",
        "device": format!("vulkan0vulkan 0x1234 Card 9000 {MARKUP}"),
        "relu": ["relu", "1 failed, 1 passed", "1 failed, 1 known"],
        "afterClick": ["relu(n=65)", "relu(n=1)"],
        "message": message,
        "copied": "cargo gputest -p kernels --isolate -b vulkan --seed 7 -o 'relu(n=65)'",
        "afterSearch": ["ADD(n=1,type=f32)"],
        "skip": format!("needs SHADER_F16 {MARKUP}1 on gl-sw0"),
        "afterSkipClick": ["ADD(n=1,type=f16)"],
        "slowest": "ADD_ID(n=1)",
        "bars": ["vulkan0500 kFLOP/s", "vulkan02 ms"],
    });
    assert_eq!(seen, expected);
}

#[test]
fn a_real_failure_keeps_its_whole_report_and_its_command_works() {
    let workspace = Workspace::fixture();
    workspace
        .run("-p faulty -o 'drops_tail(n=4097)' --seed 5")
        .exits(100);
    let seen = observe(&workspace, "results.jsonl", "firstFailure");
    assert_eq!(
        seen["message"],
        workspace.records()["drops_tail(n=4097)"]["message"]
    );
    workspace
        .shell(seen["copied"].as_str().unwrap())
        .exits(100)
        .says("0 passed, 1 failed");
}

#[test]
fn a_hundred_thousand_cases_make_few_elements_and_can_be_searched() {
    let workspace = Workspace::empty();
    let mut lines = vec![RESULTS.lines().next().unwrap().to_owned()];
    for n in 0..100_000 {
        let status = ["fail", "skip", "pass", "pass"][n % 4];
        let name = format!("F{}(n={n})", n % 50);
        lines.push(format!(
            r#"{{"type":"case","suite":"p::t","device":"vulkan0","name":"{name}","status":"{status}","seconds":0.5}}"#
        ));
    }
    workspace.write("r.jsonl", lines.join("\n"));
    let seen = observe(&workspace, "r.jsonl", "crowd");
    assert_eq!(seen["count"], "100,000 of 100,000");
    assert_eq!(seen["found"], json!(["F49(n=99999)"]));
    assert!(seen["elements"].as_u64().unwrap() < 2000, "{seen}");
    assert_eq!(seen["afterMore"], 50);
}

#[test]
fn warnings_are_counted_grouped_and_searched() {
    let workspace = Workspace::empty();
    let warned = |kind: &str| {
        let warnings = json!([{ "kind": kind, "message": format!("zeros pass {MARKUP}") }]);
        format!(r#""warnings":{warnings},"#)
    };
    // Only the header has `fell_back`, and only one case has `notes`.
    let results = RESULTS
        .replace(r#""fell_back""#, &(warned("lost-test") + r#""fell_back""#))
        .replace(r#""notes""#, &(warned("weak-check") + r#""notes""#));
    workspace.write("r.jsonl", results);
    let expected = json!({
        "heading": "GPU tests: 6 failed, 2 warnings",
        "injected": false,
        "ofRun": [format!("lost-test: zeros pass {MARKUP}")],
        "cell": "1 failed, 1 passed; 1 with warnings",
        "groups": [format!("relu, weak-check: zeros pass {MARKUP}1")],
        "afterClick": ["relu(n=1)"],
        "afterSearch": ["relu(n=1)"],
    });
    assert_eq!(observe(&workspace, "r.jsonl", "warnings"), expected);
}
