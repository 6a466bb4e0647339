use super::*;

/// The sites of a crate with these files, of which the first is its root.
fn read(files: &[(&str, &str)]) -> (tempfile::TempDir, Vec<Site>) {
    let directory = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = directory.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let found = sites(&directory.path().join(files[0].0));
    (directory, found)
}

/// The kind, name and conditions of each site.
fn described(files: &[(&str, &str)]) -> Vec<String> {
    let describe = |site: &Site| {
        let conditions = site.conditions.join("&").replace(' ', "");
        format!("{:?} {} {conditions}", site.kind, site.name)
            .trim()
            .to_owned()
    };
    let (_directory, found) = read(files);
    found.iter().map(describe).collect()
}

#[test]
fn every_way_to_another_file_is_followed() {
    let found = described(&[
        (
            "main.rs",
            "mod a; mod b; #[path = 'x/y.rs'] mod c; mod d { mod e; } include!('i.rs');"
                .replace('\'', "\"")
                .as_str(),
        ),
        ("a.rs", "mod inner; #[path = \"beside.rs\"] mod far;"),
        ("a/inner.rs", "#[test] fn in_a() {}"),
        ("beside.rs", "#[test] fn beside() {}"),
        ("b/mod.rs", "\u{feff}#[test]\r\nfn in_b() {}"),
        ("x/y.rs", "mod z;"),
        ("x/z.rs", "#[test] fn in_z() {}"),
        ("d/e.rs", "#[test] fn in_e() {}"),
        (
            "i.rs",
            "#[test] fn included() {} #[cfg(any())] include!(\"i.rs\");",
        ),
        ("unused.rs", "#[test] fn in_no_module() {}"),
    ]);
    let names = ["in_a", "beside", "in_b", "in_z", "in_e", "included"];
    assert_eq!(found, names.map(|name| format!("Test {name}")));
}

#[test]
fn comments_strings_and_unused_macros_declare_nothing() {
    let text = r##"
        // #[gputest] fn a(gpu: &Gpu) {}
        /* #[test] fn b() {} */
        /// #[gputest]
        #[inline] fn c(gpu: &Gpu) -> &str { "#[gputest] #[test] gputest_runtime::main!();" }
        macro_rules! unused { () => { #[test] fn d() {} } }
    "##;
    assert_eq!(described(&[("main.rs", text)]), [""; 0]);
}

#[test]
fn other_spellings_and_macros_may_be_tests() {
    let text = "
        #[renamed] fn a(gpu: &G) {}
        #[tokio::test] async fn b() {}
        macro_rules! cases { ($name:ident) => { #[gputest] fn $name(gpu: &Gpu) {} } }
        macro_rules! tests { ($name:ident) => { #[test] fn $name() {} } }
        cases!(c); tests!(d); proptest! { #[test] fn e(x in 0..1) {} } other::suite!();
        const _: () = { #[gputest] fn f(gpu: &Gpu) {} };
    ";
    let expected = [
        "Case a",
        "Test b",
        "Case cases!",
        "Test tests!",
        "Test proptest!",
        "Opaque suite!",
        "Case",
    ];
    assert_eq!(described(&[("main.rs", text)]), expected);
    assert_eq!(described(&[("main.rs", "fn (")]), ["Opaque"]);
}

#[test]
fn conditions_gather_on_the_way_down() {
    let found = described(&[
        (
            "main.rs",
            "#[cfg(a)] #[cfg_attr(b, path = \"other.rs\")] mod m;",
        ),
        ("m.rs", "#![cfg(c)] #[cfg_attr(d, test)] fn usual() {}"),
        ("other.rs", "#[test] #[cfg(e)] fn other() {}"),
    ]);
    assert_eq!(found, ["Test other a&b&e", "Test usual a&not(all(b))&c&d"]);
}

#[test]
fn a_librarys_cases_are_told_from_those_of_its_unit_tests() {
    let text = "
        #[gputest] fn exported(gpu: &Gpu) {}
        #[cfg(any(test, feature = \"cases\"))] #[gputest] fn either(gpu: &Gpu) {}
        #[cfg(all(test, unix))] mod tests { #[gputest] fn hidden(gpu: &Gpu) {} cases!(made); }
    ";
    let (directory, found) = read(&[("lib.rs", text)]);
    let file = directory.path().join("lib.rs");
    let under_test = ["exported", "either", "hidden", "made"]
        .map(|function| is_for_tests(&found, &file, function));
    assert_eq!(under_test, [false, true, true, true]);
}
