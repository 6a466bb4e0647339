//! The code that gives the coordinates of a texel, their bounds, and its cell.

use naga::{Expression, ImageQuery, Scalar};

use crate::bounds::{Bounds, index_as_u32};
use crate::builder::Builder;
use crate::ir::{self, Texel, Value};
use crate::path::Index;
use crate::reader::Reader;

/// The bounds of all that picks `texel` in the texture called `name`.
pub(crate) fn bounds(
    code: &mut Builder<'_>,
    reader: Reader<'_>,
    texel: Texel,
    name: &str,
) -> Vec<Bounds> {
    let query = |code: &mut Builder<'_>, query| {
        code.value(Expression::ImageQuery {
            image: texel.image,
            query,
        })
    };
    let along = |axis, index, length| Bounds {
        index,
        length,
        container: name.to_owned(),
        axis: Some(axis),
    };

    let mut all = Vec::new();
    // Every texture has the level 0, and not every backend can count levels.
    let level = texel
        .level
        .filter(|&level| !ir::is_zero(&reader.function.expressions[level]));
    let others = [
        ("its mip levels", level, ImageQuery::NumLevels),
        ("its layers", texel.layer, ImageQuery::NumLayers),
        ("its samples", texel.sample, ImageQuery::NumSamples),
    ];
    for (axis, index, count) in others {
        if let Some(index) = index {
            let index = index_as_u32(code, reader.index(index));
            all.push(along(axis, index, query(code, count)));
        }
    }

    let size = query(code, ImageQuery::Size { level });
    let coordinates = coordinates(code, reader, texel);
    for (number, (axis, &index)) in ["x", "y", "z"].into_iter().zip(&coordinates).enumerate() {
        let mut length = size;
        if coordinates.len() > 1 {
            length = code.part(size, number as u32);
        }
        all.push(along(axis, index, length));
    }
    all
}

/// The number of `texel` in the variable with this `number`, with x counting fastest.
pub(crate) fn cell(code: &mut Builder<'_>, reader: Reader<'_>, texel: Texel, number: u32) -> Value {
    let mut arguments = vec![code.number(number)];
    arguments.extend(coordinates(code, reader, texel));
    if let Some(layer) = texel.layer {
        arguments.push(index_as_u32(code, reader.index(layer)));
    }
    arguments.resize(4, code.number(0));
    code.call_for_result("texel_cell", &arguments)
}

fn coordinates(code: &mut Builder<'_>, reader: Reader<'_>, texel: Texel) -> Vec<Value> {
    let whole = reader.index(texel.coordinate);
    let Some(size) = reader.vector_size(texel.coordinate) else {
        return vec![index_as_u32(code, whole)];
    };
    let scalar = match whole {
        Index::Computed(_, scalar) => scalar,
        Index::Fixed(_) => Scalar::U32,
    };
    let mut all = Vec::new();
    for component in 0..size {
        let value = code.part(texel.coordinate, component);
        all.push(index_as_u32(code, Index::Computed(value, scalar)));
    }
    all
}
