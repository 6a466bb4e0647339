//! A conformance suite for your own kernels: the cases, data, references and bounds of the ops of a
//! transformer, with ggml's names.
//!
//! Each op is a type, such as [`RmsNorm`], that implements [`Op`]. You write the call that runs it,
//! and declare its [`Arithmetic`]:
//!
//! ```no_run
//! use gputest_kernels::conformance::*;
//! use gputest_runtime::prelude::*;
//! # const RELU: &str = "";
//!
//! #[gputest(name("MY_RELU"), cases(Relu::cases()), requires_with(needs))]
//! fn relu(gpu: &Gpu, op: &Relu) {
//!     op.check(gpu, Arithmetic::F32, |call| {
//!         let kernel = gpu.kernel(RELU).bind_tensor(call.input("x")).bind_tensor(&call.output);
//!         gpu.timed(call.work, || kernel.dispatch([call.output.len().div_ceil(64), 1, 1]));
//!     });
//! }
//!
//! fn needs(op: &Relu) -> Requirements {
//!     let call = op.call();
//!     let is_plain = call.output.element == ElementType::F32 && call.input("x").is_dense();
//!     op.requirements().skip_if(!is_plain || call.is_in_place(), "it takes only dense f32")
//! }
//! ```
//!
//! Naming this module in `main!` registers nothing. [`ops`](crate::ops) and
//! [`matmul`](crate::matmul) put the built-in kernels under the same cases.

mod call;
mod catalog;
mod definition;
mod definitions;
mod device;
mod expected;
mod host;
mod inputs;
mod loan;
mod op;
mod operation;
mod rounds;
mod table;
mod trial;

pub use call::Call;
pub use device::{BindTensor, DeviceTensor};
pub use gputest_runtime::ScalarType;
pub use op::Op;
pub use operation::{BinaryFunction, Operation, Pairing, Rotation, UnaryFunction};
pub use table::*;

pub(crate) use self::catalog::Catalog;
pub(crate) use self::definition::WithHarder;
pub(crate) use self::definitions::{MulMatKeys, product_cases};
pub use crate::bound::Arithmetic;
pub use crate::tensor::{ElementType, HostTensor, Layout, Quantized};
