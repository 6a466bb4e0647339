//! Writes the kernel that applies an expression to rows of arguments.

use super::value_shape::ValueShape;
use crate::math::word::Word;

pub const ENTRY_POINT: &str = "gputest_main";
const WORKGROUP_SIZE: usize = 64;

/// A quad has this many lanes.
pub const QUAD_LANES: usize = 4;

// The tested source is unlikely to use such high binding numbers for its own kernels.
pub const INPUT_BINDING: u32 = 900;
pub const OUTPUT_BINDING: u32 = 901;
pub const LANES_BINDING: u32 = 902;

/// An expression refers to its arguments by these names.
pub const ARGUMENT_NAMES: [&str; 4] = ["x", "y", "z", "w"];

/// This says how the rows of arguments are divided among the invocations.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RowMapping {
    /// Each invocation takes this many rows. One row may hold values of any shape, while several
    /// must hold scalars, which become the components of vectors.
    PerInvocation(usize),
    /// Four lanes of a subgroup share a row, and each has a quarter of its arguments and results.
    /// They are a whole workgroup, and the source's `lanes_present()` shows how it was laid out.
    OnePerQuad,
}

/// This is the type of one argument or result.
#[derive(Clone, Copy)]
pub struct CallValueType {
    pub word: Word,
    pub shape: ValueShape,
}

impl CallValueType {
    pub fn scalar(word: Word) -> Self {
        Self {
            word,
            shape: ValueShape::SCALAR,
        }
    }
}

/// This is one result of a call.
#[derive(Clone, Copy)]
pub struct CallResult {
    pub value_type: CallValueType,
    /// This WGSL gets the result from `r`, the value of the whole call. An example is `r.fract`.
    pub expression: &'static str,
}

/// A call is an expression, with the types that go in and come out.
///
/// On the host, a row has one word for each scalar, whatever its type.
#[derive(Clone)]
pub struct Call {
    /// These are the declarations that the expression needs.
    pub source: String,
    pub expression: String,
    pub arguments: Vec<CallValueType>,
    pub results: Vec<CallResult>,
    pub row_mapping: RowMapping,
}

/// This says where a kernel gets its arguments.
#[derive(Clone, Copy)]
enum ArgumentSource {
    Buffer,
    /// The only argument has the bits of its row's number, counted from a uniform.
    RowNumber,
}

/// This is the position of one scalar in a buffer. The row counts from the invocation's first.
#[derive(Clone, Copy)]
struct WordPosition {
    row: usize,
    word: usize,
}

impl Call {
    /// Returns the type of each word in a row of arguments.
    pub fn argument_words(&self) -> Vec<Word> {
        words_of(self.arguments.iter().copied()).repeat(self.lanes_per_row())
    }

    /// Returns the type of each word in a row of results.
    pub fn result_words(&self) -> Vec<Word> {
        words_of(self.result_types()).repeat(self.lanes_per_row())
    }

    fn result_types(&self) -> impl Iterator<Item = CallValueType> {
        self.results.iter().map(|result| result.value_type)
    }

    pub fn lanes_per_row(&self) -> usize {
        match self.row_mapping {
            RowMapping::PerInvocation(_) => 1,
            RowMapping::OnePerQuad => QUAD_LANES,
        }
    }

    pub fn rows_per_invocation(&self) -> usize {
        match self.row_mapping {
            RowMapping::PerInvocation(rows) => rows,
            RowMapping::OnePerQuad => 1,
        }
    }

    /// Returns the size of the dispatch that covers this many rows.
    pub fn workgroups(&self, rows: usize) -> [u32; 3] {
        let rows_per_workgroup = match self.row_mapping {
            RowMapping::PerInvocation(rows) => rows * WORKGROUP_SIZE,
            RowMapping::OnePerQuad => 1,
        };
        [rows.div_ceil(rows_per_workgroup) as u32, 1, 1]
    }

    pub fn uses_f16(&self) -> bool {
        self.argument_words().contains(&Word::F16) || self.result_words().contains(&Word::F16)
    }

    /// Returns the shader that reads its arguments from a buffer.
    pub fn buffer_shader(&self) -> String {
        self.shader(ArgumentSource::Buffer)
    }

    /// Returns the shader that makes its only argument from the bits of its row's number, which
    /// saves a sweep from uploading 16 GiB.
    pub fn sweep_shader(&self) -> String {
        self.shader(ArgumentSource::RowNumber)
    }

    fn shader(&self, argument_source: ArgumentSource) -> String {
        let mut wgsl = String::new();
        // This shares the source's first line, so that errors in it keep their line numbers.
        if self.uses_f16() {
            wgsl += "enable f16; ";
        }
        wgsl += &self.source;
        wgsl += "\n";
        wgsl += &self.declarations(argument_source);
        wgsl += &self.entry_point_start();
        wgsl += &self.loads(argument_source);
        wgsl += &format!("    let r = {};\n", self.expression);
        wgsl += &self.stores();
        wgsl += "}\n";
        wgsl
    }

    /// Declares the structures and the bindings.
    fn declarations(&self, argument_source: ArgumentSource) -> String {
        let mut wgsl = String::new();
        let input = match argument_source {
            ArgumentSource::Buffer => {
                wgsl += &row_structure("GputestArguments", self.arguments.iter().copied());
                "var<storage, read> gputest_arguments: array<GputestArguments>"
            }
            ArgumentSource::RowNumber => "var<uniform> gputest_first: u32",
        };
        wgsl += &row_structure("GputestResults", self.result_types());
        if self.row_mapping == RowMapping::OnePerQuad {
            wgsl += &format!(
                "@group(0) @binding({LANES_BINDING}) \
                 var<storage, read_write> gputest_lanes: array<u32>;\n"
            );
        }
        wgsl += &format!(
            "@group(0) @binding({INPUT_BINDING}) {input};\n\
             @group(0) @binding({OUTPUT_BINDING}) \
             var<storage, read_write> gputest_results: array<GputestResults>;\n"
        );
        wgsl
    }

    /// Opens the entry point, and defines `gputest_row` as the invocation's index in the buffers.
    fn entry_point_start(&self) -> String {
        match self.row_mapping {
            RowMapping::PerInvocation(rows) => format!(
                "@compute @workgroup_size({WORKGROUP_SIZE})\n\
                 fn {ENTRY_POINT}(@builtin(global_invocation_id) gputest_id: vec3u) {{\n    \
                 let gputest_row = gputest_id.x * {rows}u;\n    \
                 if gputest_row >= arrayLength(&gputest_results) {{ return; }}\n"
            ),
            // There is one workgroup for each row, so no invocation is out of range.
            RowMapping::OnePerQuad => format!(
                "@compute @workgroup_size({QUAD_LANES})\n\
                 fn {ENTRY_POINT}(@builtin(workgroup_id) gputest_id: vec3u, \
                 @builtin(subgroup_invocation_id) lane: u32) {{\n    \
                 let gputest_row = gputest_id.x * {QUAD_LANES}u + lane;\n"
            ),
        }
    }

    /// Defines each argument's variable from its scalars.
    fn loads(&self, argument_source: ArgumentSource) -> String {
        let mut wgsl = String::new();
        let mut first_word = 0;
        for (name, argument) in ARGUMENT_NAMES.iter().zip(&self.arguments) {
            let scalar_type = argument.word.wgsl();
            let mut elements = Vec::new();
            for WordPosition { row, word } in self.positions(argument.shape, first_word) {
                let load = match argument_source {
                    ArgumentSource::Buffer => {
                        format!("gputest_arguments[gputest_row + {row}u].v{word}")
                    }
                    ArgumentSource::RowNumber => {
                        format!("bitcast<{scalar_type}>(gputest_first + gputest_row + {row}u)")
                    }
                };
                // The conversion turns a stored `u32` into a `bool`, and changes no other type.
                elements.push(format!("{scalar_type}({load})"));
            }
            let constructor = match self.shape_in_shader(argument.shape) {
                ValueShape::SCALAR => String::new(),
                shape => shape.to_string(),
            };
            wgsl += &format!("    let {name} = {constructor}({});\n", elements.join(", "));
            first_word += argument.shape.len();
        }
        wgsl
    }

    /// Stores each scalar of each result.
    fn stores(&self) -> String {
        let mut wgsl = String::new();
        let mut first_word = 0;
        for &CallResult {
            value_type,
            expression,
        } in &self.results
        {
            // A float is not converted, so that one of the wrong type is an error.
            let conversion = if value_type.word.is_float() {
                ""
            } else {
                stored_type(value_type.word)
            };
            let shape = self.shape_in_shader(value_type.shape);
            let positions = self.positions(value_type.shape, first_word);
            for (element, WordPosition { row, word }) in positions.into_iter().enumerate() {
                let target = format!("gputest_results[gputest_row + {row}u].v{word}");
                let subscript = shape.subscript(element);
                wgsl += &format!("    {target} = {conversion}(({expression}){subscript});\n");
            }
            first_word += value_type.shape.len();
        }
        if self.row_mapping == RowMapping::OnePerQuad {
            wgsl += "    gputest_lanes[gputest_row] = lanes_present();\n";
        }
        wgsl
    }

    /// Returns the shape that the shader gives to a value that has this shape in a row.
    fn shape_in_shader(&self, shape_in_row: ValueShape) -> ValueShape {
        match self.rows_per_invocation() {
            1 => shape_in_row,
            rows => ValueShape::vector(rows),
        }
    }

    /// Returns the position of each element of a value that starts at `first_word` of a row.
    fn positions(&self, shape_in_row: ValueShape, first_word: usize) -> Vec<WordPosition> {
        match self.rows_per_invocation() {
            1 => {
                let words = first_word..first_word + shape_in_row.len();
                words.map(|word| WordPosition { row: 0, word }).collect()
            }
            rows => {
                let word = first_word;
                (0..rows).map(|row| WordPosition { row, word }).collect()
            }
        }
    }
}

/// Returns the type of each scalar of these values.
fn words_of(values: impl Iterator<Item = CallValueType>) -> Vec<Word> {
    let mut words = Vec::new();
    for value in values {
        words.extend(std::iter::repeat_n(value.word, value.shape.len()));
    }
    words
}

/// Returns the WGSL type that holds a word in a buffer, where WGSL allows no `bool`.
fn stored_type(word: Word) -> &'static str {
    match word {
        Word::Bool => Word::U32.wgsl(),
        number => number.wgsl(),
    }
}

/// Declares a structure that gives each scalar of these values a word of its own.
fn row_structure(name: &str, values: impl Iterator<Item = CallValueType>) -> String {
    let mut members = String::new();
    for (index, word) in words_of(values).into_iter().enumerate() {
        // Floats are stored as floats, since a `bitcast` may flush. The alignment pads an f16.
        members += &format!("@align(4) v{index}: {}, ", stored_type(word));
    }
    format!("struct {name} {{ {members}}}\n")
}
