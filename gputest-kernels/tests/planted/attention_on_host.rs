//! Attention on the host, with faults that only a coarse declaration could hide.

use gputest_kernels::conformance::{
    Arithmetic, Call, FlashAttnExt, HostTensor, Op, Operation, ScalarType,
};
use gputest_runtime::Host;
use gputest_runtime::prelude::*;
use strum::{EnumIter, IntoEnumIterator};

use crate::plant::assert_wrong;

const HEAD: usize = 64;

#[derive(Clone, Copy, PartialEq, Param, EnumIter)]
enum Fault {
    LogitsInF16,
    ValuesInF16,
    WeightsInF16,
    CapIgnored,
    SinkIgnored,
}

impl Fault {
    /// What the kernel declares, and the keys of the case that must catch the fault.
    fn case(self) -> (Arithmetic, &'static str) {
        let narrow_factors = Arithmetic::F32.rounding_factors_to(ScalarType::F16);
        let narrow_values = Arithmetic::F32.accumulating_in(ScalarType::F16);
        match self {
            Self::LogitsInF16 | Self::ValuesInF16 => (narrow_factors, "kv=512,lopsided=1"),
            Self::WeightsInF16 => (narrow_values.summing_weights_in(ScalarType::F32), "kv=4096"),
            Self::CapIgnored => (Arithmetic::F16, "kv=19,logit_softcap=1"),
            Self::SinkIgnored => (Arithmetic::F16, "kv=19,sinks=1"),
        }
    }
}

fn sum(terms: impl Iterator<Item = f64>, is_in_f16: bool) -> f64 {
    if is_in_f16 {
        terms.fold(0.0, |sum, term| f16::nearest(sum + term).widen())
    } else {
        terms.sum()
    }
}

/// Computes one head without a mask.
fn attend(call: &Call<HostTensor>, fault: Option<Fault>, out: &mut [f32]) {
    let Operation::FlashAttention { scale, softcap, .. } = call.operation else {
        unreachable!("the op is attention");
    };
    let softcap = f64::from(softcap);
    let has = |own| fault == Some(own);
    let keys = call.input("k").values();
    let values = call.input("v").values();
    let sinks = call
        .optional_input("sinks")
        .filter(|_| !has(Fault::SinkIgnored));
    let sink = sinks.map_or(f64::NEG_INFINITY, |sinks| sinks.values()[0]);
    for (query, out) in call
        .input("q")
        .values()
        .chunks(HEAD)
        .zip(out.chunks_mut(HEAD))
    {
        let mut logits = Vec::new();
        for key in keys.chunks(HEAD) {
            let products = query.iter().zip(key).map(|(q, k)| q * k);
            let mut logit = f64::from(scale) * sum(products, has(Fault::LogitsInF16));
            if softcap != 0.0 && !has(Fault::CapIgnored) {
                logit = softcap * (logit / softcap).tanh();
            }
            logits.push(logit);
        }
        let peak = logits.iter().copied().fold(sink, f64::max);
        let weights = || logits.iter().map(|logit| (logit - peak).exp());
        let total = sum(weights(), has(Fault::WeightsInF16)) + (sink - peak).exp();
        for (column, out) in out.iter_mut().enumerate() {
            let column = values[column..].iter().step_by(HEAD);
            let terms = weights().zip(column).map(|(weight, value)| weight * value);
            *out = (sum(terms, has(Fault::ValuesInF16)) / total) as f32;
        }
    }
}

fn case(keys: &str) -> FlashAttnExt {
    FlashAttnExt::from_keys(&format!(
        "hsk={HEAD},hsv={HEAD},nh=1,nr23=[1,1],nb=3,mask=0,type_K=f16,type_V=f16,{keys}"
    ))
}

fn check(host: &Host, op: &FlashAttnExt, arithmetic: Arithmetic, fault: Option<Fault>) {
    op.check_on_host(host, arithmetic, |call, out| {
        attend(call, fault, bytemuck::cast_slice_mut(out));
    });
}

#[gputest(name("PLANTED_ATTENTION_ON_HOST"), fault = Fault::iter(), category("smoke"))]
fn undeclared(host: &Host, fault: Fault) {
    let (arithmetic, keys) = fault.case();
    let op = case(keys);
    check(host, &op, arithmetic, None);
    assert_wrong(host.must_fail(|host| check(host, &op, arithmetic, Some(fault))));
}

#[gputest(name("PLANTED_ARITHMETIC_WEIGHTS"), category("smoke"))]
fn declared_weights_in_f16(host: &Host) {
    let arithmetic = Arithmetic::F32.accumulating_in(ScalarType::F16);
    check(host, &case("kv=113"), arithmetic, Some(Fault::WeightsInF16));
    let report = host.must_fail(|host| check(host, &case("kv=4096"), arithmetic, None));
    assert!(report.contains("too coarse"), "{report}");
}
