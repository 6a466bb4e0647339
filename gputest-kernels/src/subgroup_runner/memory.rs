//! The memory through which the barrier families pass values.

use gputest_runtime::prelude::*;
use strum::EnumIter;

use crate::param::word;

/// Where values are left, under OpenCL's names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param, EnumIter)]
pub enum Memory {
    /// The `workgroup` address space.
    Local,
    /// The `storage` address space.
    Global,
}

impl Memory {
    /// WGSL's own barrier for this memory, which holds the whole workgroup.
    pub(crate) fn barrier(self) -> &'static str {
        match self {
            Self::Local => "workgroupBarrier",
            Self::Global => "storageBarrier",
        }
    }

    /// Defines `post`, `fetch` and `barrier`.
    pub(crate) fn wgsl(self, barrier: &str) -> String {
        let memory = word(&self);
        format!(
            "{}fn post(value: T) {{ post_{memory}(value); }}\n\
             fn fetch(author: u32) -> T {{ return fetch_{memory}(author); }}\n\
             fn barrier() {{ {barrier}(); }}\n",
            include_str!("memory.wgsl")
        )
    }
}
