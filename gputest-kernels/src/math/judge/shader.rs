//! The kernel that applies an expression to rows of arguments.

use std::fmt::{self, Write};

use gputest_runtime::Param;

use crate::math::scalar::Scalar;

pub const ENTRY_POINT: &str = "gputest_main";
pub const WORKGROUP: usize = 64;

/// Binding numbers that the tested source is unlikely to use for its own kernels.
pub const INPUT_BINDING: u32 = 900;
pub const OUTPUT_BINDING: u32 = 901;
pub const LANES_BINDING: u32 = 902;

/// What the expression calls its arguments.
pub const NAMES: [&str; 4] = ["x", "y", "z", "w"];

/// A scalar, a vector (one column) or a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub columns: usize,
    pub rows: usize,
}

impl Shape {
    pub const SCALAR: Self = Self::vector(1);

    pub const fn vector(rows: usize) -> Self {
        Self { columns: 1, rows }
    }

    pub const fn matrix(columns: usize, rows: usize) -> Self {
        Self { columns, rows }
    }

    pub fn len(self) -> usize {
        self.columns * self.rows
    }

    /// What picks its element `at`, counting down the columns.
    fn index(self, at: usize) -> String {
        match (self.columns, self.rows) {
            (1, 1) => String::new(),
            (1, _) => format!("[{at}]"),
            (_, rows) => format!("[{}][{}]", at / rows, at % rows),
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.columns, self.rows) {
            (1, 1) => f.write_str("scalar"),
            (1, rows) => write!(f, "vec{rows}"),
            (columns, rows) => write!(f, "mat{columns}x{rows}"),
        }
    }
}

impl Param for Shape {
    fn write_value(&self, text: &mut String) {
        _ = write!(text, "{self}");
    }

    fn parse_value(text: &str) -> Option<Self> {
        let matrices = (2..=4).flat_map(|columns| (2..=4).map(move |rows| Self { columns, rows }));
        (1..=4)
            .map(Self::vector)
            .chain(matrices)
            .find(|shape| shape.to_string() == text)
    }

    fn accepted_values() -> String {
        "scalar, vec2 to vec4, or mat2x2 to mat4x4".to_owned()
    }
}

/// How rows are dealt to invocations.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dealing {
    /// Each takes this many rows of scalars, as the components of vectors; or one row of anything.
    Rows(usize),
    /// Four lanes of a subgroup share a row, and each has a quarter of its arguments and results.
    /// They are a whole workgroup, and the source's `lanes_present()` shows how it was laid out.
    Quad,
}

/// An expression, with the types that go in and come out.
///
/// On the host a row is one word for each scalar, whatever its type.
#[derive(Clone)]
pub struct Call {
    /// Declarations that the expression needs.
    pub source: String,
    pub expression: String,
    pub arguments: Vec<(Scalar, Shape)>,
    /// Each is an expression of `r`, the value of the whole.
    pub results: Vec<(Scalar, Shape, &'static str)>,
    pub dealing: Dealing,
}

impl Call {
    /// The type of each word in a row of arguments.
    pub fn argument_words(&self) -> Vec<Scalar> {
        words(self.arguments.iter().copied()).repeat(self.lanes())
    }

    pub fn result_words(&self) -> Vec<Scalar> {
        words(self.result_types()).repeat(self.lanes())
    }

    fn result_types(&self) -> impl Iterator<Item = (Scalar, Shape)> {
        self.results
            .iter()
            .map(|&(scalar, shape, _)| (scalar, shape))
    }

    fn lanes(&self) -> usize {
        if self.dealing == Dealing::Quad { 4 } else { 1 }
    }

    /// How many rows one invocation takes.
    pub fn width(&self) -> usize {
        if let Dealing::Rows(width) = self.dealing {
            width
        } else {
            1
        }
    }

    pub fn workgroups(&self, rows: usize) -> [u32; 3] {
        let each = if self.dealing == Dealing::Quad {
            1
        } else {
            self.width() * WORKGROUP
        };
        [rows.div_ceil(each) as u32, 1, 1]
    }

    pub fn uses_f16(&self) -> bool {
        self.argument_words().contains(&Scalar::F16) || self.result_words().contains(&Scalar::F16)
    }

    /// The kernel that reads its arguments from a buffer.
    pub fn loading(&self) -> String {
        let row = structure("GputestArguments", self.arguments.iter().copied());
        let input = "var<storage, read> gputest_arguments: array<GputestArguments>";
        self.kernel(&row, input, |_, row, word| {
            format!("gputest_arguments[gputest_row + {row}u].v{word}")
        })
    }

    /// The kernel whose one argument has the bits of its row's number, counted from a uniform.
    pub fn counting(&self) -> String {
        self.kernel("", "var<uniform> gputest_first: u32", |scalar, row, _| {
            format!(
                "bitcast<{}>(gputest_first + gputest_row + {row}u)",
                scalar.wgsl()
            )
        })
    }

    fn kernel(
        &self,
        row: &str,
        input: &str,
        load: impl Fn(Scalar, usize, usize) -> String,
    ) -> String {
        let Self {
            source, expression, ..
        } = self;
        let (mut loads, mut stores) = (String::new(), String::new());
        let mut first = 0;
        for (name, &(scalar, shape)) in NAMES.iter().zip(&self.arguments) {
            let (whole, places) = self.places(shape, &mut first);
            let part = |(row, word)| format!("{}({})", scalar.wgsl(), load(scalar, row, word));
            let parts = places.into_iter().map(part).collect::<Vec<_>>().join(", ");
            let constructor = if whole == Shape::SCALAR {
                String::new()
            } else {
                whole.to_string()
            };
            _ = writeln!(loads, "    let {name} = {constructor}({parts});");
        }
        first = 0;
        for &(scalar, shape, part) in &self.results {
            let (whole, places) = self.places(shape, &mut first);
            for (at, (row, word)) in places.into_iter().enumerate() {
                // A float is not converted, so that one of the wrong type is an error.
                let convert = if scalar.is_float() {
                    ""
                } else {
                    stored(scalar).wgsl()
                };
                let place = format!("gputest_results[gputest_row + {row}u].v{word}");
                _ = writeln!(
                    stores,
                    "    {place} = {convert}(({part}){});",
                    whole.index(at)
                );
            }
        }
        let mut lanes = String::new();
        if self.dealing == Dealing::Quad {
            lanes = format!(
                "@group(0) @binding({LANES_BINDING}) \
                 var<storage, read_write> gputest_lanes: array<u32>;\n"
            );
            stores += "    gputest_lanes[gputest_row] = lanes_present();\n";
        }
        let (size, ids, start) = match self.dealing {
            Dealing::Rows(width) => (
                WORKGROUP,
                "@builtin(global_invocation_id) gputest_id: vec3u",
                format!(
                    "gputest_id.x * {width}u;\n    \
                     if gputest_row >= arrayLength(&gputest_results) {{ return; }}"
                ),
            ),
            Dealing::Quad => (
                4,
                "@builtin(workgroup_id) gputest_id: vec3u, @builtin(subgroup_invocation_id) lane: u32",
                "gputest_id.x * 4u + lane;".to_owned(),
            ),
        };
        // On the source's first line, so that errors in it have their own line numbers.
        let enable = if self.uses_f16() { "enable f16; " } else { "" };
        let results = structure("GputestResults", self.result_types());
        format!(
            "{enable}{source}\n{row}{results}{lanes}\
             @group(0) @binding({INPUT_BINDING}) {input};\n\
             @group(0) @binding({OUTPUT_BINDING}) \
             var<storage, read_write> gputest_results: array<GputestResults>;\n\
             @compute @workgroup_size({size})\n\
             fn {ENTRY_POINT}({ids}) {{\n    \
             let gputest_row = {start}\n{loads}    let r = {expression};\n{stores}}}\n"
        )
    }

    /// A value's shape in the shader, and the row and word of each of its elements. Moves `first`
    /// past its words.
    fn places(&self, shape: Shape, first: &mut usize) -> (Shape, Vec<(usize, usize)>) {
        let words = *first..*first + shape.len();
        *first = words.end;
        match self.width() {
            1 => (shape, words.map(|word| (0, word)).collect()),
            width => (
                Shape::vector(width),
                (0..width).map(|row| (row, words.start)).collect(),
            ),
        }
    }
}

fn words(values: impl Iterator<Item = (Scalar, Shape)>) -> Vec<Scalar> {
    values
        .flat_map(|(scalar, shape)| vec![scalar; shape.len()])
        .collect()
}

fn stored(scalar: Scalar) -> Scalar {
    if scalar == Scalar::Bool {
        Scalar::U32
    } else {
        scalar
    }
}

/// Gives each scalar a word of its own. Floats are stored as floats, since a `bitcast` may flush.
fn structure(name: &str, values: impl Iterator<Item = (Scalar, Shape)>) -> String {
    let member = |(at, scalar)| format!("@align(4) v{at}: {}, ", stored(scalar).wgsl());
    let members: String = words(values).into_iter().enumerate().map(member).collect();
    format!("struct {name} {{ {members}}}\n")
}
