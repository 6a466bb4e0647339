//! Words a tally.

use std::fmt::Write;

use super::shader::{Call, NAMES};
use super::tally::{Tally, Witness};
use crate::math::format::INTEGER;

/// The line that every check leaves, whether it passes or not.
pub fn summary(call: &Call, tally: &Tally) -> String {
    let Tally {
        inputs,
        unconstrained,
        ulps,
        absolute,
        ..
    } = tally;
    let mut line = format!("{inputs} inputs, {unconstrained} unconstrained; ");
    match &ulps.witness {
        Some(at) => {
            _ = write!(
                line,
                "worst {} ULP at {}",
                figure(ulps.size),
                arguments(call, at)
            )
        }
        None => line += "worst 0 ULP",
    }
    if let Some(at) = &absolute.witness {
        let (size, at) = (absolute.size, arguments(call, at));
        _ = write!(
            line,
            "; for results within ±1, worst {size:.2e} absolute at {at}"
        );
    }
    line
}

pub fn failure(call: &Call, tally: &Tally) -> String {
    let (wrong, constrained) = (tally.wrong, tally.inputs - tally.unconstrained);
    let mut report = format!(
        "`{}` is outside its bound for {wrong} of {constrained} constrained inputs",
        call.expression
    );
    if let ([_], Some((least, most))) = (&call.argument_words()[..], tally.wrong_between) {
        _ = write!(
            report,
            ", with |x| from {:?} to {:?}",
            least as f32, most as f32
        );
    }
    for witness in &tally.first_wrong {
        _ = write!(report, "\n  {}", wrong_result(call, witness));
    }
    if let Some(furthest) = &tally.furthest.witness
        && tally
            .first_wrong
            .iter()
            .all(|shown| shown.row != furthest.row)
    {
        _ = write!(report, "\n  furthest: {}", wrong_result(call, furthest));
    }
    report
}

fn wrong_result(call: &Call, witness: &Witness) -> String {
    let (gives, allowed) = (call.result_words(), witness.allowed);
    let scalar = gives[witness.word];
    let which = if gives.len() > 1 {
        format!(" as result {}", witness.word)
    } else {
        String::new()
    };
    let (at, found) = (arguments(call, witness), scalar.show(witness.found));
    let number = |x: f64| match x {
        _ if !scalar.is_float() => x.to_string(),
        _ if f64::from(x as f32) == x => format!("{:?}", x as f32),
        _ => format!("{x:.9e}"),
    };
    let mut line = format!(
        "{at}: found {found}{which}, expected {}",
        number(allowed.exact)
    );
    if allowed.low < allowed.high {
        let to = if allowed.ends_only { "or" } else { "to" };
        _ = write!(
            line,
            ", allowed {} {to} {}",
            number(allowed.low),
            number(allowed.high)
        );
        if scalar.is_float() && allowed.format != scalar.format() {
            _ = write!(
                line,
                " in steps of {}",
                number(allowed.format.ulp(allowed.exact))
            );
        }
    }
    let error = (scalar.decode(witness.found) - allowed.exact).abs();
    if scalar.is_float() && allowed.format != &INTEGER && error.is_finite() && error > 0.0 {
        _ = write!(
            line,
            " ({} ULP off)",
            figure(error / allowed.format.ulp(allowed.exact))
        );
    }
    line
}

fn arguments(call: &Call, witness: &Witness) -> String {
    let takes = call.argument_words();
    let mut words = takes.iter().zip(&witness.arguments);
    let lanes = takes.len()
        / call
            .arguments
            .iter()
            .map(|(_, shape)| shape.len())
            .sum::<usize>();
    let shown = NAMES
        .iter()
        .zip(&call.arguments)
        .map(|(name, &(scalar, shape))| {
            let own: Vec<_> = words
                .by_ref()
                .take(shape.len() * lanes)
                .map(|(_, &word)| word)
                .collect();
            match own[..] {
                [word] => format!("{name} = {}", scalar.show(word)),
                _ => {
                    let values = own.iter().map(|&word| scalar.decode(word) as f32);
                    format!("{name} = {:?}", values.collect::<Vec<_>>())
                }
            }
        });
    shown.collect::<Vec<_>>().join(", ")
}

fn figure(ulps: f64) -> String {
    if ulps < 1e5 {
        format!("{ulps:.2}")
    } else {
        format!("{ulps:.2e}")
    }
}
