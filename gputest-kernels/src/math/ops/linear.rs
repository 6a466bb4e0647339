//! The operations on whole vectors and matrices.

use std::ops::{Add, Div, Mul, Rem, Sub};

use super::inner_intervals;
use super::op::{MathOp, SCALAR_AND_VECTORS, on_components, on_values, simple_call};
use crate::bound::interval::Interval;
use crate::bound::interval::geometry::{self, fill};
use crate::bound::interval::unordered::sum_of;
use crate::math::judge::ValueShape;

type Operator = fn(Interval, Interval) -> Interval;

const SCALAR: ValueShape = ValueShape::SCALAR;

pub fn ops() -> Vec<MathOp> {
    let mut ops = operators_with_a_scalar();
    ops.extend(vector_builtins());
    ops.extend(matrix_ops());
    ops
}

fn vector_shapes() -> &'static [ValueShape] {
    &SCALAR_AND_VECTORS[1..]
}

fn operators_with_a_scalar() -> Vec<MathOp> {
    let vectors = vector_shapes();
    // Of these operators, WGSL has only the product between a matrix and a scalar.
    let vectors_and_matrices = [vectors, &ValueShape::matrices()].concat();
    vec![
        with_scalar("add_scalar", vectors, "x + y", Add::add),
        with_scalar("sub_scalar", vectors, "x - y", Sub::sub),
        with_scalar("mul_scalar", &vectors_and_matrices, "x * y", Mul::mul),
        with_scalar("div_scalar", vectors, "x / y", Div::div),
        with_scalar("rem_scalar", vectors, "x % y", Rem::rem),
        with_scalar("scalar_add", vectors, "y + x", |x, y| y + x),
        with_scalar("scalar_sub", vectors, "y - x", |x, y| y - x),
        with_scalar("scalar_mul", &vectors_and_matrices, "y * x", |x, y| y * x),
        with_scalar("scalar_div", vectors, "y / x", |x, y| y / x),
        with_scalar("scalar_rem", vectors, "y % x", |x, y| y % x),
    ]
}

fn vector_builtins() -> Vec<MathOp> {
    use ArgumentKind::{Scalar, Vector};
    let vectors = vector_shapes();
    vec![
        vector_builtin(
            "mix_scalar",
            vectors,
            "mix(x, y, z)",
            &[Vector, Vector, Scalar],
            |[x, y, weight], allowed| fill(allowed, |index| x[index].mix(y[index], weight[0])),
        ),
        vector_builtin(
            "cross",
            &[ValueShape::vector(3)],
            "cross(x, y)",
            &[Vector, Vector],
            |[x, y, _], allowed| geometry::cross(x, y, allowed),
        ),
        vector_builtin(
            "normalize",
            vectors,
            "normalize(x)",
            &[Vector],
            |[x, ..], allowed| geometry::normalize(x, allowed),
        ),
        vector_builtin(
            "faceForward",
            vectors,
            "faceForward(x, y, z)",
            &[Vector, Vector, Vector],
            |[x, y, z], allowed| geometry::face_forward(x, y, z, allowed),
        ),
        vector_builtin(
            "reflect",
            vectors,
            "reflect(x, y)",
            &[Vector, Vector],
            |[x, y, _], allowed| geometry::reflect(x, y, allowed),
        ),
        vector_builtin(
            "refract",
            vectors,
            "refract(x, y, z)",
            &[Vector, Vector, Scalar],
            |[x, y, ratio], allowed| geometry::refract(x, y, ratio[0], allowed),
        ),
        scalar_of_two_vectors("dot", vectors, geometry::dot),
        scalar_of_two_vectors("distance", SCALAR_AND_VECTORS, geometry::distance),
        length(),
    ]
}

fn matrix_ops() -> Vec<MathOp> {
    vec![
        elementwise("mat_add", "x + y", Add::add),
        elementwise("mat_sub", "x - y", Sub::sub),
        product("mat_mul_vec", |shape| {
            [shape, ValueShape::vector(shape.columns)]
        }),
        product("vec_mul_mat", |shape| {
            [ValueShape::matrix(shape.rows, 1), shape]
        }),
        product("mat_mul_mat2", |shape| {
            [shape, ValueShape::matrix(2, shape.columns)]
        }),
        product("mat_mul_mat3", |shape| {
            [shape, ValueShape::matrix(3, shape.columns)]
        }),
        product("mat_mul_mat4", |shape| {
            [shape, ValueShape::matrix(4, shape.columns)]
        }),
        transpose(),
    ]
}

/// Makes an operator between each element of `x` and the scalar `y`.
fn with_scalar(
    name: &'static str,
    shapes: &[ValueShape],
    wgsl: &'static str,
    operator: Operator,
) -> MathOp {
    MathOp::new(name, shapes, move |float, shape| {
        let call = simple_call(wgsl, float, &[shape, SCALAR], shape);
        on_values(call, move |row, allowed| {
            let scalar = row[shape.len()];
            fill(allowed, |index| operator(row[index], scalar));
        })
    })
}

/// Makes an operator between the corresponding elements of two matrices.
fn elementwise(name: &'static str, wgsl: &'static str, operator: Operator) -> MathOp {
    MathOp::new(name, &ValueShape::matrices(), move |float, shape| {
        let call = simple_call(wgsl, float, &[shape; 2], shape);
        on_values(call, move |row, allowed| {
            let (x, y) = row.split_at(shape.len());
            fill(allowed, |index| operator(x[index], y[index]));
        })
    })
}

#[derive(Clone, Copy)]
enum ArgumentKind {
    Vector,
    /// Only the last argument may be a scalar.
    Scalar,
}

/// Makes a builtin that gives a vector. The formula is given an empty slice for each argument
/// that the builtin does not have.
fn vector_builtin(
    name: &'static str,
    shapes: &[ValueShape],
    wgsl: &'static str,
    argument_kinds: &'static [ArgumentKind],
    formula: fn([&[Interval]; 3], &mut [Interval]),
) -> MathOp {
    MathOp::new(name, shapes, move |float, shape| {
        let mut argument_shapes = Vec::new();
        for kind in argument_kinds {
            argument_shapes.push(match kind {
                ArgumentKind::Vector => shape,
                ArgumentKind::Scalar => SCALAR,
            });
        }
        let call = simple_call(wgsl, float, &argument_shapes, shape);
        on_values(call, move |row, allowed| {
            let mut arguments: [&[Interval]; 3] = [&[]; 3];
            // A final scalar comes out as a last chunk of length 1.
            for (index, argument) in row.chunks(shape.len()).enumerate() {
                arguments[index] = argument;
            }
            formula(arguments, allowed);
        })
    })
}

/// Makes a builtin that takes two vectors and gives a scalar.
fn scalar_of_two_vectors(
    name: &'static str,
    shapes: &[ValueShape],
    formula: fn(&[Interval], &[Interval]) -> Interval,
) -> MathOp {
    MathOp::new(name, shapes, move |float, shape| {
        let call = simple_call(&format!("{name}(x, y)"), float, &[shape; 2], SCALAR);
        on_values(call, move |row, allowed| {
            let (x, y) = row.split_at(shape.len());
            allowed[0] = formula(x, y);
        })
    })
}

fn length() -> MathOp {
    let op = MathOp::new("length", SCALAR_AND_VECTORS, |float, shape| {
        if shape == SCALAR {
            let formula = |[x]: [Interval; 1]| [(x * x).sqrt()];
            return on_components("length(x)", shape, [float], [(float, "r")], formula);
        }
        let call = simple_call("length(x)", float, &[shape], SCALAR);
        on_values(call, |vector, allowed| {
            allowed[0] = geometry::length(vector)
        })
    });
    op.with_inner_interval(inner_intervals::length)
}

/// Makes a matrix product, each of whose elements has the bound of `dot`.
///
/// `factors` gives the shapes of both factors for the shape of a case. It describes a vector on
/// the left as a matrix of one row, so that one formula serves every product.
fn product(name: &'static str, factors: fn(ValueShape) -> [ValueShape; 2]) -> MathOp {
    MathOp::new(name, &ValueShape::matrices(), move |float, shape| {
        let [left, right] = factors(shape);
        let result = ValueShape::matrix(right.columns, left.rows);
        let call = simple_call("x * y", float, &[in_wgsl(left), right], in_wgsl(result));
        on_values(call, move |arguments, allowed| {
            let (x, y) = arguments.split_at(left.len());
            // WGSL stores a matrix column by column.
            fill(allowed, |index| {
                let column = index / left.rows;
                let row = index % left.rows;
                sum_of(right.rows, |k| {
                    x[k * left.rows + row] * y[column * right.rows + k]
                })
            });
        })
    })
}

/// Turns a matrix of one row, which WGSL does not have, into a vector.
fn in_wgsl(shape: ValueShape) -> ValueShape {
    if shape.rows == 1 {
        ValueShape::vector(shape.columns)
    } else {
        shape
    }
}

fn transpose() -> MathOp {
    MathOp::new("transpose", &ValueShape::matrices(), |float, shape| {
        let transposed = ValueShape::matrix(shape.rows, shape.columns);
        let call = simple_call("transpose(x)", float, &[shape], transposed);
        on_values(call, move |matrix, allowed| {
            fill(allowed, |index| {
                let source_row = index / shape.columns;
                let source_column = index % shape.columns;
                matrix[source_column * shape.rows + source_row]
            });
        })
    })
}
