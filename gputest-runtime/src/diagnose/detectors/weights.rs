//! Blends and stencils with the wrong weights.
//!
//! Where both the expected and the found values are weighted sums of the inputs at and around their
//! index, the two formulas are worked out and shown together.

use crate::check::text::rough;
use crate::check::values::Values;
use crate::diagnose::Input;
use crate::diagnose::candidate::Candidate;
use crate::diagnose::observations::Observations;

/// The cost, in bits, of the search. A plain reordering, which is a stencil too, costs less.
const COST: f64 = 11.0;

/// The radii of square stencils, each with how many of the likeliest planes it is sought in. A wide
/// one takes much longer to solve for.
const PLANES_BY_RADIUS: [(isize, usize); 2] = [(1, 24), (2, 4)];

/// Solving for more weights than this takes too long.
const MOST_TAPS: usize = 50;

/// The most values of an input that are taken for the channels of one result.
const MOST_CHANNELS: usize = 4;

/// A weight under this fraction of the largest is taken for rounding.
const NEGLIGIBLE_WEIGHT: f64 = 1e-3;

/// A pivot that has shrunk to this fraction shows that the taps follow from each other.
const SINGULAR: f64 = 1e-6;

/// One input at a distance from the result's index.
struct Tap<'a> {
    name: &'a str,
    values: Values<'a>,
    /// How many values the input has for each result, as a pixel has channels.
    step: usize,
    /// How many more values than results each row of the input has.
    row_padding: usize,
    offset: isize,
}

/// The taps of one formula.
struct Stencil<'a> {
    taps: Vec<Tap<'a>>,
    /// The length of a row, in scalars.
    row_len: usize,
    /// How many scalars at either end of a row lack some neighbour.
    margin: usize,
}

pub(super) fn detect(seen: &Observations<'_>) -> Vec<Candidate> {
    let lanes = seen.buffer.layout.lanes;
    let row_len = match seen.planes.first() {
        Some(plane) if plane.is_declared => plane.columns * lanes,
        _ => seen.len(),
    };
    let mut stencils = Vec::new();
    for radius in [0, 1, 2, 4] {
        stencils.push(Stencil::new(seen, row_len, radius, 0));
    }
    for (radius, plane_count) in PLANES_BY_RADIUS {
        for plane in seen.planes.iter().take(plane_count) {
            stencils.push(Stencil::new(seen, plane.columns * lanes, radius, radius));
        }
    }
    for input in seen.bound_inputs() {
        stencils.extend(Stencil::of_channels(seen, input));
        stencils.extend(Stencil::of_window(seen, input));
    }
    let stencils = stencils.iter();
    stencils.filter_map(|stencil| stencil.fit(seen)).collect()
}

impl<'a> Stencil<'a> {
    /// The stencil that reaches `across` elements to either side, and `down` rows up and down.
    fn new(seen: &Observations<'a>, row_len: usize, across: isize, down: isize) -> Self {
        let lanes = seen.buffer.layout.lanes;
        let mut sources = Vec::new();
        for input in seen.bound_inputs() {
            if input.values.len() == seen.len() {
                let name = input.name.as_deref().unwrap_or(&input.subject);
                sources.push((name, input.values));
            }
        }
        // A buffer that started as zeros has no part in the results.
        if let Some(initial) = seen.buffer.initial
            && seen.sampled().any(|index| initial.get(index) != 0.0)
        {
            sources.push(("start", initial));
        }
        let mut taps = Vec::new();
        for (name, values) in sources {
            for row in -down..=down {
                for column in -across..=across {
                    let offset = row * row_len.cast_signed() + column * lanes.cast_signed();
                    taps.push(Tap {
                        name,
                        values,
                        step: 1,
                        row_padding: 0,
                        offset,
                    });
                }
            }
        }
        Self {
            taps,
            row_len,
            margin: across.unsigned_abs() * lanes,
        }
    }

    /// The stencil that mixes the channels of `input`, if that has a few values for each result.
    fn of_channels(seen: &Observations<'a>, input: &'a Input<'a>) -> Option<Self> {
        let step = input.values.len() / seen.len();
        if !(2..=MOST_CHANNELS).contains(&step) || step * seen.len() != input.values.len() {
            return None;
        }
        let tap = |channel: usize| Tap {
            name: input.name.as_deref().unwrap_or(&input.subject),
            values: input.values,
            step,
            row_padding: 0,
            offset: channel.cast_signed(),
        };
        Some(Self {
            taps: (0..step).map(tap).collect(),
            row_len: seen.len(),
            margin: 0,
        })
    }

    /// The stencil of a filter without padding, if `input` is larger than the result by its window.
    fn of_window(seen: &Observations<'a>, input: &'a Input<'a>) -> Option<Self> {
        let stencil = |row_len: usize, height: usize, width: usize| {
            let tap = |number: usize| Tap {
                name: input.name.as_deref().unwrap_or(&input.subject),
                values: input.values,
                step: 1,
                row_padding: width - 1,
                offset: (number / width * (row_len + width - 1) + number % width).cast_signed(),
            };
            Self {
                taps: (0..height * width).map(tap).collect(),
                row_len,
                margin: 0,
            }
        };
        let excess = input.values.len().checked_sub(seen.len())?;
        for plane in &seen.planes {
            for margin in 1..MOST_TAPS.isqrt() {
                if margin * (plane.rows + plane.columns + margin) == excess {
                    return Some(stencil(plane.columns, margin + 1, margin + 1));
                }
            }
        }
        if !(1..MOST_TAPS).contains(&excess) {
            return None;
        }
        Some(stencil(seen.len(), 1, excess + 1))
    }

    /// The values of the taps at `index`, or `None` near an edge, where a stencil has its own rules.
    fn inputs_at(&self, index: usize) -> Option<Vec<f64>> {
        let column = index % self.row_len;
        if column < self.margin || column + self.margin >= self.row_len {
            return None;
        }
        let mut inputs = Vec::new();
        for tap in &self.taps {
            let start = index * tap.step + index / self.row_len * tap.row_padding;
            let place = start.checked_add_signed(tap.offset)?;
            if place >= tap.values.len() {
                return None;
            }
            inputs.push(tap.values.get(place));
        }
        Some(inputs)
    }

    fn fit(&self, seen: &Observations<'_>) -> Option<Candidate> {
        let count = self.taps.len();
        if count == 0 || count > MOST_TAPS {
            return None;
        }
        // Every second one, so that some of a short buffer's values are left to check the fit.
        let mut fitted = Vec::new();
        let mut equations = Vec::new();
        for index in seen.some_written(8 * count + 16).into_iter().step_by(2) {
            if let Some(inputs) = self.inputs_at(index) {
                fitted.push(index);
                equations.push(inputs);
            }
        }
        if fitted.len() < count + 2 {
            return None;
        }
        let solve_for = |result: &dyn Fn(usize) -> f64| {
            let results: Vec<f64> = fitted.iter().map(|&index| result(index)).collect();
            least_squares(&equations, &results)
        };
        let expected = solve_for(&|index| seen.expected(index))?;
        let gives_expected = |index: usize, inputs: &[f64]| {
            (weighted_sum(&expected, inputs) - seen.expected(index)).abs() <= seen.slack(index)
        };
        // Most results are no weighted sums, which spares the second solution.
        let mut pairs = fitted.iter().zip(&equations);
        if !pairs.any(|(&index, inputs)| gives_expected(index, inputs)) {
            return None;
        }
        let found = solve_for(&|index| seen.found(index))?;
        let evidence = seen.score(|index| {
            if fitted.contains(&index) {
                return None;
            }
            let inputs = self.inputs_at(index)?;
            // Both formulas are put to the test, since the fact states both.
            if !gives_expected(index, &inputs) {
                return Some(seen.expected(index));
            }
            Some(weighted_sum(&found, &inputs))
        });
        let expected_text = self.formula(&expected);
        let found_text = self.formula(&found);
        if expected_text == found_text || found_text.is_empty() {
            return None;
        }
        let fact = format!("the weights differ:\nexpected {expected_text}\nfound    {found_text}");
        // A wrong formula would spoil nearly every element.
        let are_few = seen.written.len() * 4 < seen.len() * 3;
        let guess = if are_few {
            "only some elements have those weights, so they read a neighbour too early, too late or \
             not at all: check the barriers, the halo, and any update in place"
        } else if are_mirrored(&expected, &found) {
            "the weights are in reverse order: the filter is flipped, or the operands are swapped"
        } else {
            "compare the two formulas: check the constants, the range of the taps, and the order \
             of the taps and operands"
        };
        let candidate = Candidate::new("weights", evidence.loose().less(COST), fact);
        Some(candidate.guess_if(!are_few || seen.shares_memory(), guess))
    }

    fn formula(&self, weights: &[f64]) -> String {
        let negligible = NEGLIGIBLE_WEIGHT * largest_size(weights);
        let mut text = String::new();
        for (tap, &weight) in self.taps.iter().zip(weights) {
            if weight.abs() <= negligible {
                continue;
            }
            text += match (text.is_empty(), weight < 0.0) {
                (true, false) => "",
                (true, true) => "-",
                (false, false) => " + ",
                (false, true) => " - ",
            };
            let mut place = match tap.step {
                1 => "i".to_owned(),
                step => format!("{step}i"),
            };
            if tap.offset != 0 {
                place += &format!("{:+}", tap.offset);
            }
            text += &format!("{} {}[{place}]", rough(weight.abs()), tap.name);
        }
        text
    }
}

fn largest_size(weights: &[f64]) -> f64 {
    weights
        .iter()
        .fold(0.0, |most, weight| weight.abs().max(most))
}

fn are_mirrored(expected: &[f64], found: &[f64]) -> bool {
    let negligible = NEGLIGIBLE_WEIGHT * largest_size(expected);
    let mut pairs = expected.iter().zip(found.iter().rev());
    pairs.all(|(weight, mirrored)| (weight - mirrored).abs() <= negligible)
}

fn weighted_sum(weights: &[f64], inputs: &[f64]) -> f64 {
    let pairs = weights.iter().zip(inputs);
    pairs.map(|(weight, input)| weight * input).sum()
}

/// The weights that take the factors of each of the `equations` closest to its result.
fn least_squares(equations: &[Vec<f64>], results: &[f64]) -> Option<Vec<f64>> {
    let unknowns = equations[0].len();
    // The normal equations, each with its right-hand side at its end.
    let mut rows = vec![vec![0.0; unknowns + 1]; unknowns];
    for (factors, result) in equations.iter().zip(results) {
        for (row, factor) in rows.iter_mut().zip(factors) {
            for (cell, other) in row.iter_mut().zip(factors.iter().chain([result])) {
                *cell += factor * other;
            }
        }
    }
    let diagonal: Vec<f64> = (0..unknowns).map(|column| rows[column][column]).collect();
    for (column, first_size) in diagonal.into_iter().enumerate() {
        let pivot = rows[column].clone();
        // Inputs that follow from each other, as a ramp's do, leave the weights open.
        if pivot[column].is_nan() || pivot[column] <= SINGULAR * first_size {
            return None;
        }
        for (number, row) in rows.iter_mut().enumerate() {
            if number == column {
                continue;
            }
            let times = row[column] / pivot[column];
            for (cell, pivot_cell) in row.iter_mut().zip(&pivot) {
                *cell -= times * pivot_cell;
            }
        }
    }
    let solved = rows.iter().enumerate();
    Some(
        solved
            .map(|(number, row)| row[unknowns] / row[number])
            .collect(),
    )
}
