//! Integers of which only some bits are wrong.

use std::collections::BTreeSet;

use super::{Evidence, Finding, finding};

/// The expected and found integers, if the buffer holds integers.
fn pairs(evidence: &Evidence<'_>) -> Option<impl Iterator<Item = (i128, i128)> + Clone> {
    let (found, expected) = (evidence.of.found, evidence.judge.expected);
    let pair = move |index: usize| {
        let whole = expected.scalar.integer(expected.bits(index));
        let rounded = expected.get(index).clamp(-1e30, 1e30).round() as i128;
        (
            whole.unwrap_or(rounded),
            found.scalar.integer(found.bits(index)).unwrap_or_default(),
        )
    };
    (!found.scalar.is_float()).then(|| evidence.indices().map(pair))
}

pub(super) fn explain(evidence: &Evidence<'_>) -> Option<Finding> {
    let (pairs, scalar, count) = (
        pairs(evidence)?,
        evidence.of.found.scalar,
        evidence.of.wrong.len(),
    );
    let all = |test: &dyn Fn(i128, i128) -> bool| pairs.clone().all(|(e, f)| test(e, f));
    let swapped =
        |value: i128| scalar.integer((value as u64).swap_bytes() >> (64 - 8 * scalar.size()));
    if all(&|e, f| swapped(e) == Some(f)) && count * scalar.size() >= 4 {
        return finding(
            "the bytes are in reverse order",
            "WGSL packs the lowest byte first",
        );
    }
    // Somewhat smaller values can have been larger on the way.
    let rounded = |e: i128, f: i128| {
        e.abs() > 1 << 20 && f as f32 as i128 == f && (e - f).abs() <= 1 + (e.abs() >> 22)
    };
    if all(&rounded) && !all(&|e, _| e.abs() <= 1 << 24) {
        let help = "an f32 holds integers exactly only up to 2^24: keep to integer arithmetic";
        return finding("rounded to 24 bits, as in an f32", help);
    }
    let low = pairs
        .clone()
        .map(|(e, f)| (e - f).trailing_zeros() as usize)
        .min()?;
    ((7..=64).contains(&low) && low * count >= 14).then(|| {
        finding(
            format!("the low {low} bits are right, and only higher ones differ"),
            "look for an overflow on the way, or signed and unsigned mixed up in a shift or a cast",
        )
    })?
}

/// One field of packed words, while the others vary and are right.
pub(super) fn field(evidence: &Evidence<'_>) -> Option<Finding> {
    let (pairs, word) = (
        pairs(evidence)?,
        u64::MAX >> (64 - 8 * evidence.of.found.scalar.size()),
    );
    let differing = pairs.clone().fold(0, |bits, (e, f)| bits | (e ^ f) as u64) & word;
    let others: BTreeSet<_> = pairs
        .take(1024)
        .map(|(e, _)| e as u64 & word & !differing)
        .collect();
    let unbroken =
        differing.count_ones() + differing.trailing_zeros() + differing.leading_zeros() == 64;
    (unbroken && others.len() >= 16).then(|| {
        let help = "if that is a packed field, check its mask and its shift";
        finding(format!("only the bits {differing:#x} differ"), help)
    })?
}
