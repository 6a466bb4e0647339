//! `report --html`, used in a real browser as a reader would use it.

use serde_json::{Value, json};

use crate::browser::Browser;
use crate::support::Workspace;

const RESULTS: &str = include_str!("../formats/format-1.jsonl");

/// Would set `injected`, or hide the rest of the page, if it were taken for markup.
const MARKUP: &str = "</script><img src=x onerror='injected=1'><script>injected=1</script><!--";

const IS_INJECTED: &str = "'injected' in window || all('img').length > 0";

/// Opens the page of `results.jsonl`.
fn open(workspace: &Workspace) -> Browser {
    workspace
        .gputest("report results.jsonl --html page.html")
        .exits(0);
    Browser::open(workspace, "page.html")
}

/// A run on two devices, with failures on both, known failures on one and a skip on the other.
fn red_run() -> Workspace {
    let workspace = Workspace::fixture();
    let known = "[[expect]]\ncases = ['drops_tail(n={1,32,63,65,4097})']\non = { backend = 'vulkan' }\nresult = 'fail'\nreason = 'it rounds down'\n";
    workspace.write("gputest.toml", known);
    workspace
        .gputest("-p faulty -b vulkan-sw0,gl-sw0 -o drops_tail,scan,a_before --seed 5 --results results.jsonl")
        .exits(100);
    workspace
}

/// Writes the last run again, with its cases as `change` leaves them.
fn rewrite(workspace: &Workspace, change: impl FnOnce(&mut Value, &mut Vec<Value>)) {
    let (mut header, mut cases) = workspace.results("results.jsonl");
    change(&mut header, &mut cases);
    let lines: Vec<String> = cases.iter().map(Value::to_string).collect();
    workspace.write("results.jsonl", format!("{header}\n{}\n", lines.join("\n")));
}

#[test]
fn a_failure_has_an_address_and_back_and_forward_keep_the_filters_and_the_list_together() {
    let workspace = red_run();
    let mut page = open(&workspace);
    let state = "[all('#family')[0].value, all('#device')[0].value, listed().length, texts('#list [open] summary code')]";
    let at_first = page.ask(state);
    assert_eq!(at_first, json!(["", "", 24, []]));

    page.click("#grid tbody tr:nth-child(2) a.failing", "");
    let filtered = page.ask(state);
    assert_eq!(filtered, json!(["drops_tail", "gl-sw0", 8, []]));
    page.click("#list summary", "n=4097");
    let opened = page.ask(state);
    assert_eq!(opened[3], json!(["drops_tail(n=4097)"]));
    let address = page.ask("location.href");

    for (steps, expected) in [
        (-1, &filtered),
        (-1, &at_first),
        (1, &filtered),
        (1, &opened),
    ] {
        page.ask(&format!("travel({steps})"));
        assert_eq!(&page.ask(state), expected);
    }
    page.load(address.as_str().unwrap());
    assert_eq!(page.ask(state), opened);
    assert_eq!(page.ask("isSeen(all('#list [open] summary')[0])"), true);

    page.load(&address.as_str().unwrap().replace("4097", "4098"));
    assert_eq!(page.ask("all('#lost')[0].hidden"), false);
}

#[test]
fn the_address_and_the_keyboard_stay_with_a_result_that_the_reader_was_at() {
    let workspace = red_run();
    let mut page = open(&workspace);
    page.click("#list summary", "n=65");
    let first = page.ask("location.hash");
    page.click("#list summary", "n=4097");
    assert_ne!(page.ask("location.hash"), first);
    page.click("#list summary", "n=4097");
    assert_eq!(page.ask("location.hash"), first);

    page.click("#list summary", "n=65");
    assert_eq!(page.ask("location.hash"), "");
    page.click("#list summary", "n=4097");
    page.ask("travel(-1)");
    let focused = page.ask("document.activeElement.matches('summary') && document.activeElement.querySelector('code').textContent");
    assert_eq!(focused, "drops_tail(n=4097)");
}

#[test]
fn the_grid_tells_unexpected_passes_from_failures_and_a_nameless_family_from_all() {
    let workspace = red_run();
    rewrite(&workspace, |_, cases| {
        let failed = cases.iter().find(|case| case["status"] == "fail");
        let mut other = failed.unwrap().clone();
        other["name"] = "(n=1)".into();
        other["status"] = "xpass".into();
        cases.push(other);
    });
    let mut page = open(&workspace);
    let total = page.text("#grid a.failing");
    assert!(
        total.starts_with("5 failed, 1 passed unexpectedly"),
        "{total}"
    );
    page.click("#grid tbody tr:nth-child(2) a.failing", "");
    assert_eq!(page.ask("listed()"), json!(["(n=1)"]));
}

#[test]
fn a_real_failure_keeps_its_whole_report_has_a_picture_and_its_command_works() {
    let workspace = Workspace::fixture();
    workspace
        .run("-p faulty -o 'drops_tail(n=65)' --seed 5")
        .exits(100);
    let mut page = open(&workspace);
    page.click("#list summary", "");
    assert_eq!(
        page.text("#list .message"),
        workspace.records()["drops_tail(n=65)"]["message"]
    );
    let cells = page.ask("all('.cells i').map((cell) => cell.className)");
    let (last, others) = cells.as_array().unwrap().split_last().unwrap();
    assert_eq!(last, "unwritten");
    assert!(others.iter().all(|cell| cell == "right"), "{cells}");
    workspace
        .shell(page.ask("copied()").as_str().unwrap())
        .exits(100)
        .says("0 passed, 1 failed");
}

#[test]
fn red_is_in_view_at_any_width_and_the_headings_stay() {
    let workspace = red_run();
    // Six devices, of which only the last two fail, and 130 more families.
    rewrite(&workspace, |header, cases| {
        let passed = cases.iter().find(|case| case["status"] == "pass");
        let mut passed = passed.unwrap().clone();
        let mut device = header["devices"][0].clone();
        for index in 0..4 {
            device["label"] = format!("vulkan{index}").into();
            device["name"] = format!("A card with a long name, number {index}").into();
            passed["device"] = device["label"].clone();
            let devices = header["devices"].as_array_mut().unwrap();
            devices.insert(0, device.clone());
            for family in 0..130 {
                passed["name"] = format!("FAMILY_{family}").into();
                cases.push(passed.clone());
            }
        }
    });
    let mut page = open(&workspace);
    for width in [390, 1920] {
        page.resize(width, 900);
        page.ask("all('#grid-frame')[0].scrollTo(0, 0), all('#grid-hint')[0].scrollIntoView()");
        assert_eq!(page.ask("isSeen(all('#grid a.failing')[0])"), true);
        assert!(page.text("#grid-hint").contains("all 133 families"));
        let is_wider = page.ask("document.documentElement.scrollWidth > innerWidth");
        assert_eq!(is_wider, false);

        page.ask("all('#grid-frame')[0].scrollTo(9999, 9999)");
        for heading in ["#grid tbody th", "#grid thead th"] {
            let is_seen = page.ask(&format!("all('{heading}').some(isSeen)"));
            assert_eq!(is_seen, true, "{heading} at {width}");
        }
        let reason = page.ask("all('#skips .reason > :first-child').at(-1).offsetWidth");
        assert!(reason.as_u64().unwrap() > 250, "{reason} at {width}");

        page.ask("scrollTo(0, 0)");
        assert_eq!(page.ask("all('nav > *').every(isSeen)"), true);
        page.click("nav button", "Search");
        assert_eq!(page.ask("isSeen(document.activeElement)"), true);
        assert_eq!(page.ask("document.activeElement.id"), "search");
    }
    page.resize(390, 900);
    assert!(page.text("#grid-hint").contains("all 6 devices"));
}

#[test]
fn copy_is_one_tab_from_a_result_that_the_keyboard_chose() {
    let workspace = red_run();
    let mut page = open(&workspace);
    page.ask("all('#grid a.failing')[1].focus()");
    page.press_enter();
    page.press_enter();
    page.press_tab();
    assert_eq!(page.ask("document.activeElement.textContent"), "Copy");
}

#[test]
fn the_top_says_what_ran_and_when_and_leads_to_each_kind_of_result() {
    let workspace = red_run();
    rewrite(&workspace, |header, _| {
        header["started_ms"] = 1_000_000_000_000_u64.into();
    });
    let mut page = open(&workspace);
    assert_eq!(
        page.text("#facts"),
        "24 results of 12 cases on 2 devices, begun 2001-09-09 01:46 UTC"
    );
    let kinds = [
        ("6 failed", 6),
        ("5 failed as expected", 5),
        ("12 passed", 12),
        ("1 skipped", 1),
    ];
    for (words, count) in kinds {
        page.click("#kinds a", words);
        assert_eq!(page.ask("listed().length"), count, "{words}");
    }
    for words in ["known", "xfail", "rounds down"] {
        let found = page.ask(&format!("searchFor('vulkan-sw0 {words}').length"));
        assert_eq!(found, 5, "{words}");
    }
    assert!(page.text("#statuses").contains("(xfail)It is a known"));
}

#[test]
fn a_reason_leads_to_its_own_cases_and_a_search_looks_everywhere() {
    let workspace = red_run();
    rewrite(&workspace, |_, cases| {
        let skipped = cases.iter().find(|case| case["status"] == "skip");
        let mut other = skipped.unwrap().clone();
        other["name"] = "other".into();
        other["message"] = format!("{}_BARRIER", other["message"].as_str().unwrap()).into();
        other["notes"] = json!(["a noteworthy thing"]);
        other["output"] = "it was printed".into();
        other["location"] = "tests/elsewhere.rs:3".into();
        cases.push(other.clone());
        // This one has no result on the second device, and so may have run there.
        cases.push(json!({ "type": "case", "suite": other["suite"], "device": other["device"], "name": "cut_off", "status": "skip" }));
        other["device"] = "vulkan-sw0".into();
        cases.push(other);
    });
    let mut page = open(&workspace);
    page.click("#skips .reason", "SUBGROUP1 on");
    assert_eq!(page.ask("listed()"), json!(["scan"]));
    page.click("#kinds a", "1 case skipped on every device");
    let twice = json!(["other", "other"]);
    assert_eq!(page.ask("listed()"), twice);
    for words in ["noteworthy", "was printed", "elsewhere.rs"] {
        assert_eq!(page.ask(&format!("searchFor('{words}')")), twice);
    }
}

#[test]
fn every_text_has_contrast_in_light_and_dark() {
    let workspace = red_run();
    let mut page = open(&workspace);
    page.ask("all('summary').forEach((summary) => summary.click())");
    for scheme in ["light", "dark"] {
        page.prefer(scheme);
        assert_eq!(page.ask("faintTexts()"), json!([]), "{scheme}");
    }
    page.ask("all('#facts')[0].style.color = '#333'");
    assert_eq!(page.ask("faintTexts().length"), 1);
}

#[test]
fn timings_come_first_beside_their_baseline_and_an_opened_case_has_its_own() {
    let workspace = Workspace::fixture();
    let perf =
        "perf --profile test -p faulty -b vulkan-sw0 'timed(kind=right)' --results results.jsonl";
    workspace.gputest(perf).exits(0);
    // No machine is slower than this baseline.
    rewrite(&workspace, |_, cases| {
        for statistic in ["low", "median", "high"] {
            cases[0]["timing"][statistic] = 1e6.into();
        }
    });
    workspace.write("old.jsonl", workspace.read("results.jsonl"));
    workspace
        .gputest(&format!("{perf} --baseline old.jsonl"))
        .exits(0);

    let mut page = open(&workspace);
    assert_eq!(page.text("section:not([hidden]) h2"), "Timings");
    assert_eq!(page.ask("all('.series .baseline').length"), 1);
    assert!(page.text(".series").ends_with("(100.0% less time)"));
    assert!(page.text("#list summary > :last-child").contains("kernel"));
    page.click(".series", "");
    let timing = page.text("#list [open] .timing");
    assert!(timing.contains("less time than the baseline"), "{timing}");

    // Nor is any as fast as this one. The command of that failure must fail too.
    rewrite(&workspace, |_, cases| {
        for statistic in ["low", "median", "high"] {
            cases[0]["timing"][statistic] = 1e-12.into();
        }
    });
    workspace.write("old.jsonl", workspace.read("results.jsonl"));
    workspace
        .gputest(&format!("{perf} --baseline old.jsonl"))
        .exits(100);
    drop(page);
    let mut page = open(&workspace);
    page.click(".series", "more time");
    let command = page.ask("copied()");
    workspace
        .shell(&command.as_str().unwrap().replace("YOUR-BASELINE", "old"))
        .exits(100);
}

#[test]
fn findings_are_grouped_by_site_and_what_was_not_sanitized_is_listed() {
    let workspace = Workspace::fixture();
    workspace
        .run("-p hazards -o from_file,real_device --sanitize")
        .exits(100);
    let mut page = open(&workspace);
    assert_eq!(page.ask("all('#findings .reason').length"), 1);
    page.click("#findings .reason", "out-of-bounds");
    let cases = ["from_file(n=10)", "from_file(n=20)", "from_file(n=30)"];
    assert_eq!(page.ask("listed().sort()"), json!(cases));
    page.click("#unsanitized .reason", "");
    assert_eq!(page.ask("listed()"), json!(["real_device"]));
}

#[test]
fn wrong_values_have_their_picture_after_a_finding_too() {
    let workspace = Workspace::fixture();
    workspace
        .run("-p hazards -o wrong_too --sanitize")
        .exits(100);
    let mut page = open(&workspace);
    page.click("#list summary", "");
    assert_ne!(page.ask("all('.cells i').length"), 0);
}

#[test]
fn coverage_is_shown_on_the_source() {
    let workspace = Workspace::package("searched");
    workspace.run("-o modes --coverage lcov.info").exits(0);
    let mut page = open(&workspace);
    page.click("#coverage summary", "modes.wgsl");
    let source = workspace.read("searched/tests/modes.wgsl");
    let never_ran = json!(["12", "never ran", source.lines().nth(11)]);
    assert_eq!(page.ask("texts('.unrun td')"), never_ran);
    assert!(page.text("#covered").contains(" shader file"));
    assert_eq!(page.ask("texts('.one-sided td:first-child')"), json!(["9"]));
    assert_eq!(page.ask("faintTexts()"), json!([]));
}

#[test]
fn a_released_file_is_shown_whole_and_no_text_is_taken_for_markup() {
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
    workspace.write("results.jsonl", results);

    let mut page = open(&workspace);
    assert_eq!(page.ask("document.title"), "GPU tests: 6 failed");
    assert!(page.text("#grid thead").contains(MARKUP));
    assert_eq!(page.text("#slowest code"), "ADD_ID(n=1)");
    assert_eq!(page.text(".series"), "vulkan0500 kFLOP/s");
    assert_eq!(
        page.text("#skips .reason"),
        format!("needs SHADER_F16 {MARKUP}1 on gl-sw0")
    );
    assert_eq!(
        page.ask("searchFor('sigsegv ADD')"),
        json!(["ADD(n=1,type=f32)"])
    );
    page.ask("searchFor('poison')");
    page.click("#list summary", "");
    let message = format!(
        "output `y` {MARKUP} (f32[65]): 1 of 65 elements is wrong\n  first:    [64] expected 1.5, found poison"
    );
    assert_eq!(page.text("#list .message"), message);
    assert_eq!(
        page.ask("copied()"),
        "cargo gputest -p kernels --isolate -b vulkan --seed 7 -o 'relu(n=65)'"
    );
    assert_eq!(page.ask(IS_INJECTED), false);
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
    workspace.write("results.jsonl", lines.join("\n"));
    let mut page = open(&workspace);
    assert_eq!(page.text("#count"), "100,000 of 100,000 results");
    assert!(page.ask("all('*').length").as_u64().unwrap() < 2000);
    page.click("#list .more", "");
    assert_eq!(page.ask("listed().length"), 50);
    page.ask("all('#list summary')[40].click(), travel(-1)");
    assert_eq!(page.ask("listed().length"), 50);
    assert_eq!(page.ask("searchFor('n=99999')"), json!(["F49(n=99999)"]));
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
    workspace.write("results.jsonl", results);
    let mut page = open(&workspace);
    assert_eq!(page.text("h1"), "GPU tests: 6 failed, 2 warnings");
    assert_eq!(
        page.text("#warnings pre"),
        format!("lost-test: zeros pass {MARKUP}")
    );
    page.click("#warnings .reason", "relu, weak-check: zeros pass");
    assert_eq!(page.ask("listed()"), json!(["relu(n=1)"]));
    page.click("#grid a", "1 failed, 1 passed; 1 with warnings");
    assert_eq!(page.ask("listed()"), json!(["relu(n=65)", "relu(n=1)"]));
    assert_eq!(page.ask("searchFor('zeros')"), json!(["relu(n=1)"]));
    assert_eq!(page.ask(IS_INJECTED), false);
}
