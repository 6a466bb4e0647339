//! What is judged.

use gputest_runtime::prelude::*;

use super::Freedoms;
use super::screen::Screen;
use super::shader::{Call, ENTRY_POINT};
use crate::math::interval::Interval;

/// Gives the allowed results for a row of arguments.
pub type Oracle<'a> = Box<dyn Fn(&[f64], &mut [Interval]) + Sync + 'a>;

/// An expression, and what it may give.
pub struct Subject<'a> {
    pub call: Call,
    pub oracle: Oracle<'a>,
    pub freedoms: Freedoms,
    /// Speeds a sweep up, and changes none of its findings.
    pub screen: Option<Screen<'a>>,
}

impl<'a> Subject<'a> {
    pub fn new(call: Call, oracle: impl Fn(&[f64], &mut [Interval]) + Sync + 'a) -> Self {
        Self {
            call,
            oracle: Box::new(oracle),
            freedoms: Freedoms::WGSL,
            screen: None,
        }
    }

    #[track_caller]
    pub(super) fn compile(&self, gpu: &Gpu, wgsl: &str) -> Kernel {
        gpu.kernel(wgsl).entry_point(ENTRY_POINT)
    }
}
