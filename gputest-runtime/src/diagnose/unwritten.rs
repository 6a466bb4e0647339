//! Elements that no kernel wrote, and values that were made from them.

use super::{Evidence, Finding, Mismatch, finding};
use crate::check::scalar_type::ScalarType;
use crate::check::text::rough;

/// What can be said of the wrong elements that still hold what they started with.
pub(super) fn explain(mismatch: &Mismatch<'_>, untouched: &[usize]) -> Vec<Finding> {
    let state = if mismatch.initial.is_some() {
        "left unchanged"
    } else {
        "never written"
    };
    let pattern = match untouched.len() {
        0 => return Vec::new(),
        count if count == mismatch.wrong.len() => state.to_owned(),
        count => format!("{count} of them {state}"),
    };
    let why = undispatched(mismatch)
        .or_else(|| too_few_invocations(mismatch, untouched))
        .or_else(|| skipped_value(mismatch, untouched));
    finding(pattern, "").into_iter().chain(why).collect()
}

fn undispatched(mismatch: &Mismatch<'_>) -> Option<Finding> {
    match mismatch.writer {
        None if mismatch.exposed => (mismatch.wrong.len() == mismatch.found.len()).then(|| {
            let help = "check that the library's commands were submitted, and what they bind";
            finding("nothing reached this buffer", help)
        })?,
        None => finding(
            "no dispatch had this buffer bound for writing",
            "check the order of the bindings, and that the entry point uses it as `read_write`",
        ),
        Some(writer) if writer.workgroups.contains(&0) => finding(
            "the dispatch had no workgroups",
            "round their number up, with `div_ceil`",
        ),
        Some(_) => None,
    }
}

fn too_few_invocations(mismatch: &Mismatch<'_>, untouched: &[usize]) -> Option<Finding> {
    let (writer, lanes) = (mismatch.writer?, mismatch.layout.lanes);
    let along = |axis: usize| {
        (writer.workgroups[axis] as usize).saturating_mul(writer.workgroup_size[axis] as usize)
    };
    let help = "dispatch more workgroups: round their number up, with `div_ceil`";
    let invocations = along(0).saturating_mul(along(1)).saturating_mul(along(2));
    let elements = mismatch.found.len() / lanes;
    if untouched[0] / lanes == invocations
        && untouched.len() * 8 > (elements - invocations) * lanes * 7
    {
        let pattern = format!("the dispatch has {invocations} invocations for {elements} elements");
        return finding(pattern, help);
    }
    let (rows, columns) = mismatch.plane()?;
    let [width, height] = [along(0), along(1)];
    let outside = |index: &usize| {
        index / lanes % columns >= width || index / lanes / columns % rows >= height
    };
    let uncovered = rows * columns - rows.min(height) * columns.min(width);
    let uncovered = uncovered * mismatch.found.len() / (rows * columns);
    (untouched.len() == uncovered && untouched.iter().all(outside)).then(|| {
        let pattern = format!(
            "the dispatch is {width} invocations wide and {height} high, \
             for {columns} columns and {rows} rows"
        );
        finding(pattern, help)
    })?
}

/// Whether just those elements were skipped that should get one particular value.
fn skipped_value(mismatch: &Mismatch<'_>, untouched: &[usize]) -> Option<Finding> {
    let expected = mismatch.judge?.expected;
    let value = expected.get(untouched[0]);
    let is_value = |index: &usize| expected.get(*index) == value;
    let telling = untouched.len() < expected.len() && (value == 0.0 || untouched.len() > 2);
    let exactly = telling
        && untouched.iter().all(is_value)
        && (0..expected.len()).filter(is_value).count() == untouched.len();
    exactly.then(|| {
        finding(
            format!("those are exactly the elements that should be {}", rough(value)),
            "a store is conditional: store in every branch, or use `gpu.in_out` if callers clear it",
        )
    })?
}

/// Values that carry the mark of the poison that they were computed from.
pub(super) fn from_poison(evidence: &Evidence<'_>) -> Option<Finding> {
    let (poison, found) = (evidence.of.poison?, evidence.of.found);
    let all_bits = u64::MAX >> (64 - 8 * found.scalar.size());
    let marked = |index: usize| {
        if found.scalar.is_float() {
            // Arithmetic may keep a NaN's payload, and sets the first bit of it.
            let payload = (0.5 / found.scalar.spacing().epsilon) as u64 - 1;
            // Too few bits to tell from the NaNs that devices make.
            found.scalar != ScalarType::Bf16
                && found.get(index).is_nan()
                && found.bits(index) & payload == poison & payload
        } else {
            let added = found.bits(index).wrapping_sub(poison) & all_bits;
            found.scalar.size() > 1 && evidence.judge.accepts(index, added)
        }
    };
    evidence.indices().all(marked).then(|| {
        finding(
            "computed from poison: from an output or scratch buffer that had not been written",
            "outputs do not start as zeros",
        )
    })?
}
