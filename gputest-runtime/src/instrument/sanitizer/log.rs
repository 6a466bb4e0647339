//! What the sanitized dispatches of one run have left, and how it is read.

use std::collections::BTreeSet;
use std::sync::Arc;

use gputest_metadata::coverage::{Coverage, Reason};
use gputest_metadata::diagnostic::{Diagnostic, Label};
use gputest_metadata::outcome::{Failure, FailureKind};
use gputest_sanitizer::{Alarm, Hazard, Plan, Suspects, Watch};

use super::compile::Sanitized;
use super::gap::Gap;
use super::rules::{self, Rules};
use crate::device::{Context, Readback};
use crate::instrument::findings::FindingsBuffer;
use crate::reflect::{EntryPoint, EntryPointKey, Shader, UniformValue};
use crate::support::Caller;

/// The record of one run under the sanitizer.
#[derive(Default)]
pub(crate) struct Log {
    pub(super) rules: Rules,
    pub(super) dispatches: Vec<Submitted>,
    /// How many more there were in the bodies given to `must_fail`.
    pub(super) nested_dispatches: usize,
    pub(super) gaps: Vec<Gap>,
    /// Set once the dispatch that was asked for its details has run.
    pub(super) details: Option<Details>,
    /// What the case's record is to say, whether it passes or not.
    pub notes: BTreeSet<String>,
    /// Where the alarms say that faults are to be looked for.
    suspects: Suspects,
    /// There is one for each device.
    alarms: Vec<DeviceAlarm>,
    /// The first fault that showed on the host, after so many instrumented dispatches.
    misuse: Option<(usize, Failure)>,
    /// The kinds of fault that were allowed in some part of a shader that ran.
    allowed_in_part: BTreeSet<Hazard>,
}

/// Where the dispatches of one device raise their alarm.
pub(super) struct DeviceAlarm {
    pub findings: FindingsBuffer,
    /// What it must give for [`Alarm::ended`], unless invocations were abandoned.
    pub expected_endings: u32,
}

/// A dispatch that ran instrumented.
pub(super) struct Submitted {
    pub entry_point: Arc<EntryPoint>,
    pub sanitized: Arc<Sanitized>,
    pub uniforms: Vec<Arc<UniformValue>>,
    pub caller: Option<Caller>,
}

/// Where one dispatch has recorded all that went wrong in it.
pub(super) struct Details {
    pub entry_point: Arc<EntryPoint>,
    pub sanitized: Arc<Sanitized>,
    pub plan: Plan,
    pub watch: Watch,
    pub findings: FindingsBuffer,
}

/// The first dispatch that raised the alarm.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Fault {
    /// Counts the instrumented dispatches of a run, from 0.
    dispatch: usize,
    site: usize,
}

/// Names a dispatch in a way that holds in another run, which may find a library's context made.
#[derive(Clone)]
pub(crate) struct Occurrence {
    pub(super) entry_point: EntryPointKey,
    /// How many dispatches of that entry point came before.
    pub(super) earlier: usize,
    /// Where in it faults are to be looked for.
    pub(super) suspects: Suspects,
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

    pub fn add_gap(&mut self, gap: Gap) {
        if !self.has_gap(&gap) {
            self.gaps.push(gap);
        }
    }

    pub(super) fn add_misuse(&mut self, failure: Failure) {
        self.misuse.get_or_insert((self.dispatches.len(), failure));
    }

    /// Keeps what the rules allow in a shader that is dispatched, for the case's record.
    pub(super) fn note_allowances(&mut self, shader: &Shader) {
        for allowance in self.rules.allowances_for(shader) {
            self.allowed_in_part.insert(allowance.hazard);
            self.notes.insert(rules::note(allowance));
        }
    }

    pub(super) fn alarm_on(&mut self, context: &Arc<Context>) -> Result<&mut DeviceAlarm, Failure> {
        if let Some(position) = self
            .alarms
            .iter()
            .position(|alarm| alarm.findings.is_on(context))
        {
            return Ok(&mut self.alarms[position]);
        }
        Ok(self.alarms.push_mut(DeviceAlarm {
            findings: FindingsBuffer::new(context, Alarm::SIZE)?,
            expected_endings: 0,
        }))
    }

    pub(super) fn save_findings(&mut self, readback: &Readback) {
        for alarm in &mut self.alarms {
            alarm.findings.save(readback);
        }
        if let Some(details) = &mut self.details {
            details.findings.save(readback);
        }
    }

    /// How many dispatches ran instrumented.
    pub(super) fn dispatch_count(&self) -> usize {
        self.dispatches.len() + self.nested_dispatches
    }

    /// How many of the first `dispatches` were of `entry_point`.
    pub(super) fn count_of(&self, entry_point: &EntryPointKey, dispatches: usize) -> usize {
        let first = self.dispatches[..dispatches].iter();
        first
            .filter(|other| other.entry_point.key == *entry_point)
            .count()
    }

    pub fn dispatch_of(&self, fault: Fault) -> Occurrence {
        let entry_point = self.dispatches[fault.dispatch].entry_point.key.clone();
        Occurrence {
            earlier: self.count_of(&entry_point, fault.dispatch),
            entry_point,
            suspects: self.suspects,
        }
    }

    /// Reads the alarms, and notes what the dispatches could not check. `all_ran` is false if wgpu
    /// may have refused one of them. A first fault that needs no explaining is given as the error.
    pub fn read_alarm(
        &mut self,
        readback: &Readback,
        all_ran: bool,
    ) -> Result<Option<Fault>, Failure> {
        let mut faults = Vec::new();
        for device in std::mem::take(&mut self.alarms) {
            let words = device.findings.read(readback)?;
            let alarm = Alarm::read(words.try_into().unwrap_or_default());
            self.note_gaps(&alarm, all_ran && alarm.ended != device.expected_endings);
            self.note_discarded_load(&alarm);
            self.suspects = self.suspects.union(alarm.suspects);
            faults.extend(alarm.fault.map(|(dispatch, site)| Fault { dispatch, site }));
        }
        let fault = faults.into_iter().min();
        if let Some((dispatches_before, failure)) = self.misuse.take()
            && fault.is_none_or(|fault| fault.dispatch >= dispatches_before)
        {
            return Err(failure);
        }
        if fault.is_some_and(|fault| fault.dispatch >= self.dispatches.len()) {
            let headline = "a kernel overwrote the sanitizer's own memory";
            return Err(Failure::new(FailureKind::Sanitizer, headline));
        }
        Ok(fault)
    }

    fn note_gaps(&mut self, alarm: &Alarm, were_abandoned: bool) {
        let gaps = [
            (were_abandoned, Gap::AbandonedInvocations),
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
    }

    fn note_discarded_load(&mut self, alarm: &Alarm) {
        // If there is a fault, it may be that this very load was used.
        if alarm.fault.is_none()
            && let Some((dispatch, site)) = alarm.discarded_load
            && let Some(submitted) = self.dispatches.get(dispatch)
        {
            let places = |line| submitted.entry_point.shader.origin().place(line);
            self.notes
                .extend(submitted.sanitized.program.discarded_load(site, &places));
        }
    }

    /// Reads the details of the dispatch that was asked for them, if it ran and found anything.
    pub fn read_explanation(&self, readback: &Readback) -> Result<Option<Explanation>, Failure> {
        let Some(details) = &self.details else {
            return Ok(None);
        };
        let words = details.findings.read(readback)?;
        let findings = details
            .sanitized
            .program
            .findings(&details.plan, &details.watch, &words);
        if findings.is_empty() {
            return Ok(None);
        }
        let origin = details.entry_point.shader.origin();
        Ok(Some(Explanation {
            report: origin.report(|places| findings.diagnostic(places)),
            next_watch: findings.watch(),
        }))
    }

    /// The failure for a fault of this run. A race need not show again, so there may be no `report`.
    pub fn failure(&self, fault: Fault, report: Option<Diagnostic>) -> Failure {
        let submitted = &self.dispatches[fault.dispatch];
        let mut report = report.unwrap_or_else(|| {
            let origin = submitted.entry_point.shader.origin();
            origin.report(|places| submitted.sanitized.program.unexplained(fault.site, places))
        });
        for uniform in &submitted.uniforms {
            report.push(Label::Uniform, uniform.to_string());
        }
        report.location = submitted.caller.map(ToString::to_string);
        Failure::of(FailureKind::Sanitizer, report)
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
        let allowed = self.rules.allowed.union(&self.allowed_in_part);
        Coverage {
            sanitized: reasons.is_empty(),
            waived: is_waived && !reasons.is_empty(),
            reasons,
            dispatches: self.dispatch_count(),
            allowed: allowed.map(|hazard| format!("{hazard:?}")).collect(),
        }
    }
}
