//! Kernels on the host that take one shortcut each. A kernel passes if it declares its shortcut,
//! fails if it does not, and fails with one term dropped whatever it declares.

use gputest_kernels::conformance::{
    Arithmetic, Call, FlashAttnExt, HostTensor, MulMat, Op, Operation, RmsNorm, ScalarType, SumRows,
};
use gputest_runtime::Host;
use gputest_runtime::prelude::*;
use strum::{EnumIter, IntoEnumIterator};

use crate::plant::assert_wrong;

const TERMS: usize = 4096;

#[derive(Clone, Copy, PartialEq, Param, EnumIter)]
enum Shortcut {
    SumsInF16,
    FactorsInBf16,
    QuantizedActivations,
}

impl Shortcut {
    fn declared(self) -> Arithmetic {
        match self {
            Self::SumsInF16 => Arithmetic::F32
                .accumulating_in(ScalarType::F16)
                .summing_weights_in(ScalarType::F32),
            Self::FactorsInBf16 => Arithmetic::F32.rounding_factors_to(ScalarType::Bf16),
            Self::QuantizedActivations => Arithmetic::F32.quantizing_activations(32),
        }
    }

    fn factor(self, value: f64) -> f64 {
        if self == Self::FactorsInBf16 {
            bf16::nearest(value).widen()
        } else {
            value
        }
    }

    fn activations(self, row: &[f64]) -> Vec<f64> {
        let mut row = row.to_vec();
        for block in row.chunks_mut(32) {
            let scale = block.iter().fold(0.0, |largest, x| x.abs().max(largest)) / 127.0;
            if self == Self::QuantizedActivations && scale > 0.0 {
                for x in block {
                    *x = (*x / scale).round() * f16::nearest(scale).widen();
                }
            }
        }
        row
    }

    /// The dot product, without the term that is `dropped`.
    fn dot(self, a: &[f64], b: &[f64], dropped: Option<usize>) -> f64 {
        let mut sum = 0.0;
        for (index, (&a, &b)) in a.iter().zip(b).enumerate() {
            if Some(index) != dropped {
                sum += self.factor(a) * self.factor(b);
            }
            sum = if self == Self::SumsInF16 {
                f16::nearest(sum).widen()
            } else {
                f32::nearest(sum).widen()
            };
        }
        sum
    }

    /// The sum of the squares of a `row` whose length is a power of two, added in pairs.
    fn sum_in_pairs(self, row: &[f64], dropped: Option<usize>) -> f64 {
        let mut sums: Vec<f64> = row.iter().map(|x| x * x).collect();
        if let Some(dropped) = dropped {
            sums[dropped] = 0.0;
        }
        while sums.len() > 1 {
            sums = sums
                .chunks(2)
                .map(|pair| self.dot(pair, &[1.0; 2], None))
                .collect();
        }
        sums[0]
    }

    fn compute(self, call: &Call<HostTensor>, dropped: Option<usize>) -> Vec<f64> {
        let mut results = Vec::new();
        match call.operation {
            Operation::SumRows => {
                for row in call.input("x").values().chunks(TERMS) {
                    results.push(self.dot(row, &[1.0; TERMS], dropped));
                }
            }
            Operation::RmsNorm { eps, .. } => {
                let width = call.output.shape[0];
                for row in call.input("x").values().chunks(width) {
                    let squares = self.sum_in_pairs(row, dropped);
                    let factor = (squares / width as f64 + f64::from(eps)).sqrt().recip();
                    results.extend(row.iter().map(|x| x * factor));
                }
            }
            Operation::FlashAttention { scale, .. } => {
                let size = call.output.shape[0];
                let query = self.activations(&call.input("q").values());
                let logit = |key| f64::from(scale) * self.dot(key, &query, None);
                let logits: Vec<f64> = call.input("k").values().chunks(size).map(logit).collect();
                let peak = logits.iter().copied().fold(f64::MIN, f64::max);
                let weights: Vec<f64> = logits.iter().map(|logit| (logit - peak).exp()).collect();
                let values = call.input("v").values();
                for column in 0..size {
                    let column: Vec<f64> = values[column..].iter().copied().step_by(size).collect();
                    results
                        .push(self.dot(&column, &weights, dropped) / weights.iter().sum::<f64>());
                }
            }
            _ => {
                let a = call.input("a").values();
                let k = call.input("a").shape[0];
                for b in call.input("b").values().chunks(k) {
                    let b = self.activations(b);
                    results.extend(a.chunks(k).map(|a| self.dot(a, &b, dropped)));
                }
            }
        }
        results
    }

    fn check(self, host: &Host, op: &impl Op, arithmetic: Arithmetic, dropped: Option<usize>) {
        op.check_on_host(host, arithmetic, |call, out| {
            let out: &mut [f32] = bytemuck::cast_slice_mut(out);
            for (place, result) in out.iter_mut().zip(self.compute(call, dropped)) {
                *place = result as f32;
            }
        });
    }

    /// `short` has sums so short that the bound in f32 is tighter than the shortcut.
    fn prove<O: Op>(self, host: &Host, short: &str, long: &str) {
        let short = O::from_keys(short);
        self.check(host, &short, self.declared(), None);
        assert_wrong(host.must_fail(|host| self.check(host, &short, Arithmetic::F32, None)));

        let long = O::from_keys(long);
        self.check(host, &long, self.declared(), None);
        for dropped in [0, 1234, TERMS - 1] {
            assert_wrong(
                host.must_fail(|host| self.check(host, &long, self.declared(), Some(dropped))),
            );
        }
    }
}

#[gputest(name("PLANTED_ARITHMETIC_PRODUCT"), shortcut = Shortcut::iter(), category("smoke"))]
fn product(host: &Host, shortcut: Shortcut) {
    let keys = |k| format!("type_a=q4_0,type_b=f32,m=5,n=3,k={k},bs=[1,1],nr=[1,1],per=[0,1,2,3]");
    shortcut.prove::<MulMat>(host, &keys(64), &keys(TERMS));
}

/// Some of these rows are so near zero that their scale is subnormal in f16.
#[gputest(name("PLANTED_ARITHMETIC_SUBNORMAL_SCALE"), category("smoke"))]
fn subnormal_scale(host: &Host) {
    let op =
        MulMat::from_keys("type_a=f32,type_b=f32,m=1,n=8192,k=1,bs=[1,1],nr=[1,1],per=[0,1,2,3]");
    let shortcut = Shortcut::QuantizedActivations;
    shortcut.check(host, &op, shortcut.declared(), None);
    assert_wrong(host.must_fail(|host| shortcut.check(host, &op, shortcut.declared(), Some(0))));
}

#[gputest(name("PLANTED_ARITHMETIC_ATTENTION"), shortcut = Shortcut::iter(), category("smoke"))]
fn attention(host: &Host, shortcut: Shortcut) {
    let keys =
        |kv| format!("hsk=64,hsv=64,nh=1,nr23=[1,1],kv={kv},nb=1,mask=0,type_K=f32,type_V=f32");
    shortcut.prove::<FlashAttnExt>(host, &keys(16), &keys(TERMS));
}

#[gputest(name("PLANTED_ARITHMETIC_SUM"), category("smoke"))]
fn sum(host: &Host) {
    let keys = format!("type=f32,ne=[{TERMS},3,1,1]");
    Shortcut::SumsInF16.prove::<SumRows>(host, &keys, &keys);
}

#[gputest(name("PLANTED_ARITHMETIC_NORM"), category("smoke"))]
fn norm(host: &Host) {
    let op = RmsNorm::from_keys(&format!("type=f32,ne=[{TERMS},3,1,1],v=0,eps=1e-6"));
    let shortcut = Shortcut::SumsInF16;
    let report = host.must_fail(|host| shortcut.check(host, &op, shortcut.declared(), None));
    assert!(report.contains("summing_in_lanes"), "{report}");

    let in_pairs = shortcut.declared().summing_in_lanes(TERMS);
    shortcut.check(host, &op, in_pairs, None);
    assert_wrong(host.must_fail(|host| shortcut.check(host, &op, in_pairs, Some(1234))));
}

#[gputest(name("PLANTED_ARITHMETIC_SCALE"), block = [32, 256], category("smoke"))]
fn scale_of_the_first_block(host: &Host, block: usize) {
    let op =
        MulMat::from_keys("type_a=q4_K,type_b=f32,m=7,n=1,k=768,bs=[1,1],nr=[1,1],per=[0,1,2,3]");
    let largest = |block: &[f64]| block.iter().fold(0.0, |largest, x| x.abs().max(largest));
    let check = |host: &Host, is_faulty: bool| {
        op.check_on_host(
            host,
            Arithmetic::F32.quantizing_activations(block),
            |call, out| {
                let mut b = call.input("b").values();
                let first = largest(&b[..block]);
                for values in b.chunks_mut(block) {
                    let own = largest(values);
                    let scale = if is_faulty { first } else { own } / 127.0;
                    for x in values {
                        *x = (*x / own * 127.0).round() * scale;
                    }
                }
                let out: &mut [f32] = bytemuck::cast_slice_mut(out);
                for (place, a) in out.iter_mut().zip(call.input("a").values().chunks(b.len())) {
                    *place = a.iter().zip(&b).map(|(a, b)| a * b).sum::<f64>() as f32;
                }
            },
        );
    };
    check(host, false);
    assert_wrong(host.must_fail(|host| check(host, true)));
}

#[gputest(name("PLANTED_UNWRITTEN_ON_HOST"), category("smoke"))]
fn unwritten(host: &Host) {
    let op = SumRows::from_keys("type=f32,ne=[8,3,1,1]");
    let report = host.must_fail(|host| op.check_on_host(host, Arithmetic::F32, |_, _| {}));
    assert!(report.contains("found NaN"), "{report}");
}
