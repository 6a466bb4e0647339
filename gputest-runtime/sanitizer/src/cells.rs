//! Dividing a variable into cells, the locations between which races are told apart.
//!
//! A variable is split only as far as the shader's accesses go: an array of structs that are always
//! accessed whole has one cell a struct, and if one access takes a member, one cell a member. A vector
//! is never split. Padding is in no cell, and two halves of a word can be two.

use crate::path::{Length, Step};

/// How a variable, or a part of one, is divided into cells.
#[derive(Clone, Debug, Default)]
pub(crate) enum Cells {
    /// It is one cell.
    #[default]
    Whole,
    /// It is a struct, with the cells of each member after those of the one before.
    Members(Vec<MemberCells>),
    /// It is an array or a matrix, whose elements are all divided alike.
    Elements { count: Count, each: Box<Cells> },
}

#[derive(Clone, Debug)]
pub(crate) struct MemberCells {
    name: String,
    cells: Cells,
}

/// The number of an array's elements.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Count {
    Fixed(u32),
    /// There are as many as fit in the buffer from `offset` on.
    RestOfBuffer {
        offset: u32,
        stride: u32,
    },
}

/// The cells that a path leads to: `count` of them, from `fixed` plus each index times its weight.
#[derive(Debug, Default)]
pub(crate) struct CellRange {
    pub fixed: u32,
    pub weights: Vec<u32>,
    pub count: u32,
}

/// What a report calls one cell.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct CellName {
    /// What follows the name of the variable, as in `[3].pos[1]`.
    pub suffix: String,
    /// The length of the first array on the way to the cell.
    pub array_length: Option<u64>,
}

impl Count {
    fn in_buffer(self, buffer_bytes: u64) -> u64 {
        match self {
            Self::Fixed(count) => count.into(),
            Self::RestOfBuffer { offset, stride } => {
                buffer_bytes.saturating_sub(offset.into()) / u64::from(stride)
            }
        }
    }
}

impl Cells {
    /// One cell for each texel of a texture, whose number of texels stands for its size in bytes.
    pub fn texels() -> Self {
        Self::Elements {
            count: Count::RestOfBuffer {
                offset: 0,
                stride: 1,
            },
            each: Box::new(Self::Whole),
        }
    }

    /// Splits it so that what `steps` lead to is whole cells.
    pub fn split(&mut self, steps: &[Step]) {
        let Some((step, rest)) = steps.split_first() else {
            return;
        };
        if let Self::Whole = self {
            *self = Self::split_once(step);
        }
        // All paths into one variable follow its type, so a struct is only ever met by a member.
        if let Self::Members(members) = self
            && let Step::Member(member) = step
        {
            members[member.position].cells.split(rest);
        } else if let Self::Elements { each, .. } = self {
            each.split(rest);
        }
    }

    /// Makes one cell for each member or element of what `step` goes into.
    fn split_once(step: &Step) -> Self {
        match step {
            Step::Member(member) => {
                let members = member.names.iter().map(|name| MemberCells {
                    name: name.clone(),
                    cells: Self::Whole,
                });
                Self::Members(members.collect())
            }
            Step::Element(element) => {
                let count = match element.length {
                    Length::Fixed(count) => Count::Fixed(count),
                    Length::Runtime { offset, .. } => Count::RestOfBuffer {
                        offset,
                        stride: element.stride,
                    },
                };
                Self::Elements {
                    count,
                    each: Box::new(Self::Whole),
                }
            }
        }
    }

    /// How many cells it has. The size of the buffer matters only to a runtime-sized array.
    pub fn count(&self, buffer_bytes: u64) -> u64 {
        match self {
            Self::Whole => 1,
            Self::Members(members) => members
                .iter()
                .map(|member| member.cells.count(buffer_bytes))
                .sum(),
            Self::Elements { count, each } => count.in_buffer(buffer_bytes) * each.fixed_count(),
        }
    }

    /// How many cells it has, if it holds no runtime-sized array.
    fn fixed_count(&self) -> u64 {
        self.count(0)
    }

    /// Finds the cells that `steps` lead to. They must be among those that it was split by.
    pub fn locate(&self, steps: &[Step]) -> CellRange {
        let mut range = CellRange::default();
        let mut current = self;
        for step in steps {
            if let Self::Members(members) = current
                && let Step::Member(member) = step
            {
                // Only the last member can be a runtime-sized array.
                for earlier in &members[..member.position] {
                    range.fixed += earlier.cells.fixed_count() as u32;
                }
                current = &members[member.position].cells;
            } else if let Self::Elements { each, .. } = current {
                range.weights.push(each.fixed_count() as u32);
                current = each;
            }
        }
        range.count = current.fixed_count() as u32;
        range
    }

    /// Names the cell with this number.
    pub fn name(&self, cell: u64, buffer_bytes: u64) -> CellName {
        match self {
            Self::Whole => CellName::default(),
            Self::Elements { count, each } => {
                let index = cell / each.fixed_count();
                let inner = each.name(cell % each.fixed_count(), 0);
                CellName {
                    suffix: format!("[{index}]{}", inner.suffix),
                    array_length: Some(count.in_buffer(buffer_bytes)),
                }
            }
            Self::Members(members) => {
                let mut remaining = cell;
                for member in members {
                    let count = member.cells.count(buffer_bytes);
                    if remaining < count {
                        let inner = member.cells.name(remaining, buffer_bytes);
                        return CellName {
                            suffix: format!(".{}{}", member.name, inner.suffix),
                            array_length: inner.array_length,
                        };
                    }
                    remaining -= count;
                }
                CellName::default()
            }
        }
    }
}
