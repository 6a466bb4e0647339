//! Faults that WGSL's accuracies hide, and that `using_accurate_functions` shows.

use std::f32::consts::FRAC_2_PI;

use gputest_kernels::conformance::{Arithmetic, Gelu, Op, Rope};
use gputest_runtime::Host;
use gputest_runtime::prelude::*;

use crate::plant::assert_wrong;

const ACCURATE: Arithmetic = Arithmetic::F32.using_accurate_functions();

#[gputest(name("PLANTED_ACCURATE_GELU"), category("smoke"))]
fn rough_constant(host: &Host) {
    let op = Gelu::from_keys("type=f32,ne_a=[1024,1,1,1],v=0");
    let check = |host: &Host, cubic: f32| {
        op.check_on_host(host, ACCURATE, |call, out| {
            let out: &mut [f32] = bytemuck::cast_slice_mut(out);
            for (out, &x) in out.iter_mut().zip(call.input("x").scalars::<f32>()) {
                let inner = FRAC_2_PI.sqrt() * x * (1.0 + cubic * x * x);
                *out = 0.5 * x * (1.0 + inner.tanh());
            }
        });
    };
    check(host, 0.044715);
    assert_wrong(host.must_fail(|host| check(host, 0.0447)));
}

#[gputest(name("PLANTED_ACCURATE_ROPE"), category("smoke"))]
fn waves_in_f16(host: &Host) {
    const HEAD: usize = 36;
    let op = Rope::from_keys(&format!(
        "type=f32,ne_a=[{HEAD},1,5,1],n_dims={HEAD},mode=0,n_ctx=512,fs=1,ef=0,af=1,ff=0,v=0"
    ));
    let check = |host: &Host, arithmetic, round: fn(f64) -> f64| {
        op.check_on_host(host, arithmetic, |call, out| {
            let positions = call.input("positions").values();
            let out: &mut [[f32; 2]] = bytemuck::cast_slice_mut(out);
            for (number, x) in call.input("x").values().chunks(2).enumerate() {
                let column = 2 * number % HEAD;
                let rate = 1e4_f64.powf(-(column as f64) / HEAD as f64);
                let angle = positions[2 * number / HEAD] * rate;
                let sin = round(angle.sin());
                let cos = round(angle.cos());
                out[number] = [x[0] * cos - x[1] * sin, x[0] * sin + x[1] * cos].map(|y| y as f32);
            }
        });
    };
    let in_f16 = |wave| f16::nearest(wave).widen();
    check(host, ACCURATE, |wave| wave);
    check(host, Arithmetic::F32, in_f16);
    assert_wrong(host.must_fail(|host| check(host, ACCURATE, in_f16)));
}
