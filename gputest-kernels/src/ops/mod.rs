//! The built-in kernels of the ops of a transformer, under ggml's names, but for the matrix
//! products in [`matmul`](crate::matmul). [`conformance`] has their cases.
//!
//! ```no_run
//! gputest_runtime::main!(gputest_kernels::ops);
//! ```

mod attention;
mod builtin;
mod expressions;
mod frame;
mod launch;
mod shader;

use builtin::Builtin;
use gputest_runtime::prelude::*;

use crate::conformance::{self, Op};

/// What the `planted` suite needs.
pub(crate) mod planted {
    pub use super::builtin::Builtin;
    pub use crate::tuning::COOPERATIVE;
}

macro_rules! declare {
    (MulMat, $name:literal) => {};
    (MulMatId, $name:literal) => {};
    ($op:ident, $name:literal) => {
        const _: () = {
            use conformance::$op;

            #[gputest(name($name), cases($op::cases()), requires_with(requirements))]
            fn case(gpu: &Gpu, op: &$op) {
                let builtin = Builtin::new(op);
                builtin.check(gpu, &builtin.wgsl(gpu));
            }
        };
    };
}
conformance::for_each!(declare);

fn requirements(op: &impl Op) -> Requirements {
    Builtin::new(op).requirements()
}
