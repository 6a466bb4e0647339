//! Which kernel computes each operation.

use super::{expressions, frame};
use crate::conformance::{BinaryFunction, Call, Layout, Operation};

/// The text of these files in wgsl/.
macro_rules! wgsl {
    ($($file:literal),+) => {
        concat!($(include_str!(concat!("wgsl/", $file, ".wgsl"))),+).to_owned()
    };
}

const ATTENTION_INPUTS: &[&str] = &["q", "k", "v", "mask", "sinks"];

/// A kernel, before it is fitted to the types of its tensors.
pub struct Shader {
    text: String,
    /// The inputs that it reads, some of which a call may lack.
    pub inputs: &'static [&'static str],
}

impl Shader {
    pub fn of(call: &Call<Layout>) -> Self {
        let (text, inputs): (String, &[&str]) = match call.operation {
            Operation::Binary(operator) => (
                wgsl!("binary").replace("OPERATOR", symbol(operator)),
                &["a", "b"],
            ),
            Operation::Norm { .. } | Operation::RmsNorm { .. } | Operation::L2Norm { .. } => {
                (wgsl!("norm", "reduce"), &["x"])
            }
            Operation::SumRows | Operation::Mean => (wgsl!("sum", "reduce"), &["x"]),
            Operation::Cumsum => (wgsl!("cumsum"), &["x"]),
            Operation::Argmax | Operation::Argsort { .. } | Operation::TopK => {
                (wgsl!("sort"), &["x"])
            }
            Operation::SoftMax { .. } => (
                wgsl!("soft_max", "alibi", "reduce"),
                &["x", "mask", "sinks"],
            ),
            Operation::Rope(_) => (wgsl!("rope"), &["x", "positions", "factors"]),
            Operation::Copy => (wgsl!("copy").replace("CONVERTED", conversion(call)), &["x"]),
            Operation::Concat { .. } => (wgsl!("concat"), &["a", "b"]),
            Operation::GetRows => (wgsl!("get_rows"), &["x", "rows"]),
            Operation::SetRows => (
                wgsl!("set_rows").replace("CONVERTED", conversion(call)),
                &["x", "rows"],
            ),
            Operation::FlashAttention { .. } => (
                wgsl!("attention", "alibi", "reduce", "functions"),
                ATTENTION_INPUTS,
            ),
            other => {
                let body =
                    expressions::body(other).expect("matrix products have kernels of their own");
                let is_gated = call.optional_input("gate").is_some();
                let text = wgsl!("elementwise", "functions").replace("    BODY", &body);
                if is_gated {
                    (text, &["gate", "up"])
                } else {
                    (text, &["x"])
                }
            }
        };
        Self { text, inputs }
    }

    /// Attention for a device that has cooperative matrices.
    pub fn attention_in_tiles() -> Self {
        Self {
            text: wgsl!("attention_tiles", "alibi"),
            inputs: ATTENTION_INPUTS,
        }
    }

    /// The whole WGSL.
    pub fn source(&self, call: &Call<Layout>) -> String {
        frame::join(&self.text, self.inputs, call)
    }
}

fn symbol(operator: BinaryFunction) -> &'static str {
    match operator {
        BinaryFunction::Add => "+",
        BinaryFunction::Sub => "-",
        BinaryFunction::Mul => "*",
        BinaryFunction::Div => "/",
    }
}

/// The expression that turns `value`, from the input `x`, into what the output stores.
fn conversion(call: &Call<Layout>) -> &'static str {
    match (
        call.input("x").element.is_integer(),
        call.output.element.is_integer(),
    ) {
        (true, false) => "f32(bitcast<i32>(value.x))",
        (false, true) => "vec2<u32>(bitcast<u32>(i32(value)), 0u)",
        _ => "value",
    }
}
