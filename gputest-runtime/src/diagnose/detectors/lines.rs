//! A factor, an offset or a power that is the same along each row or block, or down each column.
//!
//! Each value is predicted from others of its line, and never from itself.

use super::arithmetic::exponent_between;
use crate::diagnose::Input;
use crate::diagnose::candidate::{Candidate, Evidence, cost_of_choosing};
use crate::diagnose::observations::{Observations, largest_by, spread};

/// The cost, in bits, of the search. It leaves room for a named input to be the better account.
const SEARCH_COST: f64 = 24.0;

/// What it adds to the cost, in bits, to fit both a factor and an offset.
const SECOND_NUMBER_COST: f64 = 10.0;

/// What it adds to the cost, in bits, to look under a scale or a bias.
const INPUT_COST: f64 = 2.0;

/// Among how many others of its line the values to predict from are chosen.
const MOST_PEERS: usize = 12;

/// A way to divide the buffer into lines.
struct Lines {
    /// What one line is called, such as `row`.
    name: String,
    /// The length of a row, in scalars.
    row_len: usize,
    /// Whether the lines are the columns of such rows.
    are_columns: bool,
}

impl Lines {
    /// Some other wrong indices of the line of `index`.
    fn peers(&self, seen: &Observations<'_>, index: usize) -> Vec<usize> {
        let written = &seen.written;
        let mut peers = Vec::new();
        if self.are_columns {
            for row in spread(seen.len() / self.row_len, MOST_PEERS) {
                peers.push(row * self.row_len + index % self.row_len);
            }
            peers.retain(|peer| written.binary_search(peer).is_ok());
        } else {
            let row_start = index - index % self.row_len;
            let start = written.partition_point(|&other| other < row_start);
            let end = written.partition_point(|&other| other < row_start + self.row_len);
            for place in spread(end - start, MOST_PEERS) {
                peers.push(written[start + place]);
            }
        }
        peers.retain(|&peer| peer != index);
        peers
    }

    /// Parts of a line share what the line does, so the longest lines that fit are the cheapest.
    fn cost(&self, seen: &Observations<'_>) -> f64 {
        let line_len = if self.are_columns {
            seen.len() / self.row_len
        } else {
            self.row_len
        };
        SEARCH_COST - cost_of_choosing(line_len) / 4.0
    }

    fn score_factor(&self, seen: &Observations<'_>, bias: impl Fn(usize) -> f64) -> Evidence {
        let unbiased = |index: usize| seen.expected(index) - bias(index);
        let evidence = seen.score(|index| {
            let peer = largest_by(self.peers(seen, index), |peer| unbiased(peer).abs())?;
            let factor = (seen.found(peer) - bias(peer)) / unbiased(peer);
            Some(factor * unbiased(index) + bias(index))
        });
        evidence.loose().less(self.cost(seen))
    }

    fn score_offset(&self, seen: &Observations<'_>) -> Evidence {
        let evidence = seen.score(|index| {
            let peer = largest_by(self.peers(seen, index), |peer| -seen.expected(peer).abs())?;
            Some(seen.expected(index) + seen.error(peer))
        });
        evidence.loose().less(self.cost(seen))
    }

    /// Scores a factor and an offset on what comes before each value is scaled and biased.
    fn score_both(
        &self,
        seen: &Observations<'_>,
        scale: impl Fn(usize) -> f64,
        bias: impl Fn(usize) -> f64,
    ) -> Evidence {
        let expected = |index: usize| (seen.expected(index) - bias(index)) / scale(index);
        let found = |index: usize| (seen.found(index) - bias(index)) / scale(index);
        let evidence = seen.score(|index| {
            let peers = self.peers(seen, index);
            let low = largest_by(peers.iter().copied(), |peer| -expected(peer))?;
            let high = largest_by(peers.iter().copied(), expected)?;
            let slope = (found(high) - found(low)) / (expected(high) - expected(low));
            let predicted = found(low) + slope * (expected(index) - expected(low));
            Some(predicted * scale(index) + bias(index))
        });
        evidence.loose().less(self.cost(seen) + SECOND_NUMBER_COST)
    }

    fn score_power(&self, seen: &Observations<'_>) -> Evidence {
        let evidence = seen.score(|index| {
            let mut peers = self.peers(seen, index);
            peers.retain(|&peer| seen.expected(peer) > 0.0 && seen.found(peer) > 0.0);
            let low = largest_by(peers.iter().copied(), |peer| -seen.expected(peer))?;
            let high = largest_by(peers.iter().copied(), |peer| seen.expected(peer))?;
            let exponent = exponent_between(seen, low, high)?;
            Some(seen.found(high) * (seen.expected(index) / seen.expected(high)).powf(exponent))
        });
        evidence.loose().less(self.cost(seen) + SECOND_NUMBER_COST)
    }
}

pub(super) fn detect(seen: &Observations<'_>) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for lines in ways_to_divide(seen) {
        let evidence = lines.score_factor(seen, |_| 0.0);
        candidates.push(factor(seen, &lines, evidence, ""));
        candidates.push(offset(seen, &lines));
        if lines.are_columns {
            continue;
        }
        candidates.push(both(&lines, lines.score_both(seen, |_| 1.0, |_| 0.0), ""));
        candidates.push(power(seen, &lines));
        candidates.extend(before_scale_and_bias(seen, &lines));
    }
    candidates
}

/// The ways to divide the buffer. Of two with equal lines, the first has the better name.
fn ways_to_divide(seen: &Observations<'_>) -> Vec<Lines> {
    let lanes = seen.buffer.layout.lanes;
    let lines = |name: String, elements: usize, are_columns: bool| Lines {
        name,
        row_len: elements * lanes,
        are_columns,
    };
    let mut ways = Vec::new();
    for plane in seen.planes.iter().filter(|plane| plane.is_declared) {
        ways.push(lines("row".to_owned(), plane.columns, false));
        ways.push(lines("column".to_owned(), plane.columns, true));
    }
    if let Some(writer) = seen.buffer.writer {
        let size = writer.group_len().max(1);
        ways.push(lines(format!("workgroup of {size}"), size, false));
    }
    for plane in seen.planes.iter().filter(|plane| !plane.is_declared) {
        let width = plane.columns;
        ways.push(lines(format!("row of {width}"), width, false));
        ways.push(lines(format!("column, in rows of {width},"), width, true));
    }
    for size in (2..=10).map(|bits| 1 << bits) {
        ways.push(lines(format!("block of {size}"), size, false));
    }
    if lanes > 1 {
        ways.push(lines("vector".to_owned(), 1, false));
        ways.push(lines("component".to_owned(), 1, true));
    }
    ways.retain(|lines| lines.row_len < seen.len());
    ways
}

fn factor(
    seen: &Observations<'_>,
    lines: &Lines,
    evidence: Evidence,
    qualifier: &str,
) -> Candidate {
    let fact = format!(
        "each {} is off by a factor of its own{qualifier}",
        lines.name
    );
    let guess = if lines.are_columns {
        "a weight or a scale that each column shares is missing or wrong"
    } else if seen.shares_memory() {
        "the factor that each shares is wrong: check the sum or norm that divides it, with the \
         steps and the barriers of its reduction"
    } else {
        "the factor that each shares is wrong: check how its scale, or the sum or norm that divides \
         it, is computed"
    };
    Candidate::new("factor-per-line", evidence, fact).guess(guess)
}

/// Looks under the inputs that have a value for each column, as a normalising layer's scale and bias do.
fn before_scale_and_bias(seen: &Observations<'_>, lines: &Lines) -> Vec<Candidate> {
    let mut shared: Vec<&Input<'_>> = seen.bound_inputs().collect();
    shared.retain(|input| input.values.len() == lines.row_len);
    let mut candidates = Vec::new();
    for bias in &shared {
        let bias_at = |index: usize| bias.values.get(index % lines.row_len);
        let evidence = lines.score_factor(seen, bias_at).less(INPUT_COST);
        let qualifier = format!(", before {} is added", bias.subject);
        candidates.push(factor(seen, lines, evidence, &qualifier));

        for scale in shared.iter().filter(|scale| scale.id != bias.id) {
            let scale_at = |index: usize| scale.values.get(index % lines.row_len);
            let evidence = lines.score_both(seen, scale_at, bias_at).less(INPUT_COST);
            let qualifier = format!(
                ", before {} and {} are applied",
                scale.subject, bias.subject
            );
            candidates.push(both(lines, evidence, &qualifier));
        }
    }
    candidates
}

fn offset(seen: &Observations<'_>, lines: &Lines) -> Candidate {
    let fact = format!("each {} is off by an offset of its own", lines.name);
    let guess = if lines.are_columns {
        "a bias or a mean that each column shares is missing or wrong"
    } else {
        "the term that each shares is missing or wrong: a total that is carried over from those \
         before it, a mean, or a bias"
    };
    Candidate::new("offset-per-line", lines.score_offset(seen), fact).guess(guess)
}

fn both(lines: &Lines, evidence: Evidence, qualifier: &str) -> Candidate {
    let fact = format!(
        "each {} is off by a factor and an offset of its own{qualifier}",
        lines.name
    );
    let guess = "the numbers that each shares are wrong: its mean and variance, or its scale and \
                 zero point";
    Candidate::new("factor-and-offset-per-line", evidence, fact).guess(guess)
}

fn power(seen: &Observations<'_>, lines: &Lines) -> Candidate {
    let fact = format!(
        "each {} is a power of the expected one, times a factor",
        lines.name
    );
    let guess = "in a softmax, that comes of a wrong scale on the exponents: check the scale or \
                 the temperature, and `exp` against `exp2`";
    Candidate::new("power-per-line", lines.score_power(seen), fact).guess(guess)
}
