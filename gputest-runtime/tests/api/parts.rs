//! Buffers that are judged in parts: slices, and the members of structs.

use gputest_runtime::prelude::*;

use crate::{copy, fails};

#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[bytemuck(crate = "bytemuck")]
#[repr(C)]
struct Particle {
    position: [f32; 3],
    age: u32,
    velocity: [f32; 3],
    padding: u32,
}

const OLD: Particle = Particle {
    position: [1.0, 2.0, 3.0],
    age: 4,
    velocity: [0.5; 3],
    padding: 0,
};
const NEW: Particle = Particle {
    position: [1.5, 2.5, 3.5],
    age: 5,
    ..OLD
};

/// Gives an output of nine particles, of which the first `count` have been written.
fn stepped(gpu: &Gpu, count: usize) -> Output<Particle> {
    let before = gpu.input(&[OLD; 9]);
    let after = gpu.output::<Particle>(9);
    gpu.kernel(include_str!("particles.wgsl"))
        .bind(&before)
        .bind(&after)
        .dispatch([count, 1, 1]);
    after
}

#[gputest(category("smoke"))]
fn structs(gpu: &Gpu) {
    stepped(gpu, 9).assert_eq([NEW; 9]);
    let read = stepped(gpu, 9).read();
    for &particle in &read {
        // The shader does not write the padding.
        let without_padding = Particle {
            padding: 0,
            ..particle
        };
        gpu.check(without_padding == NEW, format_args!("{read:?}"));
    }

    let expect_last = |gpu: &Gpu, last: Particle| {
        let mut expected = [NEW; 9];
        expected[8] = last;
        stepped(gpu, 9).assert_eq(expected);
    };
    fails(gpu, &["`after.age` (u32[9])", "[8] expected 6"], |gpu| {
        expect_last(gpu, Particle { age: 6, ..NEW })
    });
    let slower = Particle {
        velocity: [0.5, 0.5, 0.25],
        ..NEW
    };
    fails(
        gpu,
        &["`after.velocity` (f32[9, 3])", "[8, 2]", "expected 0.25"],
        |gpu| expect_last(gpu, slower),
    );
    fails(gpu, &["padding at bytes 28..32"], |gpu| {
        expect_last(gpu, Particle { padding: 1, ..NEW })
    });
    fails(gpu, &["`after.position`", "never written"], |gpu| {
        stepped(gpu, 8).assert_eq([NEW; 9])
    });
    fails(gpu, &["never written", "first:    [8, 0]"], |gpu| {
        drop(stepped(gpu, 8).read())
    });
    fails(gpu, &["test:", "8 are expected"], |gpu| {
        stepped(gpu, 9).assert_eq([NEW].repeat(8))
    });
    fails(gpu, &["test:", "more are expected"], |gpu| {
        stepped(gpu, 9).assert_eq(std::iter::repeat(NEW))
    });
}

#[gputest(category("smoke"))]
fn tolerances_reach_only_the_floats_of_a_struct(gpu: &Gpu) {
    let near = |gpu: &Gpu, ulps, age| {
        let x = f32::from_bits(NEW.position[0].to_bits() + ulps);
        let expected = Particle {
            position: [x, 2.5, 3.5],
            age,
            ..NEW
        };
        stepped(gpu, 9).assert_close([expected; 9], Tolerance::ulps(2));
    };
    near(gpu, 2, 5);
    fails(gpu, &["`after.position`", "3 ULP"], |gpu| near(gpu, 3, 5));
    fails(gpu, &["`after.age`", "tolerance: exact"], |gpu| {
        near(gpu, 0, 6)
    });
}

#[gputest(category("smoke"))]
fn poison_in_a_struct_is_no_expected_nan(gpu: &Gpu) {
    let blank = Particle {
        position: [f32::NAN; 3],
        age: 0x7fa5_7fa5,
        velocity: [f32::NAN; 3],
        padding: 0,
    };
    stepped(gpu, 8).slice(..8).assert_eq([NEW; 8]);
    fails(gpu, &["`after[8..9].position`", "never written"], |gpu| {
        stepped(gpu, 8).slice(8..).assert_eq([blank])
    });
}

#[gputest(category("smoke"))]
fn structs_copied_as_words_are_compared_as_bits(gpu: &Gpu) {
    let copied = |gpu: &Gpu| {
        let to = gpu.output::<Particle>(9);
        copy(gpu, &gpu.input(&[OLD; 9]), &to);
        to
    };
    copied(gpu).assert_eq([OLD; 9]);
    fails(gpu, &["only bytes 12..16"], |gpu| {
        copied(gpu).assert_eq([Particle { age: 6, ..OLD }; 9])
    });
    fails(gpu, &["test:", "no tolerance"], |gpu| {
        copied(gpu).assert_close([OLD; 9], Tolerance::ulps(1))
    });
}

#[gputest(category("smoke"))]
fn slices(gpu: &Gpu) {
    let data = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
    let six_of_ten = |gpu: &Gpu| {
        let y = gpu.output::<f16>(10).label("y");
        copy(gpu, &gpu.input(&data.map(f16::nearest)), &y);
        y
    };
    six_of_ten(gpu).slice(..6).assert_eq(data);
    six_of_ten(gpu)
        .slice(3..=4)
        .assert_close([4.001, 5.0], Tolerance::ulps(1));
    six_of_ten(gpu)
        .slice(1..3)
        .assert_close_each([2.0, 3.5], |i| Tolerance::absolute(i as f64 / 2.0));
    gpu.check(
        six_of_ten(gpu).slice(5..6).read() == [f16::nearest(6.0)],
        "the last written one",
    );

    fails(gpu, &["`y[3..5]` (f16[2])", "[1] expected 9.0"], |gpu| {
        six_of_ten(gpu).slice(3..5).assert_eq([4.0, 9.0])
    });
    fails(gpu, &["`y[0..7]`", "never written"], |gpu| {
        drop(six_of_ten(gpu).slice(..7).read())
    });
    fails(gpu, &["test:", "length mismatch"], |gpu| {
        six_of_ten(gpu).slice(..5).assert_eq(data)
    });
    fails(gpu, &["test:", "never checked"], |gpu| {
        drop(six_of_ten(gpu).slice(..6))
    });
    fails(gpu, &["test:", "checked nothing"], |gpu| {
        six_of_ten(gpu).slice(..0).assert_eq([0.0; 0])
    });
    for (start, end) in [(0, 11), (5, 4)] {
        fails(gpu, &["test:", "does not lie within"], |gpu| {
            drop(six_of_ten(gpu).slice(start..end))
        });
    }
}

#[gputest(category("smoke"))]
fn scratch_from_serves_a_ping_pong(gpu: &Gpu) {
    let run = |gpu: &Gpu, passes: usize| {
        let mut from = gpu.scratch_from(&[1, 2, 3]);
        let mut to = gpu.scratch_from(&[0; 3]);
        for _ in 0..passes {
            copy(gpu, &from, &to);
            std::mem::swap(&mut from, &mut to);
        }
        to.assert_eq([1, 2, 3]);
    };
    run(gpu, 3);
    fails(gpu, &["scratch buffer", "3 of 3"], |gpu| run(gpu, 0));
}

/// Runs a shader whose own idea of a [`Particle`] is `members`, and which does `work` to each.
fn update_particles<Role>(
    gpu: &Gpu,
    members: &str,
    work: &str,
    particles: &gputest_runtime::Buffer<Particle, Role>,
) {
    let source = format!(
        "struct Own {{ {members} }} struct All {{ items: array<Own> }}
         @group(0) @binding(0) var<storage, read_write> all: All;
         @compute @workgroup_size(1) fn main(@builtin(workgroup_id) id: vec3u) {{
             let it = &all.items[id.x];
             {work}
         }}"
    );
    gpu.kernel(&source)
        .bind(particles)
        .dispatch([particles.len(), 1, 1]);
}

#[gputest(age = [5, u32::MAX], category("smoke"))]
fn an_integer_in_a_float_member_is_exact(gpu: &Gpu, age: u32) {
    let aged = |gpu: &Gpu, years: u32| {
        let particles = gpu.in_out(
            &[Particle {
                age: age - 1,
                ..OLD
            }; 3],
        );
        let work =
            format!("(*it).packed.w = bitcast<f32>(bitcast<u32>((*it).packed.w) + {years});");
        update_particles(gpu, "packed: vec4f, velocity: vec3f", &work, &particles);
        particles.assert_close([Particle { age, ..OLD }; 3], Tolerance::absolute(1e-6));
    };
    aged(gpu, 1);
    fails(gpu, &["`all.packed.<bits at byte 12>`", "3 of 3"], |gpu| {
        aged(gpu, 0)
    });
}

#[gputest(category("smoke"))]
fn a_member_that_the_shader_lacks_is_not_padding(gpu: &Gpu) {
    let reset = |gpu: &Gpu, members: &str, work: &str| {
        let particles = gpu.in_out(&[OLD; 3]);
        update_particles(gpu, members, work, &particles);
        particles.assert_eq([Particle { age: 0, ..OLD }; 3]);
    };
    reset(
        gpu,
        "position: vec3f, age: u32, velocity: vec3f",
        "(*it).age = 0u;",
    );
    fails(gpu, &["padding at bytes 12..16"], |gpu| {
        reset(
            gpu,
            "position: vec3f, velocity: vec3f",
            "(*it).position.x = 1.0;",
        );
    });
}
