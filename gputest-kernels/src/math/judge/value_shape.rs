//! The shapes that a WGSL value can have.

use std::fmt;

use gputest_runtime::Param;

/// This says whether a value is a scalar, a vector or a matrix. A vector has one column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValueShape {
    pub columns: usize,
    pub rows: usize,
}

impl ValueShape {
    pub const SCALAR: Self = Self::vector(1);

    pub const fn vector(rows: usize) -> Self {
        Self { columns: 1, rows }
    }

    pub const fn matrix(columns: usize, rows: usize) -> Self {
        Self { columns, rows }
    }

    /// Returns the shape of each of WGSL's matrix types.
    pub fn matrices() -> Vec<Self> {
        let mut shapes = Vec::new();
        for columns in 2..=4 {
            for rows in 2..=4 {
                shapes.push(Self::matrix(columns, rows));
            }
        }
        shapes
    }

    /// Returns the number of scalars in a value of this shape.
    pub fn len(self) -> usize {
        self.columns * self.rows
    }

    /// Returns the WGSL subscript that selects an element. Elements count down the columns.
    pub(super) fn subscript(self, element: usize) -> String {
        match (self.columns, self.rows) {
            (1, 1) => String::new(),
            (1, _) => format!("[{element}]"),
            (_, rows) => format!("[{}][{}]", element / rows, element % rows),
        }
    }
}

/// A vector or a matrix is shown as the name of its WGSL constructor, which shaders rely on.
impl fmt::Display for ValueShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.columns, self.rows) {
            (1, 1) => f.write_str("scalar"),
            (1, rows) => write!(f, "vec{rows}"),
            (columns, rows) => write!(f, "mat{columns}x{rows}"),
        }
    }
}

impl Param for ValueShape {
    fn write_value(&self, text: &mut String) {
        text.push_str(&self.to_string());
    }

    fn parse_value(text: &str) -> Option<Self> {
        let mut shapes = (1..=4).map(Self::vector).chain(Self::matrices());
        shapes.find(|shape| shape.to_string() == text)
    }

    fn accepted_values() -> String {
        "scalar, vec2 to vec4, or mat2x2 to mat4x4".to_owned()
    }
}
