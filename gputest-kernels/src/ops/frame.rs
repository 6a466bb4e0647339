//! The WGSL through which a kernel reads and writes tensors of any type and layout.
//!
//! For an input `x`, a kernel calls `load_x(at)` with four coordinates, finds its shape in
//! `tensors.x`, and learns from `HAS_x` whether the call has it. It calls `store(at, value)` for the
//! output. Floats are `f32` there, and integers their bits in a `vec2<u32>`. `load_quad_x(at)` gives
//! four floats, from a column of the row that is a multiple of four. Attention can do that in two
//! steps, as `values_of_x(fetch_quad_x(at))`, and work while the load is under way.

use gputest_runtime::prelude::*;

use crate::conformance::{BindTensor, Call, DeviceTensor, ElementType, Layout, Operation};
use crate::param;
use crate::tensor::{self, vec4};

/// The most tensors that a kernel has, with its output.
const MOST_TENSORS: usize = 6;

/// The binding of `tensors` in group 0. The output has 0, and the inputs follow it.
const LAYOUTS_BINDING: u32 = MOST_TENSORS as u32;

/// The struct `Tensor` of `frame.wgsl`.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[bytemuck(crate = "bytemuck")]
#[repr(C)]
struct TensorArgs {
    shape: [u32; 4],
    strides: [u32; 4],
    offset: u32,
    padding: [u32; 3],
}

macro_rules! access {
    ($file:literal) => {
        include_str!(concat!("wgsl/access/", $file, ".wgsl"))
    };
}

/// A tensor as the kernel sees it. Blocks that go into a quantized output are moved as bytes.
fn as_seen(tensor: &Layout, output: &Layout) -> Layout {
    if output.element.is_quantized() {
        tensor.as_stored()
    } else {
        *tensor
    }
}

/// `kernel`, with what it needs for the output and for each of its `inputs`.
pub fn join(kernel: &str, inputs: &[&str], call: &Call<Layout>) -> String {
    // The kernel stays first, so that errors give the line numbers of its file.
    let mut wgsl = [kernel, include_str!("wgsl/frame.wgsl"), tensor::WGSL].concat();
    let output = call.output.as_stored();
    wgsl = match output.element {
        ElementType::BF16 => wgsl + access!("bf16_output") + access!("partial_word"),
        integer if integer.is_integer() && integer.block_bytes() < 4 => {
            wgsl + &with_size(access!("short_output"), &output) + access!("partial_word")
        }
        integer if integer.is_integer() => wgsl + &with_size(access!("integer_output"), &output),
        float => param::alias(float.expect_scalar(), "out_item", &wgsl) + access!("output"),
    };

    let mut members = String::new();
    for (binding, name) in (1..).zip(inputs) {
        members += &format!("{name}: Tensor, ");
        let input = call
            .optional_input(name)
            .map(|input| as_seen(input, &call.output));
        wgsl += &format!("\nconst HAS_{name}: bool = {};\n", input.is_some());
        let in_quads = input.filter(|input| is_read_in_quads(input, call));
        let in_halves = in_quads.is_some_and(|input| input.element == ElementType::F16);
        let declaration = format!("@group(0) @binding({binding}) var<storage, read> {name}");
        let mut reader = match input {
            None => access!("absent").to_owned(),
            // A buffer that is written cannot be bound twice.
            Some(input) if input.buffer_id == output.buffer_id => {
                [access!("in_place"), access!("scalars")].concat()
            }
            Some(_) if in_halves => {
                format!("{declaration}: array<vec2<u32>>;\n") + access!("halves")
            }
            Some(_) if in_quads.is_some() => {
                format!("{declaration}: array<vec4<f32>>;\n") + access!("quads")
            }
            Some(input) => {
                let item = match input.element {
                    float @ (ElementType::F32 | ElementType::F16) => float.expect_scalar(),
                    _ => u32::SCALAR_TYPE,
                };
                wgsl = param::alias(item, &format!("{name}_item"), &wgsl);
                format!("{declaration}: array<{name}_item>;\n") + &reader_of(&input)
            }
        };
        if is_attention(call) && !in_halves {
            reader += access!("fetched");
        }
        wgsl += &reader.replace("INPUT", name);
    }
    if call
        .inputs()
        .any(|(_, input)| as_seen(input, &call.output).element.is_quantized())
    {
        wgsl += tensor::DECODING_WGSL;
    }
    wgsl + &format!(
        "\nstruct Tensors {{ out: Tensor, {members}}}\n@group(0) @binding({LAYOUTS_BINDING}) var<uniform> tensors: Tensors;\n"
    )
}

fn is_attention(call: &Call<Layout>) -> bool {
    matches!(call.operation, Operation::FlashAttention { .. })
}

/// Only attention reads whole quads, and so gains from loading each at once.
fn is_read_in_quads(input: &Layout, call: &Call<Layout>) -> bool {
    is_attention(call)
        && matches!(input.element, ElementType::F32 | ElementType::F16)
        && input.is_aligned(4 * input.element.block_bytes())
}

fn reader_of(input: &Layout) -> String {
    match input.element {
        ElementType::Quantized(format) => format.decoder("INPUT") + access!("quantized"),
        ElementType::BF16 => [access!("bf16_input"), access!("scalars")].concat(),
        integer if integer.is_integer() => with_size(access!("integer_input"), input),
        _ => [access!("input"), access!("scalars")].concat(),
    }
}

fn with_size(wgsl: &str, tensor: &Layout) -> String {
    wgsl.replace("BYTES", &format!("{}u", tensor.element.block_bytes()))
}

/// Fills the bindings that [`join`] declares.
pub fn bind(mut kernel: Kernel, inputs: &[&str], call: &Call<DeviceTensor>) -> Kernel {
    let args_of = |tensor: &Layout| {
        let seen = as_seen(tensor, &call.output);
        TensorArgs {
            shape: vec4(seen.shape),
            strides: seen.kernel_strides(),
            offset: seen.kernel_offset(),
            padding: [0; 3],
        }
    };
    let mut layouts = [TensorArgs::default(); MOST_TENSORS];
    layouts[0] = args_of(&call.output);
    kernel = kernel.bind_tensor_at(0, 0, &call.output);
    for (binding, name) in (1..).zip(inputs) {
        if let Some(input) = call.optional_input(name) {
            layouts[binding as usize] = args_of(input);
            if input.buffer_id != call.output.buffer_id {
                kernel = kernel.bind_tensor_at(0, binding, input);
            }
        }
    }
    kernel.uniform_at(0, LAYOUTS_BINDING, &layouts)
}
