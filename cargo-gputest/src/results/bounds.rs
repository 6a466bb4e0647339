//! Limits on the texts of a line, so that every line that is written can be read.

use std::borrow::Cow;

use gputest_metadata::coverage::{Coverage, Reason};
use gputest_metadata::diagnostic::{Diagnostic, Label};
use gputest_metadata::record::Record;
use gputest_metadata::warning::Warning;

use crate::terminal::text::shortened;

/// The most bytes of a line, which stops a file that is something else from filling memory. A record
/// within the limits below takes about half of it if JSON must spell every byte with six.
pub(super) const LONGEST_LINE: usize = 64 << 20;

/// The most bytes of one text.
const LONGEST_TEXT: usize = 64 << 10;

/// The most bytes of all the items of one list.
const LONGEST_LIST: usize = 1 << 20;

/// What an item is taken to cost beside its text, so that empty ones count too.
const ITEM_COST: usize = 32;

/// The most bytes of a diagnostic, as JSON. Diagnostics nest, so limits on their texts and lists
/// would not limit the whole.
const LONGEST_DIAGNOSTIC: usize = 64 << 10;

/// What is kept of the headline of a diagnostic that is too long. It fits however JSON spells it.
const LONGEST_HEADLINE: usize = 4 << 10;

/// Cuts the middle out of each text and list that is too long.
pub fn bound(record: &mut Record) {
    bound_text(&mut record.location);
    bound_text(&mut record.message);
    bound_text(&mut record.output);
    if let Some(reason) = &mut record.expected {
        bound_text(reason);
    }
    record.diagnostic = record.diagnostic.take().and_then(bounded_diagnostic);
    bound_texts(&mut record.granted);
    bound_texts(&mut record.notes);
    if let Some(coverage) = &mut record.sanitizer {
        bound_coverage(coverage);
    }
    bound_warnings(&mut record.warnings);
}

pub fn bound_warnings(warnings: &mut Vec<Warning>) {
    for warning in warnings.iter_mut() {
        bound_text(&mut warning.kind);
        bound_text(&mut warning.message);
    }
    bound_list(
        warnings,
        |warning| warning.kind.len() + warning.message.len(),
        |words| Warning::new("left-out", words),
    );
}

/// A diagnostic that is too long keeps its headline, location and figures, which are what programs
/// read. The record's message has the head and the tail of the rest.
fn bounded_diagnostic(mut diagnostic: Box<Diagnostic>) -> Option<Box<Diagnostic>> {
    if fits(&diagnostic) {
        return Some(diagnostic);
    }
    diagnostic.headline = shortened(&diagnostic.headline, LONGEST_HEADLINE).into_owned();
    diagnostic.related.clear();
    diagnostic.details.clear();
    diagnostic.push(Label::Note, "the details are too long to be stored here");
    if fits(&diagnostic) {
        Some(diagnostic)
    } else {
        None
    }
}

fn fits(diagnostic: &Diagnostic) -> bool {
    serde_json::to_vec(diagnostic).is_ok_and(|json| json.len() <= LONGEST_DIAGNOSTIC)
}

fn bound_coverage(coverage: &mut Coverage) {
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

pub(super) fn bound_text(text: &mut String) {
    if let Cow::Owned(short) = shortened(text, LONGEST_TEXT) {
        *text = short;
    }
}

fn bound_texts(texts: &mut Vec<String>) {
    for text in texts.iter_mut() {
        bound_text(text);
    }
    bound_list(texts, String::len, |words| words);
}

/// Replaces the middle of a list that is too long. `stand_in` makes the item that says how many
/// others are gone.
fn bound_list<T>(items: &mut Vec<T>, size: fn(&T) -> usize, stand_in: fn(String) -> T) {
    let cost = |item: &T| size(item) + ITEM_COST;
    if items.iter().map(cost).sum::<usize>() <= LONGEST_LIST {
        return;
    }
    let head = kept_at_one_end(items.iter().map(cost));
    let tail = kept_at_one_end(items.iter().rev().map(cost));
    let middle = head..items.len() - tail;
    let words = format!("[... {} more left out ...]", middle.len());
    items.splice(middle, [stand_in(words)]);
}

/// How many items are kept, given their costs from one end of the list inwards.
fn kept_at_one_end(costs: impl Iterator<Item = usize>) -> usize {
    // Each end gets less than half, which leaves room for the stand-in.
    let room = LONGEST_LIST / 2 - 2 * ITEM_COST;
    let mut total = 0;
    let mut kept = 0;
    for cost in costs {
        total += cost;
        if total >= room {
            break;
        }
        kept += 1;
    }
    kept
}
