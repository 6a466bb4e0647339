//! What the host keeps of an instrumented shader.

use gputest_metadata::diagnostic::Diagnostic;
use naga::ResourceBinding;

use crate::alarm::Alarm;
use crate::description::Description;
use crate::excerpt::Places;
use crate::findings::Findings;
use crate::library::Bindings;
use crate::plan::{Bound, Oversized, Plan};
use crate::watch::Watch;
use crate::{Pass, decode, report};

/// Describes one instrumented entry point.
#[derive(Clone, Debug)]
pub struct Program {
    /// Where the sanitizer's own buffers go.
    pub bindings: Bindings,
    /// Every binding that the instrumented shader uses, which may not be all of `bindings`.
    pub used: Vec<ResourceBinding>,
    /// Whether `subgroupBarrier` is taken to order workgroup memory, which not every backend does.
    pub trusts_subgroup_barriers: bool,
    /// Whether a texture that can race is handed to a function, where its accesses are not followed.
    pub misses_texture_races: bool,
    pub(crate) description: Description,
}

impl Program {
    /// Plans a dispatch, with at most `limit` bytes of shadow memory.
    pub fn plan(
        &self,
        workgroups: [u32; 3],
        buffers: &[Bound],
        limit: u64,
    ) -> Result<Plan, Oversized> {
        Plan::new(&self.description, workgroups, buffers, limit)
    }

    /// The size of the buffer of findings, in bytes.
    pub fn findings_size(&self) -> u64 {
        match self.description.pass {
            Pass::Detect => Alarm::SIZE,
            Pass::Explain => decode::buffer_size(&self.description),
        }
    }

    /// Decodes the buffer that a run of [`Pass::Explain`] filled while it had `watch`.
    pub fn findings<'a>(&'a self, plan: &'a Plan, watch: &Watch, words: &[u32]) -> Findings<'a> {
        let faults = decode::faults(&self.description, watch, words);
        Findings::new(&self.description, plan, faults)
    }

    /// The report for the site of an [`Alarm`] that no later run could explain.
    pub fn unexplained(&self, site: usize, places: Places<'_>) -> Diagnostic {
        report::unexplained(&self.description, site, places)
    }

    /// The note for the site of an [`Alarm::discarded_load`].
    pub fn discarded_load(&self, site: usize, places: Places<'_>) -> Option<String> {
        report::discarded_load(&self.description, site, places)
    }
}
