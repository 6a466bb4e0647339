//! `Kernel::call`, for every kind of type and every way to get it wrong.

use bytemuck::{Pod, Zeroable};

use super::*;

const SOURCE: &str = "
    struct Ray { origin: vec3f, direction: vec3f }
    struct Hit { found: bool, at: array<vec2f, 2> }
    override SCALE = 1.0;
    @group(0) @binding(0) var<uniform> wind: f32;
    fn turned(turn: mat3x2f, v: vec3f, flips: bool) -> vec2f {
        return select(1.0, -1.0, flips) * (turn * v);
    }
    fn advanced(ray: Ray) -> Ray { return Ray(ray.origin + ray.direction * SCALE + wind, ray.direction); }
    fn hit(ray: Ray) -> Hit { return Hit(ray.origin.x > 0.0, array(ray.origin.yz, ray.direction.xy)); }
    fn next(state: ptr<function, u32>) { *state = *state * 3u + 1u; }
    fn answer() -> i32 { return 42; }";

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Ray {
    origin: [f32; 3],
    direction: [f32; 3],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PaddedRay {
    origin: [f32; 4],
    direction: [f32; 4],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Hit {
    found: u32,
    at: [[f32; 2]; 2],
}

const RAY: Ray = Ray {
    origin: [1.0, 2.0, 3.0],
    direction: [4.0, 5.0, 6.0],
};

fn turned(gpu: &Gpu, source: &str) {
    let turn = gpu.input(&[[[1f32, 0.0], [0.0, 2.0], [0.0, 0.0]]]);
    let v = gpu.random::<[f32; 3]>(100, -1.0..1.0);
    let flips = gpu.random::<u32>(100, 0..2);
    let turned = gpu.output::<[f32; 2]>(100);
    let kernel = gpu
        .kernel(source)
        .argument(&turn)
        .argument(&v)
        .argument(&flips);
    kernel.result(&turned).call("turned");
    let signs = flips.host().iter().map(|&flips| 1.0 - 2.0 * flips as f32);
    turned.assert_eq(
        v.host()
            .iter()
            .zip(signs)
            .map(|(v, sign)| [v[0] * sign, 2.0 * v[1] * sign]),
    );
}

#[test]
fn vectors_matrices_and_bools_go_in_and_a_wrong_function_is_caught() {
    for mut session in [open(), open().sanitizing(true)] {
        assert_clean(&run(&mut session, |gpu| turned(gpu, SOURCE)));
        let wrong = run(&mut session, |gpu| {
            turned(gpu, &SOURCE.replace("1.0, -1.0", "1.0, 1.0"))
        });
        assert_fails(&wrong, FailureKind::WrongValue, "output `turned(..)`");
    }
}

#[test]
fn structs_go_in_and_come_out_in_either_layout() {
    let session = &mut open();
    let advanced = |z: f32| {
        move |gpu: &Gpu| {
            let padded = gpu.output::<PaddedRay>(1);
            let kernel = gpu.kernel(SOURCE).constant("SCALE", 2).uniform(&0.5f32);
            kernel
                .argument(&gpu.input(&[RAY]))
                .result(&padded)
                .call("advanced");
            padded.assert_eq([PaddedRay {
                origin: [9.5, 12.5, z, 0.0],
                direction: [4.0, 5.0, 6.0, 0.0],
            }]);

            let hits = gpu.output::<Hit>(1);
            gpu.kernel(SOURCE)
                .argument(&padded)
                .result(&hits)
                .call("hit");
            hits.assert_eq([Hit {
                found: 1,
                at: [[12.5, 15.5], [4.0, 5.0]],
            }]);
        }
    };
    assert_clean(&run(session, advanced(15.5)));
    assert_fails(
        &run(session, advanced(15.0)),
        FailureKind::WrongValue,
        ".origin",
    );
}

#[test]
fn a_pointer_is_written_back_and_a_batch_may_outgrow_one_row_of_workgroups() {
    assert_clean(&run(&mut open(), |gpu| {
        let before = Vec::from_iter(0..64 * 65_536 + 3u32);
        let states = gpu.in_out(&before);
        gpu.kernel(SOURCE).argument(&states).call("next");
        states.assert_eq(before.iter().map(|state| state * 3 + 1));

        let answer = gpu.output::<i32>(1);
        gpu.kernel(SOURCE).result(&answer).call("answer");
        answer.assert_eq([42]);
    }));
}

#[test]
fn what_does_not_fit_is_refused() {
    let session = &mut open();
    let mut refused = |words: &str, call: &dyn Fn(&Gpu, Kernel)| {
        let outcome = run(session, |gpu| call(gpu, gpu.kernel(SOURCE)));
        assert_fails(&outcome, FailureKind::Test, words);
    };
    refused("it has `turned`, `advanced`", &|_, kernel| {
        kernel.call("missing")
    });
    refused(
        "are `state`, and the number of arguments is 0",
        &|_, kernel| kernel.call("next"),
    );
    refused("has no place", &|_, kernel| kernel.call("answer"));
    refused("never be called", &|gpu, kernel| {
        kernel.result(&gpu.output::<i32>(0)).call("answer")
    });
    refused(
        "is `i32`, but each element of its buffer is 1 of `f32`",
        &|gpu, kernel| {
            kernel.result(&gpu.output::<f32>(1)).call("answer");
        },
    );
    refused("returns nothing", &|gpu, kernel| {
        kernel
            .argument(&gpu.in_out(&[1u32]))
            .result(&gpu.output::<u32>(1))
            .call("next");
    });
    refused(
        "takes 24 bytes as `#[repr(C)]` lays it out and 32 as WGSL does",
        &|gpu, kernel| {
            kernel
                .argument(&gpu.input(&[Hit::zeroed()]))
                .result(&gpu.output::<Hit>(1))
                .call("hit");
        },
    );
    refused(
        "called 3 times, but the buffer for `ray` has the length 2",
        &|gpu, kernel| {
            kernel
                .argument(&gpu.input(&[RAY; 2]))
                .result(&gpu.output::<Hit>(3))
                .call("hit");
        },
    );
}
