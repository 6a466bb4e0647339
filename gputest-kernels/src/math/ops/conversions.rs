//! Conversions between scalar types, and the functions that pack floats into a word.

use super::op::{Op, WIDTHS, call, on_components, on_values};
use crate::math::interval::Interval;
use crate::math::interval::geometry::fill;
use crate::math::judge::Subject;
use crate::math::judge::shader::{Call, Shape};
use crate::math::scalar::Scalar::{self, Bool, F16, F16Bits, F32, I32, U32};

/// The type of the parts of a packed word `r`, and how to get them as a vector.
type Parts = (Scalar, &'static str);

const SIGNED_BYTES: Parts = (
    I32,
    "bitcast<vec4i>(vec4(r) << vec4u(24, 16, 8, 0)) >> vec4(24u)",
);
const BYTES: Parts = (U32, "(vec4(r) >> vec4u(0, 8, 16, 24)) & vec4(0xffu)");
const SIGNED_HALVES: Parts = (I32, "bitcast<vec2i>(vec2(r << 16u, r)) >> vec2(16u)");
const HALVES: Parts = (U32, "vec2(r & 0xffffu, r >> 16u)");

pub fn ops() -> Vec<Op> {
    vec![
        to_float("from_bool", Bool),
        to_float("from_i32", I32),
        to_float("from_u32", U32),
        to_float("from_f16", F16).only(&[F32]),
        to_float("from_f32", F32).only(&[F16]),
        to_integer("to_i32", I32, i32::MIN.into(), i32::MAX.into()),
        to_integer("to_u32", U32, 0.0, u32::MAX.into()),
        Op::new("to_bool", WIDTHS, |float, shape| {
            conversion(shape, float, Bool, |x| {
                x.equal(x.constant(0.0)).not().integer()
            })
        }),
        pack("pack4x8snorm", 4, SIGNED_BYTES, |x| {
            nearest(scaled(x, -1.0, 127.0))
        }),
        pack("pack4x8unorm", 4, BYTES, |x| nearest(scaled(x, 0.0, 255.0))),
        pack("pack2x16snorm", 2, SIGNED_HALVES, |x| {
            nearest(scaled(x, -1.0, 32767.0))
        }),
        pack("pack2x16unorm", 2, HALVES, |x| {
            nearest(scaled(x, 0.0, 65535.0))
        }),
        ties("pack4x8snorm_ties", 4, SIGNED_BYTES, -1.0, 127.0),
        ties("pack4x8unorm_ties", 4, BYTES, 0.0, 255.0),
        ties("pack2x16snorm_ties", 2, SIGNED_HALVES, -1.0, 32767.0),
        ties("pack2x16unorm_ties", 2, HALVES, 0.0, 65535.0),
        pack("pack2x16float", 2, (F16Bits, HALVES.1), |x| {
            x.converted(F16)
        }),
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
        unpack("unpack2x16float", 2, |bits| {
            Interval::loaded(F16, F16.decode(bits))
        }),
    ]
}

fn conversion(
    shape: Shape,
    from: Scalar,
    to: Scalar,
    formula: impl Fn(Interval) -> Interval + Copy + Sync + 'static,
) -> Subject<'static> {
    let wgsl = match shape {
        Shape::SCALAR => format!("{}(x)", to.wgsl()),
        vector => format!("{vector}<{}>(x)", to.wgsl()),
    };
    on_components(&wgsl, shape, [from], [(to, "r")], move |[x]| [formula(x)])
}

fn to_float(name: &'static str, from: Scalar) -> Op {
    Op::new(name, WIDTHS, move |float, shape| {
        conversion(shape, from, float, move |x| x.converted(float))
    })
}

/// Truncates, then clamps to the nearest value that both types have.
fn to_integer(name: &'static str, to: Scalar, least: f64, most: f64) -> Op {
    Op::new(name, WIDTHS, move |float, shape| {
        let most = float.format().round_down(most);
        let truncate = move |x: f64| x.clamp(least, most) as i64 as f64;
        conversion(shape, float, to, move |x| x.rising(truncate).integer())
    })
}

fn scaled(x: Interval, least: f64, scale: f64) -> Interval {
    scale * x.rising(|x| x.clamp(least, 1.0))
}

/// WGSL's rounding in the pack functions, which takes a tie upwards.
fn half_up(x: Interval) -> Interval {
    (0.5 + x).floor().integer()
}

/// Also lets a tie go to even, as drivers commonly do. [`ties`] holds them to WGSL's rule, so that
/// expecting that case to fail hides no other fault.
fn nearest(x: Interval) -> Interval {
    half_up(x).or(x.round())
}

fn ties(name: &'static str, count: usize, parts: Parts, least: f64, scale: f64) -> Op {
    let own_rows = move |_| {
        let steps = (least * scale) as i32..scale as i32;
        steps
            .flat_map(|step| vec![F32.encode((f64::from(step) + 0.5) / scale); count])
            .collect()
    };
    let op = pack(name, count, parts, move |x| {
        half_up(scaled(x, least, scale))
    });
    Op {
        own_rows: Box::new(own_rows),
        ..op
    }
}

fn normalized(integer: f64, scale: f64) -> Interval {
    Interval::loaded(F32, (integer / scale).max(-1.0)).within_ulps(3.0)
}

fn pack(
    name: &'static str,
    count: usize,
    (part, parts): Parts,
    formula: impl Fn(Interval) -> Interval + Copy + Send + Sync + 'static,
) -> Op {
    let builtin = name.trim_end_matches("_ties");
    let build = move |float, shape| {
        let whole = call(&format!("{builtin}(x)"), float, &[shape], shape);
        on_values(
            Call {
                results: vec![(part, shape, parts)],
                ..whole
            },
            move |x, out| {
                // One argument out of range opens the whole word.
                let open = x.iter().any(|&x| formula(x).is_free());
                fill(out, |i| if open { x[i].free() } else { formula(x[i]) });
            },
        )
    };
    Op::new(name, &[Shape::vector(count)], build).only(&[F32])
}

/// The formula is given the word, shifted so that its part comes first.
fn unpack(name: &'static str, count: usize, formula: fn(u32) -> Interval) -> Op {
    let build = move |float, shape| {
        let whole = call(&format!("{name}(x)"), float, &[], shape);
        Subject::new(
            Call {
                arguments: vec![(U32, Shape::SCALAR)],
                ..whole
            },
            move |row, out| {
                fill(out, |i| formula(row[0] as u32 >> (i * 32 / count)));
            },
        )
    };
    // Every value of each half, and so of each byte.
    let own_rows = Box::new(|_| (0..=0xffff).map(|half| half | !half << 16).collect());
    Op {
        own_rows,
        ..Op::new(name, &[Shape::vector(count)], build).only(&[F32])
    }
}
