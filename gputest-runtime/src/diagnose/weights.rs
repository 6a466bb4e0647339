//! Blends and stencils with the wrong weights.
//!
//! Where both the expected and the found values are weighted sums of the inputs at and around their
//! index, the two formulas are worked out and shown together.

use super::{Evidence, Finding, finding};
use crate::check::text::rough;
use crate::check::values::Values;

/// One input at a distance from the result's index.
struct Tap<'a> {
    name: &'a str,
    values: Values<'a>,
    offset: isize,
}

pub(super) fn explain(evidence: &Evidence<'_>) -> Option<Finding> {
    let (of, lanes) = (evidence.of, evidence.of.layout.lanes);
    let row = of
        .plane()
        .map_or(of.found.len(), |(_, columns)| columns * lanes);
    let (along, down) = (lanes.cast_signed(), row.cast_signed());
    let taps = |offsets: &[isize]| -> Vec<Tap<'_>> {
        let of_each = of.parallel_inputs().flat_map(|(name, values)| {
            offsets.iter().map(move |&offset| Tap {
                name,
                values: *values,
                offset,
            })
        });
        of_each.collect()
    };
    let square = [-down, 0, down]
        .map(|row| [row - along, row, row + along])
        .concat();
    let stencils = [vec![0], (-2..=2).map(|step| step * along).collect(), square];
    stencils.iter().find_map(|offsets| {
        let (taps, margin) = (
            taps(offsets),
            if offsets.len() == 1 { 0 } else { 2 * lanes },
        );
        // Near an edge, a stencil has rules of its own.
        let is_inner = |&index: &usize| {
            let inside = |&by: &isize| {
                index
                    .checked_add_signed(by)
                    .is_some_and(|at| at < of.found.len())
            };
            (margin..row.saturating_sub(margin)).contains(&(index % row))
                && offsets.iter().all(inside)
        };
        let indices: Vec<_> = evidence.sample(256).into_iter().filter(is_inner).collect();
        if taps.is_empty() || indices.len() < 3 * taps.len() + 3 {
            return None;
        }
        let expected = formula(evidence, &taps, &indices, |index| evidence.expected(index))?;
        let found = formula(evidence, &taps, &indices, |index| evidence.found(index))?;
        let tried = indices.len();
        let pattern = format!(
            "the weights differ (tried on {tried}):\nexpected {expected}\nfound    {found}"
        );
        finding(pattern, "check the order of the operands, and of the taps")
            .filter(|_| expected != found)
    })
}

/// The weighted sum of `taps` that gives `target` at each of `indices`, if there is one.
fn formula(
    evidence: &Evidence<'_>,
    taps: &[Tap<'_>],
    indices: &[usize],
    target: impl Fn(usize) -> f64,
) -> Option<String> {
    let equation = |&index: &usize| {
        let inputs = taps
            .iter()
            .map(|tap| tap.values.get(index.wrapping_add_signed(tap.offset)));
        inputs.chain([target(index)]).collect()
    };
    let weights = solve(indices.iter().map(equation).collect(), taps.len())?;
    let precision = 16.0
        * evidence
            .of
            .found
            .scalar
            .spacing()
            .epsilon
            .max(f32::EPSILON.into());
    let holds = indices.iter().map(equation).all(|equation: Vec<f64>| {
        let terms = equation
            .iter()
            .zip(&weights)
            .map(|(input, weight)| input * weight);
        let size = equation
            .iter()
            .fold(0.0, |most, value| value.abs().max(most));
        (terms.sum::<f64>() - equation[taps.len()]).abs() <= precision * size
    });
    let largest = weights
        .iter()
        .fold(0.0, |most, weight| weight.abs().max(most));
    let used = taps
        .iter()
        .zip(weights)
        .filter(|(_, weight)| weight.abs() > 4.0 * precision * largest);
    let terms = used.map(|(Tap { name, offset, .. }, weight)| {
        let at = if *offset == 0 {
            String::new()
        } else {
            format!("{offset:+}")
        };
        format!(
            "{} {}[i{at}]",
            rough(weight),
            name.trim_start_matches("input ").trim_matches('`')
        )
    });
    holds.then(|| terms.collect::<Vec<_>>().join(" + ").replace("+ -", "- "))
}

/// The least-squares solution of linear `equations`, each of `unknowns` factors and a result.
fn solve(equations: Vec<Vec<f64>>, unknowns: usize) -> Option<Vec<f64>> {
    let product = |a: usize, b: usize| equations.iter().map(|row| row[a] * row[b]).sum::<f64>();
    let mut normal: Vec<Vec<_>> = (0..unknowns)
        .map(|a| (0..=unknowns).map(|b| product(a, b)).collect())
        .collect();
    for column in 0..unknowns {
        let pivot = normal[column].clone();
        // Inputs that follow from each other, as a ramp's do, leave the weights open.
        if pivot[column].is_nan() || pivot[column] <= 1e-6 * product(column, column) {
            return None;
        }
        for (_, row) in normal
            .iter_mut()
            .enumerate()
            .filter(|&(index, _)| index != column)
        {
            let times = row[column] / pivot[column];
            row.iter_mut()
                .zip(&pivot)
                .for_each(|(own, pivot)| *own -= times * pivot);
        }
    }
    Some(
        normal
            .iter()
            .enumerate()
            .map(|(index, row)| row[unknowns] / row[index])
            .collect(),
    )
}
