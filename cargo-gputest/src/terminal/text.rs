//! Makes other people's text fit to show: of a bounded length, and only text to a terminal and to a
//! CI runner that reads the log.

use std::borrow::Cow;

pub use gputest_metadata::text::{harmless, harmless_json};

/// The bytes set aside for the words that stand for what [`shortened`] leaves out.
const GAP_ROOM: usize = 64;

/// Gives the head and the tail of `text`, in at most `limit` bytes.
pub fn shortened(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    let kept = limit.saturating_sub(GAP_ROOM) / 2;
    // Both cuts move inwards, so that neither splits a character.
    let head = &text[..text.floor_char_boundary(kept)];
    let tail = &text[text.ceil_char_boundary(text.len() - kept)..];
    let left_out = text.len() - head.len() - tail.len();
    format!("{head} [... {left_out} bytes left out ...] {tail}").into()
}

/// Gives the first line of `text`, short enough to stand in a list.
pub fn headline(text: &str) -> Cow<'_, str> {
    const LONGEST: usize = 500;
    shortened(text.lines().next().unwrap_or_default(), LONGEST)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_text_keeps_its_head_and_tail() {
        let text = format!("head{}tail", "é".repeat(1000));
        let short = shortened(&text, 101);
        assert!(short.len() <= 101 && short.starts_with("headé") && short.ends_with("étail"));
        assert_eq!(shortened(&text, text.len()), text);
    }
}
