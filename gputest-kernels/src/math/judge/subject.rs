//! The expression under test, together with the results that it may give.

use gputest_runtime::prelude::*;

use super::acceptance::Freedoms;
use super::prefilter::Prefilter;
use super::shader::{Call, ENTRY_POINT};
use crate::bound::interval::Interval;

/// An oracle takes a row of arguments, and writes the allowed interval of each result.
pub type Oracle<'a> = Box<dyn Fn(&[f64], &mut [Interval]) + Sync + 'a>;

/// The subject of a check is an expression, together with the results that it may give.
pub struct Subject<'a> {
    pub call: Call,
    pub oracle: Oracle<'a>,
    pub freedoms: Freedoms,
    /// A prefilter makes a sweep faster, and changes none of its findings.
    pub prefilter: Option<Prefilter<'a>>,
    /// Whether it is a function of one `f32` that has no jump, kink or pole where it is constrained,
    /// and whose bound changes slowly. A sweep of it is much faster, with the same findings.
    pub is_smooth: bool,
}

impl<'a> Subject<'a> {
    /// Makes a subject that has WGSL's freedoms and no prefilter.
    pub fn new(call: Call, oracle: impl Fn(&[f64], &mut [Interval]) + Sync + 'a) -> Self {
        Self {
            call,
            oracle: Box::new(oracle),
            freedoms: Freedoms::WGSL,
            prefilter: None,
            is_smooth: false,
        }
    }

    #[track_caller]
    pub(super) fn compile(&self, gpu: &Gpu, wgsl: &str) -> Kernel {
        gpu.kernel(wgsl).entry_point(ENTRY_POINT)
    }
}
