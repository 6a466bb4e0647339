//! Runs cases on one adapter, keeping its devices open between them.

use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::time::Instant;

use gputest_metadata::device::Device;
use gputest_metadata::label::Label;
use gputest_metadata::outcome::{Failure, FailureKind, Outcome};
use gputest_metadata::warning::Warning;
use wgpu::{Features, Limits};

use super::case::Gpu;
use super::context::{Context, failure};
use super::lru::Lru;
use super::requirements::{Requirements, feature_names};
use super::sanitize;
use super::scope::{OpenDevice, Start};
use super::timing;
use super::{adapters, attempts, hazards};
use crate::check::Rng;

/// How many devices, each with its own features and limits, stay open.
const DEVICES_KEPT: usize = 8;

/// One run of one case.
pub(crate) struct CaseRun<'a> {
    /// Without a device label, since random data depends on it.
    pub name: &'a str,
    pub seed: u64,
    /// A directory for this case alone, created when first needed.
    pub save_buffers: Option<&'a Path>,
    /// Whether to time it once it has passed.
    pub timed: bool,
    /// Whether a warning fails it.
    pub strict: bool,
}

/// What tells a session's devices apart.
type DeviceKey = (Features, Option<Box<Limits>>);

pub(crate) struct Session {
    devices: Lru<DeviceKey, Arc<OpenDevice>>,
    adapter: wgpu::Adapter,
    sanitizing: bool,
    /// The device whose raw handle a test has had, and whose objects it may keep in a static.
    exposed: Option<(DeviceKey, Weak<Context>)>,
    is_spent: bool,
}

impl Session {
    /// Finds the adapter that a probe described as `device`.
    pub fn open(device: &Device) -> Result<Self, Failure> {
        let setup = |message: String| failure(FailureKind::Setup, message);
        let label = device
            .label
            .parse::<Label>()
            .map_err(|error| setup(error.to_string()))?;
        let label = Label {
            width: None,
            ..label
        }
        .to_string();
        let all = adapters::list(device.backend).map_err(setup)?;
        // llvmpipe's name ends in its vector width, so this also refuses another subgroup width.
        match all.into_iter().find(|(found, _)| found.label == label) {
            Some((found, adapter)) if found.name == device.name => Ok(Self::on(adapter)),
            Some((found, _)) => Err(setup(format!(
                "{label} is now {}, where it was {}",
                found.name, device.name
            ))),
            None => Err(setup(format!(
                "{label} ({}) is no longer there",
                device.name
            ))),
        }
    }

    pub(super) fn on(adapter: wgpu::Adapter) -> Self {
        Self {
            devices: Lru::new(DEVICES_KEPT),
            adapter,
            sanitizing: false,
            exposed: None,
            is_spent: false,
        }
    }

    /// Whether its cases run under `--sanitize`.
    pub fn sanitizing(self, sanitizing: bool) -> Self {
        Self { sanitizing, ..self }
    }

    /// Opens the device that such a case will get, unless it is open.
    pub fn prepare(&mut self, requirements: &Requirements) -> Result<(), Failure> {
        self.device(requirements).map(drop)
    }

    /// Runs a case with every default check, and leaves the device idle. Never unwinds.
    pub fn run(
        &mut self,
        case: &CaseRun<'_>,
        requirements: &Requirements,
        body: &dyn Fn(&Gpu),
    ) -> Outcome {
        let device = match self.device(requirements) {
            Ok(device) => device,
            Err(failure) => {
                return Outcome {
                    failure: Some(failure),
                    ..Outcome::default()
                };
            }
        };
        let began = Instant::now();
        let granted = feature_names(requirements.optional & device.context.device.features());
        let rng = Rng::for_case(case.name, case.seed);
        let save_buffers = case.save_buffers.map(Path::to_owned);
        let mut start = Start {
            device,
            rng,
            save_buffers,
            sanitizer: None,
            loop_watch: None,
        };
        let (mut verdict, sanitizer) = match self.sanitizing {
            true => hazards::run(&start, body),
            false => (attempts::run(&start, body), None),
        };
        if sanitizer.as_ref().is_some_and(hazards::lost_its_device) {
            self.devices.remove(&self.key(requirements));
            if let Ok(fresh) = self.device(requirements) {
                start.device = fresh;
                verdict = attempts::run(&start, body);
            }
        }
        attempts::blame_cut_loop(&start, &mut verdict, body);
        if let Some(coverage) = sanitizer.as_ref().filter(|_| case.strict) {
            hazards::warn_of_gaps(coverage, &mut verdict);
        }
        attempts::rule_out_chance(&start, &mut verdict, body);
        let context = Arc::clone(&start.device.context);
        let mut timing = None;
        if case.timed && verdict.failure.is_none() {
            timing = timing::run(
                &Start {
                    save_buffers: None,
                    ..start
                },
                &mut verdict,
                body,
            );
        }
        let attempts::Verdict {
            mut failure,
            mut notes,
            warnings,
            ..
        } = verdict;
        // A warning is about a pass.
        let warnings = if failure.is_none() {
            warnings.into_records(&mut notes)
        } else {
            Vec::new()
        };
        if case.strict && !warnings.is_empty() {
            failure = Some(strict_failure(&warnings));
            timing = None;
        }
        let seconds = began.elapsed().as_secs_f64();
        if context.was_exposed.load(Relaxed) {
            self.exposed = Some((self.key(requirements), Arc::downgrade(&context)));
        }
        let is_spoiled = context.is_spoiled.load(Relaxed);
        self.is_spent |= is_spoiled;
        let is_unfit = is_spoiled
            || context.loss().is_some()
            || failure.as_ref().is_some_and(attempts::ends_device);
        // An allocator keeps what it once needed, so only closing the device gives it back.
        if requirements.memory > 0 || is_unfit {
            self.devices.remove(&self.key(requirements));
        }
        Outcome {
            failure,
            seconds,
            granted: granted.into_iter().collect(),
            notes,
            timing,
            sanitizer,
            warnings,
        }
    }

    /// Whether no further case may run in this process.
    pub fn is_spent(&self) -> bool {
        self.is_spent
    }

    /// Whether such a case would get another device than one whose objects a test may have put in a
    /// static. wgpu refuses those objects there, or takes them for others.
    pub fn would_mix_devices(&self, requirements: &Requirements) -> bool {
        let Some((key, device)) = &self.exposed else {
            return false;
        };
        let is_closed = device.strong_count() == 0;
        is_closed || *key != self.key(requirements)
    }

    fn key(&self, requirements: &Requirements) -> DeviceKey {
        let granted = requirements.optional & self.adapter.features();
        (requirements.features | granted, requirements.limits.clone())
    }

    fn device(&mut self, requirements: &Requirements) -> Result<Arc<OpenDevice>, Failure> {
        let key = self.key(requirements);
        let features = key.0;
        self.devices.get_or_make(key, || {
            let (offered, declared) = (self.adapter.limits(), requirements.limits.clone());
            let device = adapters::describe(&self.adapter);
            if let Some(lack) = device.lacks(&requirements.needs()) {
                return Err(failure(FailureKind::Setup, format!("the case {lack}")));
            }
            let limits = declared.unwrap_or_default().or_worse_values_from(&offered);
            let opened = match self.sanitizing {
                true => sanitize::with_room(limits.clone()).or_worse_values_from(&offered),
                false => limits.clone(),
            };
            let mut context = Context::open(&self.adapter, features, opened)?;
            // A case is held to what it declared.
            context.limits = limits;
            Ok(Arc::new(OpenDevice::new(context)))
        })
    }
}

fn strict_failure(warnings: &[Warning]) -> Failure {
    let mut message = String::new();
    for warning in warnings {
        message += &format!("warning: {warning}\n");
    }
    message += "the run is strict, so a warning fails its case. If the test means to do this, say \
                why with `gpu.waive`";
    failure(FailureKind::Warning, message)
}
