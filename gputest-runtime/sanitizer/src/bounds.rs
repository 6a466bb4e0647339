//! The code that gives each index of a path, and the length that it must be below.
//!
//! A function cannot see the indexes with which its caller made a pointer. So each pointer that it
//! takes gets one more argument, after all its own: an index and a length, in a `vec2<u32>`.

use naga::BinaryOperator::GreaterEqual;
use naga::{Expression, Literal, MathFunction, Scalar, ScalarKind};

use crate::builder::Builder;
use crate::ir::Value;
use crate::path::{Element, Index, Length, Path, Root};
use crate::reader::Reader;

/// An index and the length that it must be below, both `u32`.
pub(crate) struct Bounds {
    pub index: Value,
    pub length: Value,
    /// The name of what is indexed.
    pub container: String,
    /// In a texture, what the index counts along.
    pub axis: Option<&'static str>,
}

/// The bounds of every index on `path` that can miss, from the outermost to the innermost.
pub(crate) fn of_path(code: &mut Builder<'_>, reader: Reader<'_>, path: &Path) -> Vec<Bounds> {
    let mut all = Vec::new();
    if let Root::Pointer { number, name } = &path.root {
        let position = reader.function.arguments.len() as u32 + number;
        let from_caller = code.value(Expression::FunctionArgument(position));
        all.push(Bounds {
            index: code.part(from_caller, 0),
            length: code.part(from_caller, 1),
            container: format!("*{name}"),
            axis: None,
        });
    }
    for element in path.elements() {
        if element.can_miss() {
            all.push(of_element(code, element));
        }
    }
    all
}

pub(crate) fn of_element(code: &mut Builder<'_>, element: &Element) -> Bounds {
    let length = match element.length {
        Length::Fixed(length) => code.number(length),
        Length::Runtime { array, binding, .. } => {
            let binding = code.number(binding);
            let with_padding = code.value(Expression::ArrayLength(array));
            code.call_for_result("without_padding", &[binding, with_padding])
        }
    };
    Bounds {
        index: index_as_u32(code, element.index),
        length,
        container: element.container.clone(),
        axis: None,
    }
}

/// What goes to a function along with a pointer: an index that missed in the making of it and its
/// length, or else a pair that is in bounds. Making such a pointer is no fault; using it is.
pub(crate) fn for_callee(code: &mut Builder<'_>, reader: Reader<'_>, pointer: &Path) -> Value {
    let zero = code.number(0);
    let one = code.number(1);
    let mut chosen = code.pair(zero, one);
    for bounds in of_path(code, reader, pointer) {
        let missed = code.binary(bounds.index, GreaterEqual, bounds.length);
        let pair = code.pair(bounds.index, bounds.length);
        chosen = code.value(Expression::Select {
            condition: missed,
            accept: pair,
            reject: chosen,
        });
    }
    chosen
}

/// Every index on `path` as a `u32`, from the outermost to the innermost.
pub(crate) fn indexes_as_u32(code: &mut Builder<'_>, path: &Path) -> Vec<Value> {
    let mut indexes = Vec::new();
    for element in path.elements() {
        indexes.push(index_as_u32(code, element.index));
    }
    indexes
}

/// An index as a `u32`. One that is negative, or too wide, stays out of bounds.
pub(crate) fn index_as_u32(code: &mut Builder<'_>, index: Index) -> Value {
    match index {
        Index::Fixed(index) => code.number(index),
        Index::Computed(value, Scalar::U32) => value,
        Index::Computed(value, scalar) if scalar.width > Scalar::U32.width => {
            // Dropping the upper half could bring it back into bounds, so it saturates.
            let unsigned = code.convert(value, Scalar::U64);
            let largest = code.value(Expression::Literal(Literal::U64(u32::MAX.into())));
            let saturated = code.value(Expression::Math {
                fun: MathFunction::Min,
                arg: unsigned,
                arg1: Some(largest),
                arg2: None,
                arg3: None,
            });
            code.convert(saturated, Scalar::U32)
        }
        Index::Computed(value, scalar)
            if scalar.width < Scalar::U32.width && scalar.kind == ScalarKind::Sint =>
        {
            // The sign is extended first, so that a negative index becomes a huge one.
            let extended = code.convert(value, Scalar::I32);
            code.convert(extended, Scalar::U32)
        }
        Index::Computed(value, _) => code.convert(value, Scalar::U32),
    }
}
