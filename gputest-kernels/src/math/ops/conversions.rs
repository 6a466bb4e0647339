//! Conversions between scalar types, and the functions that pack floats into a word.

use super::op::{MathOp, SCALAR_AND_VECTORS, on_components, on_values, simple_call};
use crate::bound::accuracy::UNPACK_ULPS;
use crate::bound::interval::Interval;
use crate::bound::interval::geometry::fill;
use crate::math::judge::shader::CallValueType;
use crate::math::judge::{Subject, ValueShape};
use crate::math::word::Word::{self, Bool, F16, F16Bits, F32, I32, U32};

/// This describes the parts of a packed word `r`.
#[derive(Clone, Copy)]
struct PackedParts {
    count: usize,
    part_type: Word,
    /// This WGSL gets the parts as a vector, so that each can be judged against its own interval.
    extract: &'static str,
}

// Shifting a part to the top of an `i32` and back extends its sign.
const SIGNED_BYTES: PackedParts = PackedParts {
    count: 4,
    part_type: I32,
    extract: "bitcast<vec4i>(vec4(r) << vec4u(24, 16, 8, 0)) >> vec4(24u)",
};
const SIGNED_HALVES: PackedParts = PackedParts {
    count: 2,
    part_type: I32,
    extract: "bitcast<vec2i>(vec2(r << 16u, r)) >> vec2(16u)",
};
const BYTES: PackedParts = PackedParts {
    count: 4,
    part_type: U32,
    extract: "(vec4(r) >> vec4u(0, 8, 16, 24)) & vec4(0xffu)",
};
const HALVES: PackedParts = PackedParts {
    count: 2,
    part_type: U32,
    extract: "vec2(r & 0xffffu, r >> 16u)",
};
const FLOAT_HALVES: PackedParts = PackedParts {
    part_type: F16Bits,
    ..HALVES
};

pub fn ops() -> Vec<MathOp> {
    vec![
        to_float("from_bool", Bool),
        to_float("from_i32", I32),
        to_float("from_u32", U32),
        to_float("from_f16", F16).only_in(&[F32]),
        to_float("from_f32", F32).only_in(&[F16]),
        to_integer("to_i32", I32, i32::MIN.into(), i32::MAX.into()),
        to_integer("to_u32", U32, 0.0, u32::MAX.into()),
        MathOp::new("to_bool", SCALAR_AND_VECTORS, |float, shape| {
            conversion(shape, float, Bool, |x| {
                x.equal(x.constant(0.0)).not().integer()
            })
        }),
        pack_normalized("pack4x8snorm", SIGNED_BYTES, -1.0, 127.0),
        pack_normalized("pack4x8unorm", BYTES, 0.0, 255.0),
        pack_normalized("pack2x16snorm", SIGNED_HALVES, -1.0, 32767.0),
        pack_normalized("pack2x16unorm", HALVES, 0.0, 65535.0),
        pack_ties("pack4x8snorm_ties", SIGNED_BYTES, -1.0, 127.0),
        pack_ties("pack4x8unorm_ties", BYTES, 0.0, 255.0),
        pack_ties("pack2x16snorm_ties", SIGNED_HALVES, -1.0, 32767.0),
        pack_ties("pack2x16unorm_ties", HALVES, 0.0, 65535.0),
        pack("pack2x16float", FLOAT_HALVES, |x| x.converted(F16.format())),
        unpack("unpack4x8snorm", 4, |bits| {
            normalized((bits as i8).into(), 127.0)
        }),
        unpack("unpack4x8unorm", 4, |bits| {
            normalized((bits as u8).into(), 255.0)
        }),
        unpack("unpack2x16snorm", 2, |bits| {
            normalized((bits as i16).into(), 32767.0)
        }),
        unpack("unpack2x16unorm", 2, |bits| {
            normalized((bits as u16).into(), 65535.0)
        }),
        unpack("unpack2x16float", 2, |bits| F16.loaded(F16.decode(bits))),
    ]
}

fn conversion(
    shape: ValueShape,
    from: Word,
    to: Word,
    formula: impl Fn(Interval) -> Interval + Copy + Sync + 'static,
) -> Subject<'static> {
    let wgsl = match shape {
        ValueShape::SCALAR => format!("{}(x)", to.wgsl()),
        vector => format!("{vector}<{}>(x)", to.wgsl()),
    };
    on_components(&wgsl, shape, [from], [(to, "r")], move |[x]| [formula(x)])
}

fn to_float(name: &'static str, from: Word) -> MathOp {
    MathOp::new(name, SCALAR_AND_VECTORS, move |float, shape| {
        conversion(shape, from, float, move |x| x.converted(float.format()))
    })
}

/// Makes a conversion that truncates, and clamps to the nearest value that both types have.
fn to_integer(name: &'static str, to: Word, least: f64, most: f64) -> MathOp {
    MathOp::new(name, SCALAR_AND_VECTORS, move |float, shape| {
        let most = float.format().round_down(most);
        // The cast truncates, and never gives the -0 that `trunc` can.
        let truncate = move |x: f64| x.clamp(least, most) as i64 as f64;
        conversion(shape, float, to, move |x| x.rising(truncate).integer())
    })
}

fn clamp_and_scale(x: Interval, least: f64, scale: f64) -> Interval {
    scale * x.rising(|value| value.clamp(least, 1.0))
}

/// Rounds as WGSL's pack functions must, which take a tie upwards.
fn round_half_up(x: Interval) -> Interval {
    (0.5 + x).floor().integer()
}

/// Makes a pack function that maps the floats from `least` to 1 onto integers up to `scale`.
fn pack_normalized(name: &'static str, parts: PackedParts, least: f64, scale: f64) -> MathOp {
    pack(name, parts, move |x| {
        let scaled = clamp_and_scale(x, least, scale);
        // A tie may also go to even here, as it does on many drivers. `pack_ties` checks WGSL's
        // rule in a case of its own, so that expecting that case to fail hides no other fault.
        round_half_up(scaled).or(scaled.round())
    })
}

/// Makes the same function as [`pack_normalized`], but tries every tie, which must round up.
fn pack_ties(name: &'static str, parts: PackedParts, least: f64, scale: f64) -> MathOp {
    let op = pack(name, parts, move |x| {
        round_half_up(clamp_and_scale(x, least, scale))
    });
    op.with_extra_rows(move |_| {
        let mut words = Vec::new();
        for integer in (least * scale) as i32..scale as i32 {
            let tie = F32.encode((f64::from(integer) + 0.5) / scale);
            words.extend(std::iter::repeat_n(tie, parts.count));
        }
        words
    })
}

/// Returns the floats that an unpack function may give for one integer part.
fn normalized(integer: f64, scale: f64) -> Interval {
    // The most negative integer would otherwise give a little under -1.
    let exact = (integer / scale).max(-1.0);
    F32.loaded(exact).within_ulps(UNPACK_ULPS)
}

/// Makes a pack function. The formula gives the allowed values of the part for one component.
fn pack(
    name: &'static str,
    parts: PackedParts,
    formula: impl Fn(Interval) -> Interval + Copy + Send + Sync + 'static,
) -> MathOp {
    let builtin = name.trim_end_matches("_ties");
    let shapes = [ValueShape::vector(parts.count)];
    let op = MathOp::new(name, &shapes, move |float, shape| {
        let mut call = simple_call(&format!("{builtin}(x)"), float, &[shape], shape);
        call.results[0].value_type.word = parts.part_type;
        call.results[0].expression = parts.extract;
        on_values(call, move |components, allowed| {
            // One component out of range leaves the whole word unconstrained.
            if components
                .iter()
                .any(|&component| formula(component).is_free())
            {
                fill(allowed, |index| components[index].free());
            } else {
                fill(allowed, |index| formula(components[index]));
            }
        })
    });
    op.only_in(&[F32])
}

/// Makes an unpack function. The formula is given the word, shifted so that its part is lowest.
fn unpack(name: &'static str, count: usize, formula: fn(u32) -> Interval) -> MathOp {
    let shapes = [ValueShape::vector(count)];
    let op = MathOp::new(name, &shapes, move |float, shape| {
        let mut call = simple_call(&format!("{name}(x)"), float, &[], shape);
        call.arguments = vec![CallValueType::scalar(U32)];
        Subject::new(call, move |row, allowed| {
            let packed = row[0] as u32;
            fill(allowed, |index| formula(packed >> (index * 32 / count)));
        })
    });
    // Each half takes every value, and so each byte does. The halves differ, to show a swap.
    let every_half = |_| (0..=0xffff).map(|half| half | (!half << 16)).collect();
    op.only_in(&[F32]).with_extra_rows(every_half)
}
