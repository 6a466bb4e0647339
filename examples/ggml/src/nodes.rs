//! A call as ggml's tensors, with no memory behind them yet.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use gputest_kernels::conformance::{
    Call, Layout, Operation, Pairing, Rotation, ScalarType, UnaryFunction,
};

use crate::ffi::{Handle, call, enum_member};

/// Room for the descriptions of the longest chain's tensors, and for its graph.
const CONTEXT_BYTES: usize = 1 << 20;

/// `GGML_PREC_F32`.
const SUMS_IN_F32: c_int = 10;

/// `struct ggml_init_params`.
#[repr(C)]
struct InitParams {
    mem_size: usize,
    mem_buffer: *mut c_void,
    no_alloc: bool,
}

/// A context, with the tensors of one call.
pub struct Nodes {
    pub context: Handle,
    /// The tensor that holds each of the call's buffers. That of a new output is null.
    pub buffers: Vec<Handle>,
    /// The nodes that compute, the result last.
    computed: Vec<Handle>,
}

// Every handle that these methods are given comes from `self.context`, and lives as long as that.
impl Nodes {
    /// Builds a call that `support::of_graphs` has not refused.
    pub fn new(call: &Call<Layout>) -> Self {
        let params = InitParams {
            mem_size: CONTEXT_BYTES,
            mem_buffer: null_mut(),
            no_alloc: true,
        };
        let mut nodes = Self {
            // SAFETY: the struct has the layout of the header's.
            context: unsafe { call!("init", params => InitParams; Handle) },
            buffers: vec![null_mut(); call.tensors().count()],
            computed: Vec::new(),
        };
        let inputs: Vec<Handle> = call
            .inputs()
            .map(|(_, input)| nodes.tensor(input))
            .collect();
        // SAFETY: the inputs are this context's, in the order of the call's.
        let result = unsafe { nodes.build(call, &inputs) };
        nodes.computed.push(result);
        nodes
    }

    pub fn computed(&self) -> &[Handle] {
        &self.computed
    }

    /// A tensor with this layout, which is a view unless it is all of its buffer.
    fn tensor(&mut self, layout: &Layout) -> Handle {
        let element = layout.element;
        let ggml_type = enum_member("type", element.name());
        let blocks = layout.buffer_size.div_ceil(element.block_bytes());
        let is_whole = layout.is_dense() && layout.len() == blocks * element.block_len();
        // A view's first axis is contiguous, so any other that is takes its place until the end.
        let inner = layout
            .strides
            .iter()
            .position(|&stride| stride == element.block_bytes());
        let mut order = [0, 1, 2, 3];
        order.swap(0, inner.unwrap_or(0));
        let [x, y, z, w] = order.map(|axis| layout.shape[axis] as i64);
        let [_, row, plane, batch] = order.map(|axis| layout.strides[axis]);
        let [a, b, c, d] = order.map(|axis| axis as c_int);

        let context = self.context;
        let buffer = &mut self.buffers[layout.buffer_id];
        // SAFETY: the signatures are the header's, and the view lies within its buffer.
        unsafe {
            if is_whole && buffer.is_null() {
                *buffer = call!("new_tensor_4d", context => Handle, ggml_type => c_int,
                    x => i64, y => i64, z => i64, w => i64; Handle);
                return *buffer;
            }
            if buffer.is_null() {
                let len = (blocks * element.block_len()) as i64;
                *buffer = call!("new_tensor_1d", context => Handle, ggml_type => c_int, len => i64; Handle);
            }
            let view = call!("view_4d", context => Handle, *buffer => Handle, x => i64, y => i64, z => i64, w => i64,
                row => usize, plane => usize, batch => usize, layout.offset => usize; Handle);
            if a == 0 {
                return view;
            }
            call!("permute", context => Handle, view => Handle, a => c_int, b => c_int, c => c_int, d => c_int; Handle)
        }
    }

    /// The node of the call's result.
    ///
    /// # Safety
    /// `inputs` are tensors of this context, one for each of the call's.
    unsafe fn build(&mut self, call: &Call<Layout>, inputs: &[Handle]) -> Handle {
        let context = self.context;
        let x = inputs[0];
        let optional = |name| match call.inputs().position(|(own, _)| own == name) {
            Some(index) => inputs[index],
            None => null_mut(),
        };
        let named = |name: &str| {
            if call.is_in_place() {
                format!("{name}_inplace")
            } else {
                name.to_owned()
            }
        };
        /// Calls a builder, whose first two arguments are the context and the first input.
        macro_rules! node {
            ($name:expr $(, $argument:expr => $type:ty)*) => {
                call!($name, context => Handle, x => Handle $(, $argument => $type)*; Handle)
            };
        }
        // SAFETY: the signatures are the header's, and the caller vouches for the handles.
        unsafe {
            match call.operation {
                // These two have no builders of their own for work in place.
                Operation::Unary(
                    function @ (UnaryFunction::Hardsigmoid | UnaryFunction::Hardswish),
                ) => {
                    node!(named("unary"), enum_member("unary_op", &name_of(function)) => c_int)
                }
                Operation::Unary(function) => node!(named(&name_of(function))),
                Operation::Scale { scale, bias, .. } => {
                    node!(named("scale_bias"), scale => f32, bias => f32)
                }
                Operation::Clamp { min, max, .. } => {
                    // This builder always works in place.
                    let mut target = x;
                    if !call.is_in_place() {
                        target = node!("cont");
                        self.computed.push(target);
                    }
                    call!("clamp", context => Handle, target => Handle, min => f32, max => f32; Handle)
                }
                Operation::LeakyRelu { slope, .. } => {
                    node!("leaky_relu", slope => f32, call.is_in_place() => bool)
                }
                Operation::Glu(function) => match joined_halves(call) {
                    Some((whole, suffix)) => {
                        let builder = format!("{}{suffix}", glu_of(function));
                        call!(builder, context => Handle, self.tensor(&whole) => Handle; Handle)
                    }
                    None => node!(format!("{}_split", glu_of(function)), inputs[1] => Handle),
                },
                Operation::SwigluOai { alpha, limit, .. } => {
                    node!("swiglu_oai", inputs[1] => Handle, alpha => f32, limit => f32)
                }
                Operation::Binary(operator) => {
                    self.chain(&named(&format!("{operator:?}").to_lowercase()), inputs)
                }
                Operation::Norm { eps, .. } => node!(named("norm"), eps => f32),
                Operation::RmsNorm { eps, .. } => node!(named("rms_norm"), eps => f32),
                Operation::L2Norm { eps, .. } => node!(named("l2_norm"), eps => f32),
                Operation::SumRows => node!("sum_rows"),
                Operation::Mean => node!("mean"),
                Operation::Cumsum => node!("cumsum"),
                Operation::Argmax => node!("argmax"),
                Operation::Argsort { descending, .. } => {
                    node!("argsort", descending.into() => c_int)
                }
                Operation::TopK => node!("top_k", call.output.shape[0] as c_int => c_int),
                Operation::SoftMax {
                    scale, max_bias, ..
                } => {
                    let node = node!(named("soft_max_ext"), optional("mask") => Handle, scale => f32, max_bias => f32);
                    call!("soft_max_add_sinks", node => Handle, optional("sinks") => Handle; ());
                    node
                }
                Operation::Rope(rotation) => self.rope(
                    &named("rope_multi"),
                    &rotation,
                    [x, inputs[1], optional("factors")],
                ),
                Operation::Copy => node!("cpy", self.tensor(&call.output) => Handle),
                Operation::Concat { axis, .. } => {
                    node!("concat", inputs[1] => Handle, axis as c_int => c_int)
                }
                Operation::GetRows => node!("get_rows", inputs[1] => Handle),
                Operation::SetRows => node!("set_rows", inputs[1] => Handle, inputs[2] => Handle),
                Operation::MulMat { copies, .. } => {
                    let mut products = Vec::new();
                    for _ in 0..copies {
                        let product = node!("mul_mat", inputs[1] => Handle);
                        call!("mul_mat_set_prec", product => Handle, SUMS_IN_F32 => c_int; ());
                        products.push(product);
                    }
                    self.computed.extend(&products);
                    self.chain("add", &products)
                }
                Operation::MulMatId { .. } => {
                    node!("mul_mat_id", inputs[1] => Handle, inputs[2] => Handle)
                }
                Operation::FlashAttention {
                    scale,
                    max_bias,
                    softcap,
                    accumulator,
                    ..
                } => {
                    let node = node!("flash_attn_ext", inputs[1] => Handle, inputs[2] => Handle,
                        optional("mask") => Handle, scale => f32, max_bias => f32, softcap => f32);
                    call!("flash_attn_ext_add_sinks", node => Handle, optional("sinks") => Handle; ());
                    if accumulator != ScalarType::F16 {
                        call!("flash_attn_ext_set_prec", node => Handle, SUMS_IN_F32 => c_int; ());
                    }
                    node
                }
                other => panic!("this example does not build {other:?}"),
            }
        }
    }

    /// Combines `operands` from the left.
    ///
    /// # Safety
    /// They are tensors of this context, and the `builder` takes two.
    unsafe fn chain(&self, builder: &str, operands: &[Handle]) -> Handle {
        let mut result = operands[0];
        for &operand in &operands[1..] {
            // SAFETY: the caller vouches for the signature and the handles.
            result = unsafe {
                call!(builder, self.context => Handle, result => Handle, operand => Handle; Handle)
            };
        }
        result
    }

    /// # Safety
    /// The handles are tensors of this context, but `factors` may be null.
    unsafe fn rope(
        &self,
        builder: &str,
        rotation: &Rotation,
        [x, positions, factors]: [Handle; 3],
    ) -> Handle {
        let mut sections = rotation.sections.map(|size| size as c_int);
        // In this mode, ggml counts pairs.
        let dims = if rotation.pairing == Pairing::Vision {
            rotation.width / 2
        } else {
            rotation.width
        };
        // SAFETY: the signature is the header's, and ggml copies the four sections.
        unsafe {
            call!(builder, self.context => Handle, x => Handle, positions => Handle, factors => Handle,
                dims as c_int => c_int, sections.as_mut_ptr() => *mut c_int, rotation.pairing as c_int => c_int,
                rotation.original_context as c_int => c_int, rotation.base => f32, rotation.freq_scale => f32,
                rotation.extrapolation => f32, rotation.magnitude => f32,
                rotation.beta_fast => f32, rotation.beta_slow => f32; Handle)
        }
    }
}

impl Drop for Nodes {
    fn drop(&mut self) {
        // SAFETY: the context is live, and nothing uses its tensors after this.
        unsafe { call!("free", self.context => Handle; ()) }
    }
}

/// The builder of a function.
fn name_of(function: UnaryFunction) -> String {
    match function {
        UnaryFunction::GeluErf => "gelu_erf".to_owned(),
        UnaryFunction::GeluQuick => "gelu_quick".to_owned(),
        other => format!("{other:?}").to_lowercase(),
    }
}

/// The builder of the gated unit with this function.
fn glu_of(function: UnaryFunction) -> &'static str {
    match function {
        UnaryFunction::Relu => "reglu",
        UnaryFunction::Silu => "swiglu",
        UnaryFunction::Gelu => "geglu",
        UnaryFunction::GeluErf => "geglu_erf",
        UnaryFunction::GeluQuick => "geglu_quick",
        other => panic!("ggml has no gated unit of {other:?}"),
    }
}

/// The tensor whose rows hold both inputs of a gated unit, if there is one, and how the name of the
/// builder for it ends.
fn joined_halves(call: &Call<Layout>) -> Option<(Layout, &'static str)> {
    let gate = *call.input("gate");
    let up = *call.input("up");
    if gate.buffer_id != up.buffer_id {
        return None;
    }
    let (mut whole, suffix) = if gate.offset < up.offset {
        (gate, "")
    } else {
        (up, "_swapped")
    };
    whole.shape[0] *= 2;
    Some((whole, suffix))
}
