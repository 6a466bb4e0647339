//! `SOFT_MAX`: the softmax of each row, with an additive mask, ALiBi and attention sinks.

use gputest_runtime::prelude::*;

use super::alibi;
use super::row_edges::{self, MANY_ROWS, ROW_OFFSETS, WIDTHS};
use crate::bound::format::{Format, most};
use crate::bound::{Arithmetic, Terms};
use crate::conformance::call::Call;
use crate::conformance::catalog::Catalog;
use crate::conformance::definition::{Definition, Keys, WithHarder, row_by_row};
use crate::conformance::expected::Expected;
use crate::conformance::inputs::Inputs;
use crate::conformance::operation::Operation;
use crate::conformance::rounds::Turns;
use crate::param::FloatType;
use crate::tensor::{ElementType, HostTensor, Layout, Shape, repeated};

/// In longer rows, most results are subnormal in f16, and a device may store zero for them.
const MAX_F16_ROW: usize = 4096;

/// In longer rows, one term can be smaller than the error allowed in their sum.
const LONG_ROW: usize = 1024;

/// Masks an element out, unless the case asks for infinities.
const HIDDEN: f64 = -10_000.0;

/// The keys of `SOFT_MAX`.
#[derive(Clone, Copy, Debug, Params)]
pub struct SoftMaxKeys {
    r#type: FloatType,
    /// The shape of the mask: keys, queries, heads and batch.
    ne: Shape,
    mask: bool,
    /// Whether each head has one more logit, with no output.
    #[param(default = false)]
    sinks: bool,
    /// The type of the mask.
    m_prec: FloatType,
    /// How many times the input is as large as `ne` in heads and in batch.
    nr23: [usize; 2],
    scale: f32,
    max_bias: f32,
    #[param(default = false)]
    inplace: bool,
    /// Whether one logit of a row lies far above the others, or all of them lie very low.
    #[param(default = false)]
    extreme: bool,
}

impl Keys for SoftMaxKeys {
    type Kind = ();

    fn catalog((): ()) -> Catalog<WithHarder<Self>> {
        let plain = |keys: &str| format!("{keys},mask=0,m_prec=f32,nr23=[1,1],max_bias=0.0");
        let masked = |keys: &str| format!("{keys},mask=1,scale=0.125");
        let in_each_type =
            |keys: &str| masked(&format!("type={{f32,f16}},m_prec={{f32,f16}},{keys}"));
        let everything = "sinks=1,max_bias=8.0,inplace=1";
        Catalog::new()
            .smoke(&[
                plain("type={f32,f16},ne=[100,5,2,1],scale=1.0"),
                in_each_type(&format!("ne=[33,3,3,2],nr23=[2,3],{everything}")),
            ])
            .extended(&[
                plain(&format!("type={{f32,f16}},ne=[{WIDTHS},5,2,1],scale=1.0")),
                plain("type={f32,f16},ne=[{1,257},5,2,1],scale=1.0,sinks=1"),
                plain("type={f32,f16},ne=[257,5,2,1],scale=1.0,inplace=1"),
                plain("type=f32,ne=[33,5,2,1],scale=1.0,inplace=1,odd=1"),
                plain("type={f32,f16},ne=[{33,2049},6,1,1],scale=1.0,extreme=1"),
                plain("type=bf16,ne=[{33,4097},5,2,1],scale=1.0"),
                in_each_type("ne=[300,7,2,2],nr23=[1,1],max_bias=0.0"),
                in_each_type("ne=[17,3,2,2],nr23=[3,1],max_bias=0.0"),
                in_each_type("ne=[17,3,2,2],nr23=[1,3],max_bias=0.0"),
                in_each_type("ne=[33,3,12,2],nr23=[1,1],max_bias=8.0"),
                masked(&format!("type=bf16,m_prec=bf16,ne=[33,3,3,2],nr23=[2,3],{everything}")),
                masked("type=f32,m_prec=f16,ne=[300,7,2,2],nr23=[2,1],sinks={0,1},max_bias=8.0,{odd,special}=1"),
            ])
            .regression(&[
                in_each_type("ne=[33,3,{1,2,7,32,71},2],nr23=[1,1],max_bias=8.0"),
                in_each_type("ne=[33,3,5,2],nr23=[1,1],max_bias=64.0"),
                plain("type={f32,f16},ne=[100,5,2,1],scale={0.00390625,256.0}"),
                plain("type={f32,f16},ne=[4096,5,2,1],scale=1.0"),
                plain(&format!("type=f32,ne={MANY_ROWS},scale=1.0")),
                plain("type=f32,ne=[151936,5,1,1],scale=1.0"),
                masked(&format!("type=f32,m_prec=f32,ne=[70001,1,3,1],nr23=[2,1],{everything}")),
            ])
            // Attention over a prompt and for one token, with one mask for all heads; then a vocabulary.
            .perf(&[
                masked("type=f32,m_prec=f16,ne=[1024,512,1,1],nr23=[32,1],max_bias=0.0"),
                masked("type=f32,m_prec=f16,ne=[8192,1,1,1],nr23=[32,1],max_bias=0.0"),
                plain("type=f32,ne=[151936,64,1,1],scale=1.0"),
            ])
    }

    fn call(&self, (): ()) -> Call<Layout> {
        let Self {
            ne,
            nr23,
            scale,
            max_bias,
            ..
        } = *self;
        assert!(
            (1.0 / 256.0..=256.0).contains(&scale),
            "scale must be from 1/256 to 256"
        );
        alibi::assert_sensible(max_bias, self.mask);
        assert!(
            self.r#type != FloatType::F16 || ne[0] <= MAX_F16_ROW,
            "a row of f16 is at most {MAX_F16_ROW} long: past that, most results are subnormal"
        );
        row_edges::assert_fits(ne[0]);
        let x = Layout::dense(self.r#type, repeated(ne, [1, 1, nr23[0], nr23[1]]));
        let sinks = Layout::dense(ElementType::F32, [x.shape[2], 1, 1, 1]);
        Call::like(Operation::SoftMax { scale, max_bias }, "x", x, self.inplace)
            .with_optional("mask", self.mask.then(|| Layout::dense(self.m_prec, ne)))
            .with_optional("sinks", self.sinks.then_some(sinks))
    }
}

fn turns(x: &Layout, arithmetic: Arithmetic) -> Turns {
    // With `n` terms, one is `1 / n` of the sum. That is to be four times each of these: the error of
    // `n` additions, that of the few other steps, and that of the store.
    let by_additions = (4.0 * arithmetic.shortest().epsilon).sqrt();
    let by_steps = 32.0 * arithmetic.format.epsilon;
    let by_store = 4.0 * Format::of(x.element.decoded_scalar()).epsilon;
    let terms = 1.0 / by_additions.max(by_steps).max(by_store);
    Turns::new(x, terms as usize)
}

impl SoftMaxKeys {
    fn draw_extreme_logits(&self, inputs: &mut Inputs) {
        let scale = f64::from(self.scale);
        let rise = row_edges::extreme_rise(inputs.arithmetic);
        // Whatever the scale, `x` stays within the range of f16.
        let depth = row_edges::extreme_depth(inputs.arithmetic).max(-60_000.0 * scale);
        inputs.fill("x", |rng, number, row| {
            let offset = if number % 3 == 1 { depth } else { 0.0 };
            row.fill_with(|| (offset + rng.uniform(-4.0..4.0)) / scale);
            match number % 3 {
                0 => row[row.len() - 1] = rise / scale,
                1 => {}
                _ => row[rng.below(row.len())] = rise / scale,
            }
        });
    }

    fn draw_equal_terms(&self, inputs: &mut Inputs) {
        let turns = turns(inputs.call.input("x"), inputs.arithmetic);
        let round = inputs.round;
        let scale = f64::from(self.scale);
        let hidden = f64::max(HIDDEN / scale, -f64::from(f16::MAX));
        inputs.fill("x", |rng, number, row| {
            row.fill(hidden);
            for x in turns.terms(round, number, row) {
                *x = rng.uniform(-0.25..0.25) / scale;
            }
        });
        inputs.fill("mask", |_, _, row| row.fill(0.0));
        inputs.fill("sinks", |_, _, row| row.fill(0.0));
    }
}

impl Definition for SoftMaxKeys {
    fn rounds(&self, call: &Call<Layout>, arithmetic: Arithmetic) -> Option<usize> {
        turns(call.input("x"), arithmetic).rounds(arithmetic)
    }

    fn draw(&self, inputs: &mut Inputs) {
        if inputs.round > 0 {
            self.draw_equal_terms(inputs);
            return;
        }
        let width = self.ne[0];
        let scale = f64::from(self.scale);
        let special = inputs.special;
        // A logit that takes a share of the sum that cannot be missed, however long the row.
        let heavy = (width as f64).ln();
        inputs.fill("x", |rng, number, row| {
            let offset = ROW_OFFSETS[number % ROW_OFFSETS.len()];
            row.fill_with(|| (offset + rng.uniform(-4.0..4.0)) / scale);
            if special && width > 1 {
                row[rng.below(width - 1)] = f64::NEG_INFINITY;
            }
            if width > LONG_ROW {
                // The ends of a row are what gets dropped.
                for column in [0, rng.below(width), width - 1] {
                    row[column] = (offset + heavy) / scale;
                }
            }
        });
        if self.extreme {
            self.draw_extreme_logits(inputs);
        }
        // The last element of a row is never hidden.
        let hidden = if special { f64::NEG_INFINITY } else { HIDDEN };
        // This is past the range of `exp`, which shows a peak that is taken before the mask is added.
        // In f16, a larger bias times the error of its slope would leave no bound.
        let large_bias = if self.max_bias == 0.0 {
            100.0
        } else {
            inputs.arithmetic.format.either(100.0, 12.0)
        };
        inputs.fill("mask", |rng, number, row| {
            let offset = if number % 5 == 3 { large_bias } else { 0.0 };
            row.fill_with(|| offset + rng.uniform(-2.0..2.0));
            for _ in 0..width / 8 {
                row[rng.below(width - 1)] = hidden;
            }
            if special && number % 2 == 1 {
                // A running maximum then starts at -∞.
                row[..width - 1].fill(hidden);
            }
        });
        inputs.fill("sinks", |rng, _, row| {
            row.fill_with(|| rng.uniform(heavy - 1.0..heavy + 3.0));
        });
    }

    fn expect(&self, call: &Call<HostTensor>, arithmetic: Arithmetic, _: usize) -> Expected {
        let [width, _, heads, _] = call.output.shape;
        let scale = arithmetic.load(self.scale.into());
        let slopes = alibi::slopes(arithmetic, heads, self.max_bias);
        let sinks = call.optional_input("sinks").map(HostTensor::values);
        let mut biases = vec![0.0; width];
        // Most of a long row is hidden by one value, so equal neighbours are worked out once.
        let mut runs = Vec::new();
        row_by_row(call, move |[_, query, head, batch], values, mut row| {
            if let Some(mask) = call.optional_input("mask") {
                mask.read_row(
                    [0, query, head % self.ne[2], batch % self.ne[3]],
                    &mut biases,
                );
            }
            let sink = sinks.as_ref().map(|sinks| sinks[head]);
            let mut peak = sink.unwrap_or(f64::MIN);
            runs.clear();
            let mut start = 0;
            while start < width {
                let x = values[start];
                let bias = biases[start];
                let mut end = start + 1;
                while end < width && values[end] == x && biases[end] == bias {
                    end += 1;
                }
                let logit = arithmetic.load(x) * scale + arithmetic.load(bias) * slopes[head];
                peak = most(peak, logit.value);
                runs.push((start..end, logit));
                start = end;
            }
            // Any error in the peak is the same in every term, and cancels in the quotient.
            let peak = arithmetic.exact(peak);
            let mut sum = Terms::default();
            for (columns, term) in &mut runs {
                // Far below the range of `exp`, the error of a logit no longer matters.
                *term = if term.value - peak.value < -750.0 {
                    arithmetic.exact(0.0)
                } else {
                    (*term - peak).exp()
                };
                sum.push_copies(*term, columns.len());
            }
            let mut sum = arithmetic.sum(sum);
            if let Some(sink) = sink {
                sum = sum + (arithmetic.load(sink) - peak).exp();
            }
            // A kernel may multiply by the reciprocal.
            let factor = arithmetic.exact(1.0) / sum;
            for (columns, term) in &runs {
                row.set_all(columns.clone(), *term * factor);
            }
        })
    }
}
