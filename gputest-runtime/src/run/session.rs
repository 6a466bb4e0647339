//! Runs cases on one adapter, keeping its devices open between them.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use gputest_metadata::config::SanitizeRules;
use gputest_metadata::device::Device;
use gputest_metadata::label::Label;
use gputest_metadata::name::{self, Name};
use gputest_metadata::outcome::{Failure, FailureKind, Outcome};
use gputest_metadata::variation::{Data, ORDER_KEY, Order, Variation};
use lru::LruCache;
use serde::{Deserialize, Serialize};

use super::once::{Body, Ending};
use super::setup::{OpenDevice, Setup};
use super::{outcome, reruns};
use crate::check::{Rng, Shaping};
use crate::device::{Adapter, Context, Requirements, adapters, ends_device, feature_names};
use crate::instrument::{self, CoverageProbe, Guard, Passes, Probe, ReachedShader};
use crate::support::panics;

/// How many devices, each with its own features and limits, stay open.
const DEVICES_KEPT: NonZeroUsize = NonZeroUsize::new(8).unwrap();

/// One run of one case.
pub(crate) struct CaseRun<'a> {
    /// Its name without a device label, since its random data depends on the name.
    pub name: &'a str,
    pub seed: u64,
    /// A directory for this case alone, created when first needed.
    pub save_buffers: Option<&'a Path>,
    /// Whether to time it once it has passed.
    pub timed: bool,
    /// Whether a warning fails it.
    pub strict: bool,
    /// What its name says of its data and of the order of its workgroups.
    pub variation: Variation,
    /// Whether a search runs it, which bounds its loops and wants to know more than its verdict.
    pub is_trial: bool,
}

impl CaseRun<'_> {
    /// The generator of its random data, which is the same in every order of workgroups.
    pub(super) fn rng(&self) -> Rng {
        if self.variation.order == Order::Any {
            return Rng::for_case(self.name, self.seed);
        }
        let own = Name::split(self.name);
        let pairs = own.pairs().filter(|(key, _)| *key != ORDER_KEY);
        Rng::for_case(&name::join(own.family, pairs), self.seed)
    }

    /// What shapes its random data and counts it, if anything must.
    pub(super) fn shaping(&self) -> Option<Arc<Shaping>> {
        let is_needed = self.is_trial || self.variation.data != Data::Uniform;
        is_needed.then(|| Shaping::new(self.variation))
    }
}

/// What a case has run of its shaders, and why some of its dispatches were not followed.
pub(crate) type Reached = (Vec<ReachedShader>, Vec<String>);

/// What tells a session's devices apart.
#[derive(Clone, PartialEq, Eq, Hash)]
struct DeviceKey {
    features: wgpu::Features,
    limits: Option<Box<wgpu::Limits>>,
    /// Whether it has room for the passes, and a proxy that brings a library's dispatches to them.
    is_instrumented: bool,
}

/// Stands for a kind of device, in every process of one binary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct DeviceId(pub u64);

impl DeviceKey {
    fn id(&self) -> DeviceId {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        DeviceId(hasher.finish())
    }

    fn instrumented(self) -> Self {
        Self {
            is_instrumented: true,
            ..self
        }
    }
}

/// One adapter, and the devices that are open on it.
pub(crate) struct Session {
    devices: LruCache<DeviceKey, Arc<OpenDevice>>,
    adapter: Adapter,
    is_sanitizing: bool,
    sanitize_rules: Arc<SanitizeRules>,
    uses_host_clock: bool,
    measures_coverage: bool,
    /// Whether the shaders of libraries must be seen, to be given their edits.
    takes_edits: bool,
    /// Whether every case gets a proxy, since wgpu's own device refuses a shader that prints, and a
    /// library may hide that and use another.
    lets_libraries_print: bool,
    /// How long the reruns that name stores have taken.
    spent_on_stores: Duration,
    /// What the last case has run, if coverage is measured.
    reached: Option<Reached>,
    /// The device whose raw handle a test has had, and whose objects it may keep in a static.
    exposed: Option<(DeviceKey, Weak<Context>)>,
    is_spent: bool,
}

impl Session {
    /// Finds the adapter that a probe described as `device`.
    pub fn open(device: &Device) -> Result<Self, Failure> {
        let mut label = device.label.parse::<Label>().map_err(setup_failure)?;
        label.width = None;
        let label = label.to_string();

        let adapters = adapters::list(device.backend)
            .map_err(|panic| Failure::of(FailureKind::Setup, panic.diagnostic()))?;
        let Some((found, adapter)) = adapters.into_iter().find(|(found, _)| found.label == label)
        else {
            return Err(setup_failure(format!(
                "{label} ({}) is no longer there",
                device.name
            )));
        };
        // llvmpipe's name ends in its vector width, so this also refuses another subgroup width.
        if found.name != device.name {
            return Err(setup_failure(format!(
                "{label} is now {}, where it was {}",
                found.name, device.name
            )));
        }
        Ok(Self::on(adapter))
    }

    pub fn on(adapter: Adapter) -> Self {
        Self {
            devices: LruCache::new(DEVICES_KEPT),
            adapter,
            is_sanitizing: false,
            sanitize_rules: Arc::default(),
            uses_host_clock: false,
            measures_coverage: false,
            takes_edits: false,
            lets_libraries_print: false,
            spent_on_stores: Duration::ZERO,
            reached: None,
            exposed: None,
            is_spent: false,
        }
    }

    /// Sets whether its cases run under `--sanitize`.
    pub fn sanitizing(self, is_sanitizing: bool) -> Self {
        Self {
            is_sanitizing,
            ..self
        }
    }

    /// Sets what `--sanitize` looks for in every case.
    pub fn with_sanitize_rules(self, rules: SanitizeRules) -> Self {
        Self {
            sanitize_rules: Arc::new(rules),
            ..self
        }
    }

    /// Sets whether work is timed with the host's clock, even where the device has its own.
    pub fn with_host_clock(self, uses_host_clock: bool) -> Self {
        Self {
            uses_host_clock,
            ..self
        }
    }

    /// Sets whether it follows which lines of their shaders its cases run.
    pub fn with_coverage(self, measures_coverage: bool) -> Self {
        Self {
            measures_coverage,
            ..self
        }
    }

    /// Sets whether shaders may be edited while it is open.
    pub fn taking_edits(self, takes_edits: bool) -> Self {
        Self {
            takes_edits,
            ..self
        }
    }

    /// Sets whether the shaders of libraries can print from a case's first run.
    pub fn letting_libraries_print(self, lets_libraries_print: bool) -> Self {
        Self {
            lets_libraries_print,
            ..self
        }
    }

    /// Gives what the last case has run, if coverage is measured.
    pub fn take_reached(&mut self) -> Option<Reached> {
        self.reached.take()
    }

    /// The device that such a case will get.
    pub fn device_id(&self, case: &CaseRun<'_>, requirements: &Requirements) -> DeviceId {
        self.key(case, requirements).id()
    }

    pub fn open_devices(&self) -> Vec<DeviceId> {
        self.devices.iter().map(|(key, _)| key.id()).collect()
    }

    /// Opens the device that such a case will get, unless it is open.
    pub fn prepare(
        &mut self,
        case: &CaseRun<'_>,
        requirements: &Requirements,
    ) -> Result<(), Failure> {
        self.device(&self.key(case, requirements), requirements)?;
        Ok(())
    }

    /// Runs a case with every default check, and leaves the device idle. It never unwinds.
    pub fn run(
        &mut self,
        case: &CaseRun<'_>,
        requirements: &Requirements,
        body: Body<'_>,
    ) -> Outcome {
        let key = self.key(case, requirements);
        let mut result = self.run_on(&key, case, requirements, body);
        if !key.is_instrumented
            && let Ok((outcome, _)) = &result
            && outcome
                .failure
                .as_ref()
                .is_some_and(reruns::on_an_instrumented_device)
        {
            tracing::debug!("running again on an instrumented device");
            result = self.run_on(&key.instrumented(), case, requirements, body);
        }
        match result {
            Ok((outcome, printed)) => {
                for line in printed {
                    println!("{line}");
                }
                outcome
            }
            Err(failure) => Outcome {
                failure: Some(failure),
                ..Outcome::default()
            },
        }
    }

    /// Gives a case's outcome on the device with this key, and what its shaders have printed. An
    /// error means that the device cannot be opened.
    fn run_on(
        &mut self,
        key: &DeviceKey,
        case: &CaseRun<'_>,
        requirements: &Requirements,
        body: Body<'_>,
    ) -> Result<(Outcome, Vec<String>), Failure> {
        let device = self.device(key, requirements)?;
        let began = Instant::now();
        let granted = feature_names(requirements.optional & device.context.device.features());
        let rng = case.rng();
        let mut passes = Passes::default();
        if case.is_trial {
            let guard = Guard::new(Order::Any, rng.clone());
            passes.probe = Some(Probe::Guard(Arc::new(guard)));
        } else if self.measures_coverage {
            passes.probe = Some(Probe::Coverage(Arc::new(CoverageProbe::default())));
        }
        let mut setup = Setup {
            device,
            rng,
            shaping: case.shaping(),
            order: case.variation.order,
            save_buffers: case.save_buffers.map(Path::to_owned),
            passes,
            has_sanitize_flag: self.is_sanitizing,
            sanitize_rules: Arc::clone(&self.sanitize_rules),
            needs_real_device: false,
            uses_host_clock: self.uses_host_clock,
        };
        let panics_before = panics::count_on_other_threads();
        let mut conclusion = reruns::run_case(&mut setup, case.timed, body, || {
            self.devices.pop(key);
            self.device(key, requirements).ok()
        });
        if let Some(Probe::Coverage(probe)) = &setup.passes.probe {
            self.reached = Some(probe.finish(&setup.device.readback));
        }
        // A search needs no report, and its loops must stay bounded.
        if !case.is_trial && case.variation.order == Order::Any {
            self.name_stores(
                key,
                requirements,
                &setup,
                &mut conclusion.ending,
                began,
                body,
            );
        }
        let printed = std::mem::take(&mut conclusion.ending.activity.printed);
        let observed = setup.shaping.as_ref().filter(|_| case.is_trial);
        let observed =
            observed.map(|shaping| outcome::observed(&conclusion, shaping, setup.guard()));

        let mut outcome = outcome::of_conclusion(conclusion, case.strict, case.variation.data);
        outcome.observed = observed.map(Box::new);
        outcome.seconds = began.elapsed().as_secs_f64();
        outcome.granted = granted.into_iter().collect();
        outcome::suspect_own_threads(&mut outcome, panics_before);
        if outcome.failure.is_some() {
            // A warning that has failed it comes after its last run.
            setup.device.cache.clear();
        }
        self.after_case(key, requirements, &setup.device.context, &outcome);
        Ok((outcome, printed))
    }

    /// If a case that `began` then has ended with a wrong value, finds out who has stored that.
    fn name_stores(
        &mut self,
        key: &DeviceKey,
        requirements: &Requirements,
        setup: &Setup,
        ending: &mut Ending,
        began: Instant,
        body: Body<'_>,
    ) {
        let spent = self.spent_on_stores + began.elapsed();
        let Some(wrong) = reruns::for_its_stores(ending, spent) else {
            return;
        };
        let rerun_began = Instant::now();
        let mut key = key.clone();
        // A library's dispatches can be seen only through a proxy.
        key.is_instrumented |= ending.activity.had_the_device;
        if !setup.device.context.is_spoiled()
            && let Ok(device) = self.device(&key, requirements)
            && let Some(failure) = &mut ending.failure
        {
            let setup = Setup {
                device,
                ..setup.clone()
            };
            reruns::name_stores(&setup, &wrong, failure, body);
            self.close_if_unfit(&key, requirements, &setup.device.context, false);
        }
        self.spent_on_stores += rerun_began.elapsed();
    }

    /// Whether a test has had the raw device, and so may have kept a pipeline.
    pub fn was_exposed(&self) -> bool {
        self.exposed.is_some()
    }

    /// Whether no further case may run in this process.
    pub fn is_spent(&self) -> bool {
        self.is_spent
    }

    /// Whether such a case would get another device than one whose objects a test may have put in a
    /// static. wgpu refuses those objects there, or takes them for others.
    pub fn would_mix_devices(&self, case: &CaseRun<'_>, requirements: &Requirements) -> bool {
        let Some((key, device)) = &self.exposed else {
            return false;
        };
        let is_closed = device.strong_count() == 0;
        is_closed || *key != self.key(case, requirements)
    }

    /// Closes a case's device if the next case should not have it.
    fn after_case(
        &mut self,
        key: &DeviceKey,
        requirements: &Requirements,
        context: &Arc<Context>,
        outcome: &Outcome,
    ) {
        if context.was_exposed() {
            self.exposed = Some((key.clone(), Arc::downgrade(context)));
        }
        let has_ended = outcome.failure.as_ref().is_some_and(ends_device);
        self.close_if_unfit(key, requirements, context, has_ended);
    }

    /// `has_ended` says that a failure has shown the device to be unfit.
    fn close_if_unfit(
        &mut self,
        key: &DeviceKey,
        requirements: &Requirements,
        context: &Context,
        has_ended: bool,
    ) {
        self.is_spent |= context.is_spoiled();
        let is_lost = context.loss().is_some() || has_ended;
        // An allocator keeps what it once needed, so only closing the device gives it back.
        let took_much_memory = requirements.memory > 0;
        if is_lost || context.is_spoiled() || took_much_memory {
            self.devices.pop(key);
        }
    }

    fn key(&self, case: &CaseRun<'_>, requirements: &Requirements) -> DeviceKey {
        let offered = &self.adapter.raw;
        let mut key = DeviceKey {
            features: requirements.features | (requirements.optional & offered.features()),
            limits: requirements.limits.clone(),
            is_instrumented: self.is_sanitizing
                || self.measures_coverage
                || self.takes_edits
                || self.lets_libraries_print
                || case.is_trial
                || case.variation.order != Order::Any,
        };
        let unusable = crate::compat::unusable_features(key.features);
        key.features.remove(unusable);
        if requirements.has_adapter_features {
            key.features |= offered.features() - crate::compat::NATIVE_PRINTING;
        }
        if requirements.has_adapter_limits {
            key.limits = Some(Box::new(offered.limits()));
        }
        key
    }

    fn device(
        &mut self,
        key: &DeviceKey,
        requirements: &Requirements,
    ) -> Result<Arc<OpenDevice>, Failure> {
        if let Some(device) = self.devices.get(key) {
            return Ok(Arc::clone(device));
        }
        if let Some(lack) = adapters::describe(&self.adapter.raw).lacks(&requirements.needs()) {
            return Err(setup_failure(format!("the case {lack}")));
        }
        let offered = self.adapter.raw.limits();
        let limits = key
            .limits
            .clone()
            .unwrap_or_default()
            .or_worse_values_from(&offered);
        let mut opened_limits = limits.clone();
        if key.is_instrumented {
            opened_limits = instrument::with_room(opened_limits).or_worse_values_from(&offered);
        }
        let context = Context::open(&self.adapter.raw, key.features, limits, opened_limits)?;
        tracing::debug!(features = ?key.features, "opened a device");
        let device = Arc::new(OpenDevice::new(context, &self.adapter, key.is_instrumented));
        self.devices.put(key.clone(), Arc::clone(&device));
        Ok(device)
    }
}

fn setup_failure(cause: impl ToString) -> Failure {
    Failure::new(FailureKind::Setup, cause.to_string())
}
