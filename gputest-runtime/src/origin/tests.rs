use super::*;

const HELPERS: &str = "\n// Helpers.\nfn double(x: u32) -> u32 {\n    return 2u * x;\n}\n";
const MAIN: &str = "@compute @workgroup_size(1)\r\nfn main() {}\r\n";

fn origin(text: &str) -> Origin {
    let files =
        [("src/main.wgsl", MAIN), ("src/helpers.wgsl", HELPERS)].map(|(path, text)| ShaderFile {
            path: path.into(),
            text: text.to_owned(),
        });
    Origin::among(text, Some("scan"), &files)
}

fn places(text: &str) -> Vec<String> {
    let origin = origin(text);
    let numbers = 1..=text.lines().count();
    numbers.map(|line| origin.place(Some(line))).collect()
}

#[test]
fn the_files_that_were_joined_keep_their_own_lines() {
    let text = format!("const N = 4;\n{HELPERS}{MAIN}");
    let expected = [
        "scan:1",
        "scan:2",
        "src/helpers.wgsl:2",
        "src/helpers.wgsl:3",
        "src/helpers.wgsl:4",
        "src/helpers.wgsl:5",
        "src/main.wgsl:1",
        "src/main.wgsl:2",
    ];
    assert_eq!(places(&text), expected);
    assert_eq!(places(&MAIN.replace("main", "other")), ["scan:1", "scan:2"]);
}

#[test]
fn markers_are_followed_and_other_comments_are_not() {
    let text =
        "a\n// #2\n//#line 40 \"lib/a b.wgsl\"\nb\nc\n// #line 7\nd\n// # 3 \"c.wgsl\" 2\r\ne\n";
    let placed = places(text);
    let of_code = [0, 1, 3, 4, 6, 8].map(|index| placed[index].as_str());
    let expected = [
        "scan:1",
        "scan:2",
        "lib/a b.wgsl:40",
        "lib/a b.wgsl:41",
        "lib/a b.wgsl:7",
        "c.wgsl:3",
    ];
    assert_eq!(of_code, expected);
}

#[test]
fn a_line_is_found_by_its_label_or_by_the_end_of_its_path() {
    let text = format!("const N = 4;\n{HELPERS}");
    let origin = origin(&text);
    let lines = |name, line| -> Vec<&str> {
        let found = origin.bytes_of(name, Some(line)).into_iter();
        found.map(|bytes| text[bytes].trim()).collect()
    };
    assert_eq!(lines("scan", 1), ["const N = 4;"]);
    assert_eq!(lines("helpers.wgsl", 4), ["return 2u * x;"]);
    assert!(lines("pers.wgsl", 4).is_empty());
    assert!(origin.is_known_as("src/helpers.wgsl") && !origin.is_known_as("main.wgsl"));
}

#[test]
fn only_a_text_that_is_in_no_file_is_saved() {
    let text = format!("const N = 4;\n{MAIN}");
    let report = |line| origin(&text).report(|place| Diagnostic::new(place(Some(line))));
    assert_eq!(report(3).to_string(), "src/main.wgsl:2");

    let report = report(1).to_string();
    let path = report
        .strip_prefix("scan:1\n  note: scan:1 is saved as ")
        .unwrap();
    assert_eq!(
        std::fs::read_to_string(path.strip_suffix(":1").unwrap()).unwrap(),
        text
    );
}

#[test]
fn what_was_built_is_not_taken_for_a_source() {
    let workspace = tempfile::tempdir().unwrap();
    for path in [
        "a/src/k.wgsl",
        "a/target/k.wgsl",
        "a/.old/k.wgsl",
        "a/src/k.rs",
        "b/k.wgsl",
    ] {
        let path = workspace.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, MAIN).unwrap();
    }
    let found = files::read_all(&workspace.path().join("a"), workspace.path());
    let paths: Vec<&Path> = found.iter().map(|file| Path::new(&*file.path)).collect();
    assert_eq!(paths, [Path::new("a/src/k.wgsl")]);
}
