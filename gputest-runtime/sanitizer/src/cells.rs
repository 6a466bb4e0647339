//! Dividing a variable into cells, the locations between which races are told apart.
//!
//! A variable is split only as far as the shader's accesses go: an array of structs that are always
//! accessed whole has one cell a struct, and if one access takes a member, one cell a member. A vector
//! is never split. Padding is in no cell, and two halves of a word can be two.

use crate::access::{Length, Step};

#[derive(Clone, Debug, Default)]
pub(crate) enum Shape {
    #[default]
    Whole,
    Members(Vec<(String, Shape)>),
    Elements(Count, Box<Shape>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Count {
    Fixed(u32),
    /// As many as fit in the rest of the buffer.
    Rest {
        offset: u32,
        stride: u32,
    },
}

/// The cells that a path leads to: `count` of them, from `fixed` plus each index times its weight.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Range {
    pub fixed: u32,
    pub weights: Vec<u32>,
    pub count: u32,
}

impl Count {
    fn within(self, bytes: u64) -> u64 {
        match self {
            Self::Fixed(count) => count.into(),
            Self::Rest { offset, stride } => {
                bytes.saturating_sub(offset.into()) / u64::from(stride)
            }
        }
    }
}

impl Shape {
    /// Splits it so that what `steps` lead to is whole cells.
    pub fn split(&mut self, steps: &[Step]) {
        let Some((step, rest)) = steps.split_first() else {
            return;
        };
        if let Self::Whole = self {
            *self = match step {
                Step::Member { names, .. } => Self::Members(
                    names
                        .iter()
                        .map(|name| (name.clone(), Self::Whole))
                        .collect(),
                ),
                Step::Element(element) => {
                    let count = match element.length {
                        Length::Fixed(count) => Count::Fixed(count),
                        Length::Runtime { offset, .. } => Count::Rest {
                            offset,
                            stride: element.stride,
                        },
                    };
                    Self::Elements(count, Box::default())
                }
            };
        }
        match (self, step) {
            (Self::Members(members), Step::Member { position, .. }) => {
                members[*position].1.split(rest);
            }
            (Self::Elements(_, each), _) => each.split(rest),
            _ => {}
        }
    }

    /// How many cells it has in a buffer of `bytes`, which matters only to a runtime-sized array.
    pub fn cells(&self, bytes: u64) -> u64 {
        match self {
            Self::Whole => 1,
            Self::Members(members) => members.iter().map(|(_, shape)| shape.cells(bytes)).sum(),
            Self::Elements(count, each) => count.within(bytes) * each.cells(0),
        }
    }

    /// `steps` must be among those that it was split by.
    pub fn locate(&self, steps: &[Step]) -> Range {
        let (mut shape, mut range) = (self, Range::default());
        for step in steps {
            match (shape, step) {
                (Self::Members(members), Step::Member { position, .. }) => {
                    let before = members[..*position].iter().map(|(_, shape)| shape.cells(0));
                    range.fixed += before.sum::<u64>() as u32;
                    shape = &members[*position].1;
                }
                (Self::Elements(_, each), _) => {
                    range.weights.push(each.cells(0) as u32);
                    shape = each;
                }
                _ => {}
            }
        }
        Range {
            count: shape.cells(0) as u32,
            ..range
        }
    }

    /// The way to a cell, as in `[3].pos[1]`, and the length of the first array on it.
    pub fn describe(&self, mut cell: u64, bytes: u64) -> (String, Option<u64>) {
        match self {
            Self::Whole => {}
            Self::Elements(count, each) => {
                let (within, _) = each.describe(cell % each.cells(0), 0);
                return (
                    format!("[{}]{within}", cell / each.cells(0)),
                    Some(count.within(bytes)),
                );
            }
            Self::Members(members) => {
                for (name, shape) in members {
                    if cell < shape.cells(bytes) {
                        let (within, length) = shape.describe(cell, bytes);
                        return (format!(".{name}{within}"), length);
                    }
                    cell -= shape.cells(bytes);
                }
            }
        }
        (String::new(), None)
    }
}
