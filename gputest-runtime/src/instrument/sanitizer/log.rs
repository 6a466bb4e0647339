//! What the sanitized dispatches of one run have left, and how it is read.

use std::collections::BTreeSet;
use std::sync::Arc;

use gputest_metadata::coverage::{Coverage, Reason};
use gputest_metadata::diagnostic::{Diagnostic, Label};
use gputest_metadata::outcome::{Failure, FailureKind};
use gputest_sanitizer::{Alarm, Hazard, Plan, Watch};

use super::compile::Sanitized;
use super::gap::Gap;
use crate::device::Readback;
use crate::reflect::UniformValue;
use crate::support::{Caller, panics};

/// The record of one run under the sanitizer.
#[derive(Default)]
pub(crate) struct Log {
    pub(super) allowed: BTreeSet<Hazard>,
    pub(super) dispatches: Vec<Submitted>,
    /// How many more there were in the bodies given to `must_fail`.
    pub(super) nested_dispatches: usize,
    pub(super) gaps: Vec<Gap>,
    /// Where the dispatches raise their alarm.
    pub(super) alarm: Option<wgpu::Buffer>,
    /// What the alarm must give for [`Alarm::ended`], unless invocations were abandoned.
    pub(super) expected_endings: u32,
    /// Set once the dispatch that was asked for its details has run.
    pub(super) details: Option<Details>,
}

/// A dispatch that ran instrumented.
pub(super) struct Submitted {
    pub sanitized: Arc<Sanitized>,
    pub uniforms: Vec<Arc<UniformValue>>,
    pub caller: Caller,
}

/// Where one dispatch has recorded all that went wrong in it.
pub(super) struct Details {
    pub sanitized: Arc<Sanitized>,
    pub plan: Plan,
    pub watch: Watch,
    pub findings: wgpu::Buffer,
}

/// The first dispatch that raised the alarm.
#[derive(Clone, Copy)]
pub(crate) struct Fault {
    /// Counts the instrumented dispatches of a run, from 0.
    pub dispatch: usize,
    site: usize,
}

/// What a dispatch has told of its faults.
pub(crate) struct Explanation {
    pub report: Diagnostic,
    /// What another run should watch, to find the other side of a race.
    pub next_watch: Option<Watch>,
}

impl Log {
    pub fn has_gap(&self, gap: &Gap) -> bool {
        self.gaps.contains(gap)
    }

    pub(super) fn add_gap(&mut self, gap: Gap) {
        if !self.has_gap(&gap) {
            self.gaps.push(gap);
        }
    }

    /// How many dispatches ran instrumented.
    pub(super) fn dispatch_count(&self) -> usize {
        self.dispatches.len() + self.nested_dispatches
    }

    /// Reads the alarm, and notes what the dispatches could not check. `all_ran` is false if wgpu
    /// may have refused one of them.
    pub fn read_alarm(
        &mut self,
        readback: &Readback,
        all_ran: bool,
    ) -> Result<Option<Fault>, Failure> {
        let Some(buffer) = &self.alarm else {
            return Ok(None);
        };
        let mut words = [0; 4];
        read_words(readback, buffer, &mut words)?;
        let alarm = Alarm::read(words);
        let gaps = [
            (
                all_ran && alarm.ended != self.expected_endings,
                Gap::AbandonedInvocations,
            ),
            (alarm.blind, Gap::UncountableBarriers),
            (alarm.split_barrier, Gap::SplitSubgroupBarrier),
            (alarm.skipped_barrier, Gap::SkippedBarrier),
            (alarm.atomic_start, Gap::AtomicInitialization),
            (alarm.loop_cut, Gap::LoopCut),
        ];
        for (is_raised, gap) in gaps {
            if is_raised {
                self.add_gap(gap);
            }
        }
        let Some((dispatch, site)) = alarm.fault else {
            return Ok(None);
        };
        if dispatch >= self.dispatches.len() {
            return Err(Failure::new(
                FailureKind::Sanitizer,
                "a kernel overwrote the sanitizer's own memory",
            ));
        }
        Ok(Some(Fault { dispatch, site }))
    }

    /// Reads the details of the dispatch that was asked for them, if it ran and found anything.
    pub fn read_explanation(&self, readback: &Readback) -> Result<Option<Explanation>, Failure> {
        let Some(details) = &self.details else {
            return Ok(None);
        };
        let mut words = vec![0; details.findings.size() as usize / size_of::<u32>()];
        read_words(readback, &details.findings, &mut words)?;
        let findings = details
            .sanitized
            .program
            .findings(&details.plan, &details.watch, &words);
        if findings.is_empty() {
            return Ok(None);
        }
        Ok(Some(Explanation {
            report: findings.diagnostic(),
            next_watch: findings.watch(),
        }))
    }

    /// The failure for a fault of this run. A race need not show again, so there may be no `report`.
    pub fn failure(&self, fault: Fault, report: Option<Diagnostic>) -> Failure {
        let Submitted {
            sanitized,
            uniforms,
            caller,
        } = &self.dispatches[fault.dispatch];
        let mut report = report.unwrap_or_else(|| sanitized.program.unexplained(fault.site));
        for uniform in uniforms {
            report.push(Label::Uniform, uniform.to_string());
        }
        Failure::of(FailureKind::Sanitizer, report).at(caller)
    }

    /// How far the sanitizer reached. `is_waived` says that the test has excused any gaps.
    pub fn coverage(&self, is_waived: bool) -> Coverage {
        let mut reasons: Vec<_> = self
            .gaps
            .iter()
            .map(|gap| Reason::Gap(gap.to_string()))
            .collect();
        reasons.sort();
        if reasons.is_empty() && self.dispatch_count() == 0 {
            reasons.push(Reason::NoKernel);
        }
        Coverage {
            sanitized: reasons.is_empty(),
            waived: is_waived && !reasons.is_empty(),
            reasons,
            dispatches: self.dispatch_count(),
            allowed: self
                .allowed
                .iter()
                .map(|hazard| format!("{hazard:?}"))
                .collect(),
        }
    }
}

/// Fills `words` from the start of `buffer`.
fn read_words(
    readback: &Readback,
    buffer: &wgpu::Buffer,
    words: &mut [u32],
) -> Result<(), Failure> {
    let into: &mut [u8] = bytemuck::cast_slice_mut(words);
    // This is outside the case, where nothing else would catch a panic in wgpu.
    match panics::catch(|| readback.read_range(buffer, 0..into.len())) {
        Ok(bytes) => into.copy_from_slice(&bytes?),
        Err(panic) => return Err(Failure::of(FailureKind::DeviceLost, panic.diagnostic())),
    }
    Ok(())
}
