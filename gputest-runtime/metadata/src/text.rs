//! Keeps other people's text only text, to a terminal and to a CI runner that reads the log.

use std::borrow::Cow;
use std::fmt::Write;

/// GitHub's runner obeys a line that starts with this, after any white space.
const COMMAND_START: &str = "::";

/// It obeys this older form anywhere in a line.
const OLD_COMMAND_START: &str = "##[";

/// `text` without escape sequences, with other control characters spelled out, and with a backslash
/// in whatever would be a workflow command. Line ends and tabs stay.
///
/// A second pass changes nothing, so the subcommand may show what a suite has already made harmless.
pub fn harmless(text: &str) -> Cow<'_, str> {
    if is_plain(text) && !text.trim_start().starts_with(COMMAND_START) {
        return text.into();
    }
    let text = console::strip_ansi_codes(text).replace("\r\n", "\n");
    let mut shown = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let unindented = line.trim_start();
        let indent = line.len() - unindented.len();
        let is_command = unindented.starts_with(COMMAND_START);
        for (offset, c) in line.char_indices() {
            if is_command && offset == indent {
                shown.push('\\');
            }
            if is_control(c) {
                shown.extend(c.escape_default());
            } else {
                shown.push(c);
            }
        }
    }
    shown.replace(OLD_COMMAND_START, r"##\[").into()
}

/// JSON on one line that means what `json` does, and that [`harmless`] would leave as it is.
pub fn harmless_json(json: &str) -> Cow<'_, str> {
    if is_plain(json) {
        return json.into();
    }
    // These can only be inside a string, where any character has an escape.
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        if is_control(c) {
            write!(escaped, "\\u{:04x}", u32::from(c)).ok();
        } else {
            escaped.push(c);
        }
    }
    escaped.replace(OLD_COMMAND_START, r"##\u005b").into()
}

/// Whether the text is one line of ASCII with no `#`, as nearly every text is.
fn is_plain(text: &str) -> bool {
    // With no branch and no early exit, the compiler can test many bytes at a time.
    text.bytes().fold(true, |plain, byte| {
        plain & (b' '..=b'~').contains(&byte) & (byte != b'#')
    })
}

/// Whether `c` must be spelled out.
fn is_control(c: char) -> bool {
    match c {
        '\n' | '\t' => false,
        // These are Unicode's own line ends, and the marks that reverse the text after them.
        '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => true,
        _ => c.is_control(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn ordinary_text_is_left_alone() {
        for text in [
            "vulkan0::relu(n=1)",
            "#[gputest]\n\tfn é() # x",
            "a\n\n  b ± c\n",
        ] {
            assert_eq!(harmless(text), text);
        }
    }

    #[test]
    fn colours_go_and_what_remains_can_be_read() {
        assert_eq!(harmless("\x1b[31mred\x1b[0m\r\nnext"), "red\nnext");
        assert_eq!(
            harmless("a\r::b\n  ::c ##[d]\x07"),
            "a\\r::b\n  \\::c ##\\[d]\\u{7}"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_text_is_a_command_or_a_control_code(
            text in r"(:|#|\[|\n|\r|\t| |\x1b\[1m|\x1b|\x7f|\u{85}|\u{9b}|\u{a0}|\\|x){0,12}",
        ) {
            let shown = harmless(&text);
            prop_assert!(!shown.contains("##["));
            prop_assert!(!shown.contains(|c: char| c.is_control() && c != '\n' && c != '\t'));
            prop_assert!(shown.lines().all(|line| !line.trim_start().starts_with("::")));
            prop_assert_eq!(&harmless(&shown), &shown);

            let json = serde_json::to_string(&text)?;
            let json = harmless_json(&json);
            prop_assert_eq!(&harmless(&json), &json);
            prop_assert_eq!(serde_json::from_str::<String>(&json)?, text);
        }
    }
}
