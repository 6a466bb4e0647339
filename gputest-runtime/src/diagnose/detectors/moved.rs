//! Right values in the wrong places, by a rule that says where each came from.

use crate::check::text::ordinal;
use crate::diagnose::candidate::{Candidate, cost_of_choosing};
use crate::diagnose::observations::Observations;
use crate::diagnose::planes::Plane;

/// How far from a wrong element its value is looked for.
const SEARCH_DISTANCE: usize = 1 << 18;

/// For how many wrong elements the value is looked for.
const SEARCHED_ELEMENTS: usize = 4;

/// How many places that hold its value are followed up for each.
const MOST_SOURCES: usize = 6;

/// The cost, in bits, of a rule that has no number in it.
const SIMPLE_COST: f64 = 3.0;

/// The cost, in bits, of a rule with one of a few usual numbers in it.
const USUAL_NUMBER_COST: f64 = 5.0;

/// The cost, in bits, of a rule with a number that was worked out from one wrong element.
const FITTED_COST: f64 = 12.0;

const TRANSPOSED: &str = "a row and a column, or their counts, are swapped in an index";
const REVERSED: &str = "an index runs the wrong way, or an order is the reverse of the right one";

/// A rule by which each element might have got the expected value of another.
struct Rule {
    id: &'static str,
    fact: String,
    guess: &'static str,
    cost: f64,
}

/// Collects the rules, each with its score.
struct Search<'a> {
    seen: &'a Observations<'a>,
    lanes: usize,
    candidates: Vec<Candidate>,
}

pub(super) fn detect(seen: &Observations<'_>) -> Vec<Candidate> {
    let mut search = Search {
        seen,
        lanes: seen.buffer.layout.lanes,
        candidates: Vec::new(),
    };
    search.try_usual_rules();
    search.try_repeats();
    for &plane in &seen.planes {
        search.try_transposes(plane);
        search.try_flips(plane);
    }
    for index in seen.some_written(SEARCHED_ELEMENTS) {
        for source in sources_of(seen, index) {
            search.try_rules_fitted_to(index, source);
        }
    }
    search.candidates
}

/// The nearest indices whose expected value is what `index` holds.
fn sources_of(seen: &Observations<'_>, index: usize) -> Vec<usize> {
    let found = seen.found(index);
    let slack = seen.slack(index).min(seen.error(index).abs() / 2.0);
    let distances = (1..seen.len().min(SEARCH_DISTANCE)).map(usize::cast_signed);
    distances
        .flat_map(|distance| [distance, -distance])
        .filter_map(|distance| index.checked_add_signed(distance))
        .filter(|&source| source < seen.len() && (seen.expected(source) - found).abs() <= slack)
        .take(MOST_SOURCES)
        .collect()
}

impl Search<'_> {
    /// Scores a rule. Where its source is `None` or outside the buffer, it predicts nothing.
    fn try_rule(&mut self, rule: Rule, source_of: impl Fn(usize) -> Option<usize>) {
        let seen = self.seen;
        let evidence = seen.score(|index| {
            let source = source_of(index).filter(|&source| source < seen.len())?;
            Some(seen.expected(source))
        });
        let candidate = Candidate::new(rule.id, evidence.less(rule.cost), rule.fact);
        self.candidates.push(candidate.guess(rule.guess));
    }

    /// Scores a rule that gives the row and the column of the source from those of an element.
    fn try_in_plane(
        &mut self,
        plane: Plane,
        rule: Rule,
        from: impl Fn(usize, usize) -> [usize; 2],
    ) {
        let Plane { rows, columns, .. } = plane;
        let lanes = self.lanes;
        let rule = Rule {
            fact: rule.fact + &plane.assumption(),
            cost: rule.cost + plane.cost,
            ..rule
        };
        self.try_rule(rule, |index| {
            let element = index / lanes;
            let plane_start = element - element % (rows * columns);
            let [row, column] = from(element / columns % rows, element % columns);
            if row >= rows || column >= columns {
                return None;
            }
            Some((plane_start + row * columns + column) * lanes + index % lanes)
        });
    }

    fn try_usual_rules(&mut self) {
        let last = self.seen.len() - 1;
        let reversed = Rule {
            id: "reversed",
            fact: "reversed".to_owned(),
            guess: REVERSED,
            cost: SIMPLE_COST,
        };
        self.try_rule(reversed, |index| Some(last - index));
        for distance in [1, -1] {
            let rule = self.shift_rule(distance, SIMPLE_COST);
            self.try_rule(rule, |index| index.checked_add_signed(distance));
        }
        let scaled = |fact| Rule {
            id: "index-scaled",
            fact,
            guess: "an index is scaled wrongly, as between bytes, scalars and vectors",
            cost: USUAL_NUMBER_COST,
        };
        for times in [2, 3, 4, 8] {
            let fact = format!("they hold every {} expected value", ordinal(times));
            self.try_rule(scaled(fact), |index| Some(index * times));
            let fact = format!("each expected value stands {times} times over");
            self.try_rule(scaled(fact), |index| Some(index / times));
        }
    }

    fn try_repeats(&mut self) {
        let buffer = self.seen.buffer;
        if let Some(writer) = buffer.writer {
            let size = writer.group_len();
            let rule = Rule {
                id: "repeated",
                fact: format!("every workgroup repeats the first one's {size} elements"),
                guess: "a read lacks the offset of its workgroup, as when it uses the local \
                        invocation id for the global one",
                cost: SIMPLE_COST,
            };
            let period = size * self.lanes;
            self.try_rule(rule, |index| index.checked_rem(period));
        }
        let rows = self.seen.planes.iter();
        let mut periods: Vec<_> = rows.map(|plane| plane.columns * self.lanes).collect();
        periods.push(buffer.wrong[0]);
        periods.retain(|&period| period > 1);
        for period in periods {
            let rule = Rule {
                id: "repeated",
                fact: format!("the first {period} elements repeat"),
                guess: "an index leaves out the offset of its row, batch or block, or it wraps",
                cost: USUAL_NUMBER_COST,
            };
            self.try_rule(rule, |index| Some(index % period));
        }
    }

    fn try_transposes(&mut self, plane: Plane) {
        let lanes = self.lanes;
        let transposed = |fact, cost| Rule {
            id: "transposed",
            fact,
            guess: TRANSPOSED,
            cost,
        };
        for (rows, columns) in [(plane.rows, plane.columns), (plane.columns, plane.rows)] {
            let fact = format!("transposed, as {rows} rows of {columns}");
            self.try_rule(transposed(fact, SIMPLE_COST + plane.cost), |index| {
                let element = index / lanes;
                let within = element % (rows * columns);
                let source = element - within + within % rows * columns + within / rows;
                Some(source * lanes + index % lanes)
            });
        }
        for tile in [2, 4, 8, 16, 32, 64] {
            let mix = |tile_of: usize, place_of: usize| tile_of / tile * tile + place_of % tile;
            let fact = format!("transposed within each {tile}x{tile} tile");
            self.try_in_plane(plane, transposed(fact, USUAL_NUMBER_COST), |row, column| {
                [mix(row, column), mix(column, row)]
            });
            let fact = format!("whole {tile}x{tile} tiles are in transposed places");
            self.try_in_plane(plane, transposed(fact, USUAL_NUMBER_COST), |row, column| {
                [mix(column, row), mix(row, column)]
            });
        }
    }

    fn try_flips(&mut self, plane: Plane) {
        let reversed = |fact: &str| Rule {
            id: "reversed",
            fact: fact.to_owned(),
            guess: REVERSED,
            cost: SIMPLE_COST,
        };
        // A short row that is reversed is the swap of packed parts, which has a rule of its own.
        if plane.is_declared || plane.columns > 4 || plane.columns == 3 {
            self.try_in_plane(plane, reversed("each row is reversed"), |row, column| {
                [row, plane.columns - 1 - column]
            });
        }
        self.try_in_plane(plane, reversed("the rows are reversed"), |row, column| {
            [plane.rows - 1 - row, column]
        });
        let rule = Rule {
            id: "repeated",
            fact: "every column repeats the first".to_owned(),
            guess: "an index leaves out the column",
            cost: SIMPLE_COST,
        };
        self.try_in_plane(plane, rule, |row, _| [row, 0]);
    }

    fn shift_rule(&self, signed_distance: isize, cost: f64) -> Rule {
        let distance = signed_distance.unsigned_abs();
        let sign = if signed_distance < 0 { '-' } else { '+' };
        let mut amount = distance.to_string();
        if let Some(plane) = Plane::declared(self.seen.buffer) {
            let row = plane.columns * self.lanes;
            if distance == row {
                amount = "1 row".to_owned();
            } else if distance.is_multiple_of(row) {
                amount = format!("{} rows", distance / row);
            }
        }
        Rule {
            id: "shifted",
            fact: format!(
                "shifted by {amount}: element i holds what is expected at i {sign} {distance}"
            ),
            guess: "an index or an offset is off by that much, as between an inclusive and an \
                    exclusive scan, or in a window that is off centre",
            cost,
        }
    }

    /// Scores a rule that was worked out from the element `fitted`, on the other elements.
    fn try_fitted(
        &mut self,
        fitted: usize,
        rule: Rule,
        source_of: impl Fn(usize) -> Option<usize>,
    ) {
        self.try_rule(rule, |index| {
            if index == fitted {
                return None;
            }
            source_of(index)
        });
    }

    /// Tries the rules by which `fitted` would have got the value of `source`.
    fn try_rules_fitted_to(&mut self, fitted: usize, source: usize) {
        let distance = source.cast_signed() - fitted.cast_signed();
        let rule = self.shift_rule(distance, FITTED_COST);
        self.try_fitted(fitted, rule, |index| index.checked_add_signed(distance));

        let mask = fitted ^ source;
        let reverses_runs = mask > 3 && (mask + 1).is_power_of_two();
        let rule = Rule {
            id: if reverses_runs { "reversed" } else { "swapped" },
            fact: format!("swapped in pairs: element i holds what is expected at i ^ {mask}"),
            guess: "check the order of packed halves, bytes, nibbles or components, and the mask \
                    of a shuffle",
            cost: FITTED_COST,
        };
        self.try_fitted(fitted, rule, |index| Some(index ^ mask));

        for &plane in &self.seen.planes {
            self.try_strides(plane, fitted, source);
        }
    }

    fn try_strides(&mut self, plane: Plane, fitted: usize, source: usize) {
        let row = plane.columns * self.lanes;
        let rule = |verb: &str, stride: usize| Rule {
            id: "row-stride",
            fact: format!("rows were {verb} with a stride of {stride} in place of {row}"),
            guess: "a row's length and its stride, or the width and the height, are mixed up in \
                    an index",
            // With few rows a wrong stride is also a shift, which is the simpler account.
            cost: FITTED_COST + plane.cost + cost_of_choosing(row).max(USUAL_NUMBER_COST) + 4.0,
        };
        if let Some(stride) = stride_between(fitted, source, row) {
            self.try_fitted(fitted, rule("read", stride), |index| {
                Some(index / row * stride + index % row)
            });
        }
        if let Some(stride) = stride_between(source, fitted, row) {
            self.try_fitted(fitted, rule("written", stride), |index| {
                if index % stride >= row {
                    return None;
                }
                Some(index / stride * row + index % stride)
            });
        }
    }
}

/// The stride at which `strided` lies in the row and the column that `dense` has in rows of `row`.
fn stride_between(dense: usize, strided: usize, row: usize) -> Option<usize> {
    let row_start = strided.checked_sub(dense % row)?;
    let stride = row_start.checked_div(dense / row)?;
    if stride == 0 || stride * (dense / row) != row_start {
        return None;
    }
    Some(stride)
}
