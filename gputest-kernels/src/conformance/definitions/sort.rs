//! `ARGMAX`, `ARGSORT` and `TOP_K`. Ties allow several results, so each is judged by its definition.

use std::iter::zip;

use gputest_runtime::prelude::*;

use super::row_edges::{self, MANY_ROWS, WIDTHS};
use crate::bound::Arithmetic;
use crate::bound::format::Format;
use crate::conformance::call::Call;
use crate::conformance::catalog::Catalog;
use crate::conformance::definition::{Definition, Keys, WithHarder};
use crate::conformance::expected::Expected;
use crate::conformance::inputs::{Inputs, sprinkle};
use crate::conformance::operation::Operation;
use crate::param::FloatType;
use crate::tensor::{ElementType, HostTensor, Layout, Shape, for_each_part};

/// The keys of `ARGMAX`, which the other two have as well.
#[derive(Clone, Copy, Debug, Params)]
pub struct ArgmaxKeys {
    r#type: FloatType,
    ne: Shape,
    /// Whether a row has few distinct values. Otherwise only a short type makes any equal.
    #[param(default = false)]
    ties: bool,
    /// Whether a row's values are neighbours in their type, near 1 or at an end of its range.
    #[param(default = false)]
    extreme: bool,
}

/// The keys of `ARGSORT`.
#[derive(Clone, Copy, Debug, Params)]
pub struct ArgsortKeys {
    #[param(flatten)]
    rows: ArgmaxKeys,
    /// 0 sorts upwards, and 1 downwards.
    order: bool,
}

/// The keys of `TOP_K`.
#[derive(Clone, Copy, Debug, Params)]
pub struct TopKKeys {
    #[param(flatten)]
    rows: ArgmaxKeys,
    k: usize,
}

impl ArgmaxKeys {
    /// A call that gives `count` indices for each row.
    fn call_of(&self, operation: Operation, count: usize) -> Call<Layout> {
        let x = Layout::dense(self.r#type, self.ne);
        row_edges::assert_fits(self.ne[0]);
        let [_, rows, planes, batches] = self.ne;
        let output = Layout::dense(ElementType::I32, [count, rows, planes, batches]);
        Call::new(operation, output).with("x", x)
    }

    /// How many elements of a row share a value.
    fn run_len(&self) -> usize {
        if self.ties {
            self.ne[0].isqrt().max(2)
        } else {
            1
        }
    }

    fn draw_extreme(&self, inputs: &mut Inputs) {
        let format = Format::of(inputs.call.input("x").element.decoded_scalar());
        let last_gap = format.ulp(format.max);
        let values_of_an_exponent = 1 << format.fraction_bits;
        let kinds = if inputs.special { 6 } else { 3 };
        let run = self.run_len();
        inputs.fill("x", |rng, number, row| {
            for (column, x) in row.iter_mut().enumerate() {
                let steps = (column / run % values_of_an_exponent) as f64;
                *x = match (number % kinds, column) {
                    (0, _) => 1.0 + steps * format.epsilon,
                    (1, _) => steps * last_gap - format.max,
                    (2, _) => format.max - steps * last_gap,
                    // An infinity is not tied with the finite value next to it.
                    (3, 0) => f64::INFINITY,
                    (3, _) => format.max,
                    (4, 0) => -format.max,
                    _ => f64::NEG_INFINITY,
                };
            }
            rng.shuffle(row);
        });
    }
}

impl Keys for ArgmaxKeys {
    type Kind = ();

    fn catalog((): ()) -> Catalog<WithHarder<Self>> {
        Catalog::new()
            .smoke(&["type=f32,ne=[300,7,1,1],ties=1"])
            .extended(&[
                &format!("type=f32,ne=[{WIDTHS},7,1,1]"),
                "type={f16,bf16},ne=[100,7,1,1]",
                "type=f32,ne=[100,7,1,1],{odd,special}=1",
                "type=f32,ne=[33,3,2,2]",
                "type=f32,ne=[100,36,1,1],extreme=1,special={0,1}",
            ])
            .regression(&[
                "type=f32,ne=[{1025,151936},4,1,1],ties={0,1}",
                &format!("type=f32,ne={MANY_ROWS}"),
            ])
            .perf(&["type=f32,ne=[151936,16,1,1]"])
    }

    fn call(&self, (): ()) -> Call<Layout> {
        self.call_of(Operation::Argmax, 1)
    }
}

impl Keys for ArgsortKeys {
    type Kind = ();

    fn catalog((): ()) -> Catalog<WithHarder<Self>> {
        Catalog::new()
            .smoke(&["type=f32,ne=[300,3,2,2],ties=1,order=1"])
            .extended(&[
                &format!("type=f32,ne=[{WIDTHS},3,2,1],order={{0,1}}"),
                "type={f16,bf16},ne=[100,3,2,1],order=0",
                "type=f32,ne=[100,3,2,2],order={0,1},{ties,odd,special}=1",
                "type=f32,ne=[100,36,1,1],order={0,1},extreme=1,special={0,1}",
            ])
            .regression(&[
                "type=f32,ne=[{1023,1025,2049,65537},2,1,1],ties={0,1},order=0",
                &format!("type=f32,ne={MANY_ROWS},order=1"),
            ])
            .perf(&["type=f32,ne=[151936,16,1,1],order=1"])
    }

    fn call(&self, (): ()) -> Call<Layout> {
        let descending = self.order;
        self.rows
            .call_of(Operation::Argsort { descending }, self.rows.ne[0])
    }
}

impl Keys for TopKKeys {
    type Kind = ();

    fn catalog((): ()) -> Catalog<WithHarder<Self>> {
        Catalog::new()
            .smoke(&["type=f32,ne=[300,3,2,2],ties=1,k=7"])
            .extended(&[
                &format!("type=f32,ne=[{WIDTHS},3,2,1],k=1"),
                "type=f32,ne=[257,3,2,1],ties={0,1},k={2,8,40,256,257}",
                "type={f16,bf16},ne=[100,3,2,1],k=7",
                "type=f32,ne=[100,3,2,2],k={7,99},{odd,special}=1",
                "type=f32,ne=[100,36,1,1],k=7,extreme=1,special={0,1}",
            ])
            .regression(&[
                "type=f32,ne=[{2049,151936},2,1,1],ties={0,1},k={40,1025}",
                &format!("type=f32,ne={MANY_ROWS},k=2"),
            ])
            .perf(&["type=f32,ne=[151936,16,1,1],k=40"])
    }

    fn call(&self, (): ()) -> Call<Layout> {
        assert!(
            (1..=self.rows.ne[0]).contains(&self.k),
            "k must be from 1 to the length of a row, ne[0]"
        );
        self.rows.call_of(Operation::TopK, self.k)
    }
}

impl Definition for ArgmaxKeys {
    fn draw(&self, inputs: &mut Inputs) {
        if self.extreme {
            self.draw_extreme(inputs);
            return;
        }
        let mut special = Vec::new();
        if inputs.special {
            special = [f64::INFINITY, f64::NEG_INFINITY, 0.0, -0.0].repeat(3);
        }
        inputs.fill("x", |rng, number, row| {
            let len = row.len();
            let run = self.run_len();
            // A power of two keeps the values distinct in f32, and within the range of f16.
            let step = 64.0 / len.next_power_of_two() as f64;
            // Every other row is all negative, which a search that starts from zero gets wrong.
            let middle = if number % 2 == 0 { len / 2 } else { len };
            for (column, x) in row.iter_mut().enumerate() {
                *x = ((column / run * run) as f64 - middle as f64) * step.max(1.0 / 16384.0);
            }
            // Of every four rows, the first ends with its largest value and the second starts with it.
            match number % 4 {
                0 => rng.shuffle(&mut row[..len - 1]),
                1 => {
                    row.reverse();
                    rng.shuffle(&mut row[1..]);
                }
                _ => rng.shuffle(row),
            }
            sprinkle(rng, row, &special);
        });
    }

    fn expect(&self, call: &Call<HostTensor>, _: Arithmetic, _: usize) -> Expected {
        let operation = call.operation;
        let x = call.input("x").clone();
        let count = call.output.shape[0];
        Expected::Indices(Box::new(move |indices| {
            let mut rows = Vec::new();
            for (coordinates, indices) in zip(x.rows(), indices.chunks(count)) {
                rows.push((coordinates, indices, None));
            }
            for_each_part(
                &mut rows,
                4 * x.shape[0],
                |(coordinates, indices, fault)| {
                    let mut values = vec![0.0; x.shape[0]];
                    x.read_row(*coordinates, &mut values);
                    *fault = check_row(operation, &values, indices).err();
                },
            );
            let total = rows.len();
            rows.retain(|(_, _, fault)| fault.is_some());
            match rows.first() {
                Some(([_, y, z, w], _, Some(fault))) => Err(format!(
                    "{} of {total} rows of `out` are wrong. In row [{w}, {z}, {y}], {fault}",
                    rows.len()
                )),
                _ => Ok(()),
            }
        }))
    }
}

impl Definition for ArgsortKeys {
    fn draw(&self, inputs: &mut Inputs) {
        self.rows.draw(inputs);
    }

    fn expect(&self, call: &Call<HostTensor>, arithmetic: Arithmetic, round: usize) -> Expected {
        self.rows.expect(call, arithmetic, round)
    }
}

impl Definition for TopKKeys {
    fn draw(&self, inputs: &mut Inputs) {
        self.rows.draw(inputs);
    }

    fn expect(&self, call: &Call<HostTensor>, arithmetic: Arithmetic, round: usize) -> Expected {
        self.rows.expect(call, arithmetic, round)
    }
}

/// Says what is wrong with the `indices` that an op gave for a row of `values`, if anything is.
fn check_row(operation: Operation, values: &[f64], indices: &[i32]) -> Result<(), String> {
    let mut is_chosen = vec![false; values.len()];
    for (place, &index) in indices.iter().enumerate() {
        let Some(seen) = usize::try_from(index)
            .ok()
            .and_then(|index| is_chosen.get_mut(index))
        else {
            let len = values.len();
            return Err(format!(
                "place {place} has index {index}, but the row has {len} elements"
            ));
        };
        if std::mem::replace(seen, true) {
            return Err(format!("place {place} repeats index {index}"));
        }
    }
    let value_at = |place: usize| values[indices[place] as usize];
    if let Operation::Argsort { descending } = operation {
        for place in 1..indices.len() {
            let before = value_at(place - 1);
            let after = value_at(place);
            if before != after && (before > after) != descending {
                return Err(format!(
                    "place {place} has the value {after}, which follows {before}"
                ));
            }
        }
        return Ok(());
    }
    let least = (0..indices.len())
        .map(value_at)
        .fold(f64::INFINITY, f64::min);
    match (0..values.len()).find(|&index| !is_chosen[index] && values[index] > least) {
        Some(index) => Err(format!(
            "the value {least} is chosen, but {} at index {index} is not",
            values[index]
        )),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ties_may_fall_either_way_and_nothing_else_may() {
        let upwards = Operation::Argsort { descending: false };
        let downwards = Operation::Argsort { descending: true };
        for (operation, indices, fault) in [
            (upwards, &[1, 3, 0, 2][..], None),
            (upwards, &[1, 3, 2, 0], None),
            (downwards, &[2, 0, 3, 1], None),
            (upwards, &[3, 1, 0, 2], Some("follows")),
            (downwards, &[1, 3, 0, 2], Some("follows")),
            (upwards, &[1, 3, 0, 0], Some("repeats")),
            (upwards, &[1, 3, 0, 4], Some("has 4 elements")),
            (Operation::Argmax, &[0], None),
            (Operation::Argmax, &[2], None),
            (Operation::Argmax, &[3], Some("is not")),
            (Operation::Argmax, &[-1], Some("index -1")),
            (Operation::TopK, &[3, 2, 0], None),
            (Operation::TopK, &[3, 2], Some("at index 0")),
        ] {
            let found = check_row(operation, &[5.0, -1.0, 5.0, 2.0], indices).err();
            assert_eq!(found.is_some(), fault.is_some(), "{indices:?}");
            assert!(
                found
                    .unwrap_or_default()
                    .contains(fault.unwrap_or_default())
            );
        }
    }
}
