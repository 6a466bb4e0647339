//! Limits on the texts of a line, so that every line that is written can be read.

use std::borrow::Cow;

use gputest_metadata::coverage::Reason;
use gputest_metadata::record::Record;
use gputest_metadata::warning::Warning;

use crate::terminal::text::shortened;

/// It stops a file that is something else from filling memory. A record within the limits below
/// takes about half of it if JSON must spell every byte with six.
pub(super) const LONGEST_LINE: usize = 64 << 20;

const LONGEST_TEXT: usize = 64 << 10;

/// For all the items of one list.
const LONGEST_LIST: usize = 1 << 20;

/// What an item is taken to cost beside its text, so that empty ones count too.
const ITEM_COST: usize = 32;

/// Cuts the middle out of each text and list that is too long.
pub fn bound(record: &mut Record) {
    for text in [
        &mut record.location,
        &mut record.message,
        &mut record.output,
    ] {
        bound_text(text);
    }
    record.expected.iter_mut().for_each(bound_text);
    // It says no more than the message, so it can go whole where that is too long.
    record.diagnostic.take_if(|diagnostic| {
        serde_json::to_vec(diagnostic).is_ok_and(|json| json.len() > LONGEST_TEXT)
    });
    bound_texts(&mut record.granted);
    bound_texts(&mut record.notes);
    if let Some(coverage) = &mut record.sanitizer {
        for reason in &mut coverage.reasons {
            if let Reason::Gap(gap) = reason {
                bound_text(gap);
            }
        }
        bound_list(
            &mut coverage.reasons,
            |reason| reason.to_string().len(),
            Reason::Gap,
        );
        bound_texts(&mut coverage.allowed);
    }
    bound_warnings(&mut record.warnings);
}

pub fn bound_warnings(warnings: &mut Vec<Warning>) {
    for warning in warnings.iter_mut() {
        bound_text(&mut warning.kind);
        bound_text(&mut warning.message);
    }
    let size = |warning: &Warning| warning.kind.len() + warning.message.len();
    bound_list(warnings, size, |words| Warning::new("left-out", words));
}

pub(super) fn bound_text(text: &mut String) {
    if let Cow::Owned(short) = shortened(text, LONGEST_TEXT) {
        *text = short;
    }
}

fn bound_texts(texts: &mut Vec<String>) {
    texts.iter_mut().for_each(bound_text);
    bound_list(texts, String::len, |words| words);
}

/// `stand_in` makes the item that says how many others are gone.
fn bound_list<T>(items: &mut Vec<T>, size: fn(&T) -> usize, stand_in: fn(String) -> T) {
    let cost = |item: &T| size(item) + ITEM_COST;
    if items.iter().map(cost).sum::<usize>() <= LONGEST_LIST {
        return;
    }
    // Each end gets less than half, which leaves room for the stand-in.
    let fitting = |end: &mut dyn Iterator<Item = &T>| {
        let mut total = 0;
        end.take_while(|item| {
            total += cost(item);
            total < LONGEST_LIST / 2 - 2 * ITEM_COST
        })
        .count()
    };
    let middle = fitting(&mut items.iter())..items.len() - fitting(&mut items.iter().rev());
    let words = format!("[... {} more left out ...]", middle.len());
    items.splice(middle, [stand_in(words)]);
}
