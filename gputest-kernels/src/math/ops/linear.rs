//! The operations on whole vectors and matrices.

use std::ops::{Add, Div, Mul, Rem, Sub};

use super::cores;
use super::op::{Op, WIDTHS, call, on_components, on_values};
use crate::math::interval::Interval;
use crate::math::interval::geometry::{self, fill};
use crate::math::interval::unordered::sum_of;
use crate::math::judge::shader::Shape;

type Operator = fn(Interval, Interval) -> Interval;

const SCALAR: Shape = Shape::SCALAR;

pub fn ops() -> Vec<Op> {
    let vectors = &WIDTHS[1..];
    let matrices = Vec::from_iter((0..9).map(|at| Shape::matrix(2 + at / 3, 2 + at % 3)));
    let both = [vectors, &matrices].concat();
    vec![
        with_scalar("add_scalar", vectors, "x + y", Add::add),
        with_scalar("sub_scalar", vectors, "x - y", Sub::sub),
        with_scalar("mul_scalar", &both, "x * y", Mul::mul),
        with_scalar("div_scalar", vectors, "x / y", Div::div),
        with_scalar("rem_scalar", vectors, "x % y", Rem::rem),
        with_scalar("scalar_add", vectors, "y + x", |x, y| y + x),
        with_scalar("scalar_sub", vectors, "y - x", |x, y| y - x),
        with_scalar("scalar_mul", &both, "y * x", |x, y| y * x),
        with_scalar("scalar_div", vectors, "y / x", |x, y| y / x),
        with_scalar("scalar_rem", vectors, "y % x", |x, y| y % x),
        on_vectors(
            "mix_scalar",
            vectors,
            "mix(x, y, z)",
            2,
            Last::Scalar,
            |[x, y, t], out| {
                fill(out, |i| x[i].mix(y[i], t[0]));
            },
        ),
        on_vectors(
            "cross",
            &WIDTHS[2..3],
            "cross(x, y)",
            2,
            Last::Vector,
            |[x, y, _], out| {
                geometry::cross(x, y, out);
            },
        ),
        on_vectors(
            "normalize",
            vectors,
            "normalize(x)",
            1,
            Last::Vector,
            |[x, ..], out| {
                geometry::normalize(x, out);
            },
        ),
        on_vectors(
            "faceForward",
            vectors,
            "faceForward(x, y, z)",
            3,
            Last::Vector,
            |[x, y, z], out| {
                geometry::face_forward(x, y, z, out);
            },
        ),
        on_vectors(
            "reflect",
            vectors,
            "reflect(x, y)",
            2,
            Last::Vector,
            |[x, y, _], out| {
                geometry::reflect(x, y, out);
            },
        ),
        on_vectors(
            "refract",
            vectors,
            "refract(x, y, z)",
            2,
            Last::Scalar,
            |[x, y, ratio], out| {
                geometry::refract(x, y, ratio[0], out);
            },
        ),
        measure("dot", vectors, geometry::dot),
        measure("distance", WIDTHS, geometry::distance),
        Op::new("length", WIDTHS, |float, shape| match shape {
            SCALAR => on_components("length(x)", shape, [float], [(float, "r")], |[x]| {
                [(x * x).sqrt()]
            }),
            _ => on_values(call("length(x)", float, &[shape], SCALAR), |x, out| {
                out[0] = geometry::length(x);
            }),
        })
        .core(cores::length),
        on_elements("mat_add", &matrices, "x + y", Add::add),
        on_elements("mat_sub", &matrices, "x - y", Sub::sub),
        product("mat_mul_vec", &matrices, |shape| {
            [shape, Shape::vector(shape.columns)]
        }),
        product("vec_mul_mat", &matrices, |shape| {
            [Shape::matrix(shape.rows, 1), shape]
        }),
        product("mat_mul_mat2", &matrices, |shape| {
            [shape, Shape::matrix(2, shape.columns)]
        }),
        product("mat_mul_mat3", &matrices, |shape| {
            [shape, Shape::matrix(3, shape.columns)]
        }),
        product("mat_mul_mat4", &matrices, |shape| {
            [shape, Shape::matrix(4, shape.columns)]
        }),
        Op::new(
            "transpose",
            &matrices,
            |float, shape @ Shape { columns, rows }| {
                let call = call(
                    "transpose(x)",
                    float,
                    &[shape],
                    Shape::matrix(rows, columns),
                );
                on_values(call, move |x, out| {
                    fill(out, |at| x[at % columns * rows + at / columns])
                })
            },
        ),
    ]
}

/// An operator between each element of `x` and the scalar `y`.
fn with_scalar(name: &'static str, shapes: &[Shape], wgsl: &'static str, operator: Operator) -> Op {
    Op::new(name, shapes, move |float, shape| {
        on_values(
            call(wgsl, float, &[shape, SCALAR], shape),
            move |row, out| {
                fill(out, |i| operator(row[i], row[shape.len()]));
            },
        )
    })
}

fn on_elements(name: &'static str, shapes: &[Shape], wgsl: &'static str, operator: Operator) -> Op {
    Op::new(name, shapes, move |float, shape| {
        on_values(call(wgsl, float, &[shape; 2], shape), move |row, out| {
            fill(out, |i| operator(row[i], row[shape.len() + i]));
        })
    })
}

/// Whether a scalar argument follows the vectors.
#[derive(Clone, Copy, PartialEq)]
enum Last {
    Vector,
    Scalar,
}

/// A builtin that takes `count` vectors and gives one. Arguments that it lacks are empty.
fn on_vectors(
    name: &'static str,
    shapes: &[Shape],
    wgsl: &'static str,
    count: usize,
    last: Last,
    formula: fn([&[Interval]; 3], &mut [Interval]),
) -> Op {
    Op::new(name, shapes, move |float, shape| {
        let mut takes = vec![shape; count];
        takes.extend((last == Last::Scalar).then_some(SCALAR));
        on_values(call(wgsl, float, &takes, shape), move |row, out| {
            let mut arguments = row.chunks(shape.len());
            formula([(); 3].map(|()| arguments.next().unwrap_or_default()), out);
        })
    })
}

/// A builtin that takes two vectors and gives a scalar.
fn measure(
    name: &'static str,
    shapes: &[Shape],
    formula: fn(&[Interval], &[Interval]) -> Interval,
) -> Op {
    Op::new(name, shapes, move |float, shape| {
        on_values(
            call(&format!("{name}(x, y)"), float, &[shape; 2], SCALAR),
            move |row, out| {
                let (x, y) = row.split_at(shape.len());
                out[0] = formula(x, y);
            },
        )
    })
}

/// A matrix product, each of whose elements has the bound of `dot`. A vector on the left is a
/// matrix of one row.
fn product(name: &'static str, shapes: &[Shape], factors: fn(Shape) -> [Shape; 2]) -> Op {
    let in_wgsl = |shape: Shape| {
        if shape.rows == 1 {
            Shape::vector(shape.columns)
        } else {
            shape
        }
    };
    Op::new(name, shapes, move |float, shape| {
        let [left, right] = factors(shape);
        let gives = in_wgsl(Shape::matrix(right.columns, left.rows));
        on_values(
            call("x * y", float, &[in_wgsl(left), right], gives),
            move |row, out| {
                let (x, y) = row.split_at(left.len());
                fill(out, |at| {
                    let (column, row) = (at / left.rows, at % left.rows);
                    sum_of(right.rows, |k| {
                        x[k * left.rows + row] * y[column * right.rows + k]
                    })
                });
            },
        )
    })
}
