//! One place in a shader that reads or writes memory.

use naga::Span;

use crate::atomics::AtomicUse;
use crate::ir::{Texel, Value};
use crate::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    Load,
    Store,
    /// An atomic operation whose outcome or result depends on what was there.
    Update,
}

#[derive(Clone)]
pub(crate) struct Access {
    pub operation: Operation,
    pub path: Path,
    pub span: Span,
    /// For a cooperative matrix, all that it covers. `path` then leads to its first element.
    pub tile: Option<Tile>,
    /// Whether the access is to one element of a cooperative matrix.
    pub in_tile: bool,
    /// The expression that a load gives.
    pub loaded: Option<Value>,
    /// For a texture, which texel it touches. `path` then has no steps.
    pub texel: Option<Texel>,
    pub atomic: Option<AtomicUse>,
}

/// The elements of an array that a cooperative matrix is loaded from or stored to.
#[derive(Clone, Copy)]
pub(crate) struct Tile {
    /// The number of rows if the matrix is row-major, or else of columns.
    pub lines: u32,
    /// The length of a line, in elements of the array.
    pub line_length: u32,
    /// The distance between two lines, in elements of the array.
    pub stride: Value,
    /// The tile runs on from one inner array into the next, through this many steps of its path.
    pub depth: usize,
}

impl Access {
    pub fn new(operation: Operation, path: Path, span: Span) -> Self {
        Self {
            operation,
            path,
            span,
            tile: None,
            in_tile: false,
            loaded: None,
            texel: None,
            atomic: None,
        }
    }

    /// Whether it is an atomic, in memory or on a texel.
    pub fn is_atomic(&self) -> bool {
        self.path.is_atomic() || (self.texel.is_some() && self.operation == Operation::Update)
    }
}
