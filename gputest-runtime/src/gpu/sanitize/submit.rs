//! One dispatch under the sanitizer.

use std::sync::Arc;

use gputest_metadata::outcome::Failure;
use gputest_sanitizer::{Alarm, Bindings, Bound, Hazard, Options, Oversized, Pass, Plan, Watch};
use wgpu::naga::ResourceBinding;

use super::compile::{Instrumented, Variants};
use super::request::{Request, binding};
use super::shadow::allocate;
use super::{COMPILER_FAILED, Sanitizer, State};
use crate::gpu::context::lock;
use crate::gpu::dispatch::{self, Dispatch};
use crate::gpu::slot::Slot;

impl Sanitizer {
    /// Submits the dispatch instrumented. Gives `false` if it is empty, or if that cannot be done,
    /// and then notes why.
    pub fn submit(&self, request: &Request<'_>, variants: &Variants) -> Result<bool, Failure> {
        request.check_bindings()?;
        if request.workgroups.contains(&0) {
            return Ok(false);
        }
        let mut state = lock(&self.0);
        let Some((instrumented, plan)) = state.prepare(request, variants)? else {
            state.lose_outputs(request);
            return Ok(false);
        };
        let (context, number) = (request.context, state.dispatches.len());
        let size = instrumented.program.findings_size();
        let (findings, watch) = match state.inquiry.as_mut().filter(|it| it.dispatch == number) {
            Some(inquiry) => {
                let findings = allocate(context, size);
                inquiry.answer = Some((Arc::clone(&instrumented), plan.clone(), findings.clone()));
                (findings, inquiry.watch.clone())
            }
            None => (
                state
                    .alarm
                    .get_or_insert_with(|| allocate(context, size))
                    .clone(),
                Watch::default(),
            ),
        };
        context
            .catching_errors(|| state.launch(request, &instrumented, &plan, &findings, &watch))?;
        state.ending = state.ending.wrapping_add(plan.ending);
        state.dispatches.push((instrumented, request.at));
        Ok(true)
    }
}

impl State {
    /// Instruments and plans, giving up the checks that there is no room for.
    fn prepare(
        &mut self,
        request: &Request<'_>,
        variants: &Variants,
    ) -> Result<Option<(Arc<Instrumented>, Plan)>, Failure> {
        let (number, device) = (self.dispatches.len(), &request.context.device);
        if number == Alarm::MOST_DISPATCHES {
            self.gaps
                .insert(format!("it has more than {number} dispatches"));
            return Ok(None);
        }
        let is_asked = self
            .inquiry
            .as_ref()
            .is_some_and(|inquiry| inquiry.dispatch == number);
        let outputs = request
            .slots()
            .filter(|(_, slot)| self.shadow.follows(slot));
        let mut options = Options {
            pass: if is_asked {
                Pass::Explain
            } else {
                Pass::Detect
            },
            allowed: self.allowed.clone(),
            outputs: outputs
                .map(|(variable, _)| binding(variable.place))
                .collect(),
            subgroups: device.features().contains(wgpu::Features::SUBGROUP),
        };
        if options.allows_everything() {
            self.gaps.insert("it allows every kind of fault".to_owned());
            return Ok(None);
        }
        if request.has_aliases() && !options.allowed.contains(&Hazard::StorageRace) {
            let reason =
                "one buffer is bound to two variables, and races between them are not seen";
            self.gaps.insert(reason.to_owned());
        }
        if request.reads_exposed_output() && !options.allowed.contains(&Hazard::UnwrittenRead) {
            let reason =
                "a kernel reads an output after `buffer()`, so unwritten reads are not seen";
            self.gaps.insert(reason.to_owned());
        }
        let bound = request.slots().map(|(variable, slot)| Bound {
            binding: binding(variable.place),
            bytes: slot.buffer.size(),
            filled: slot.bytes() as u64,
            identity: identity(slot),
        });
        let (bound, limits) = (bound.collect::<Vec<_>>(), device.limits());
        let limit = limits
            .max_storage_buffer_binding_size
            .min(limits.max_buffer_size);
        let mut dispensable = [Hazard::StorageRace, Hazard::UnwrittenRead].into_iter();
        let reason = loop {
            let variant = variants.get(request, &options);
            if variant.is_err() && request.context.loss().is_some() {
                self.gaps.insert(COMPILER_FAILED.to_owned());
            }
            let instrumented = match variant? {
                Ok(instrumented) => instrumented,
                Err(reason) => break reason,
            };
            match (
                instrumented.program.plan(request.workgroups, &bound, limit),
                dispensable.next(),
            ) {
                (Ok(plan), _) => {
                    if instrumented.program.trusts_subgroup_barriers {
                        let reason = "its shader has `subgroupBarrier`, which orders workgroup \
                                      memory only on some backends";
                        self.gaps.insert(reason.to_owned());
                    }
                    if options.allowed.contains(&Hazard::UnwrittenRead) {
                        self.lose_outputs(request);
                    }
                    return Ok(Some((instrumented, plan)));
                }
                (Err(cause @ Oversized::Shadow(_)), Some(hazard)) => {
                    if options.allowed.insert(hazard) {
                        self.gaps
                            .insert(format!("{cause}, so {hazard:?} was not looked for"));
                    }
                }
                (Err(cause), _) => break cause.to_string(),
            }
        };
        self.gaps.insert(reason);
        Ok(None)
    }

    fn lose_outputs(&mut self, request: &Request<'_>) {
        let written = request.slots().filter(|(variable, _)| variable.writable);
        written.for_each(|(_, slot)| self.shadow.lose(slot));
    }

    fn launch(
        &mut self,
        request: &Request<'_>,
        instrumented: &Instrumented,
        plan: &Plan,
        findings: &wgpu::Buffer,
        watch: &Watch,
    ) -> Result<(), Failure> {
        let context = request.context;
        let memory = self.shadow.memory(context, plan.size);
        let written = plan.written.iter().filter_map(|(of, range)| {
            let (_, slot) = request.slots().find(|(_, slot)| identity(slot) == *of)?;
            Some((
                self.shadow.written(context, slot, range.end - range.start),
                range.start,
            ))
        });
        let written: Vec<_> = written.collect();
        context.healthy()?;
        let commands = |write: &dyn Fn(&mut wgpu::CommandEncoder)| {
            let mut encoder = context.device.create_command_encoder(&Default::default());
            write(&mut encoder);
            encoder.finish()
        };

        for (nth, words) in plan.launches(self.dispatches.len(), watch).enumerate() {
            let params = allocate(context, size_of_val(&*words) as u64);
            context
                .queue
                .write_buffer(&params, 0, bytemuck::cast_slice(&words));
            let before = commands(&|encoder| {
                if nth > 0 {
                    let (start, end) = (plan.per_launch.start, plan.per_launch.end);
                    return encoder.clear_buffer(&memory, start, Some(end - start));
                }
                encoder.clear_buffer(&memory, 0, Some(plan.size));
                for (bits, at) in &written {
                    encoder.copy_buffer_to_buffer(bits, 0, &memory, *at, bits.size());
                }
            });
            let Bindings {
                params: first,
                shadow,
                findings: last,
            } = instrumented.program.bindings;
            let own = [(first, &params), (shadow, &memory), (last, findings)];
            let dispatch = request.dispatch(instrumented, own);
            context
                .queue
                .submit([before, dispatch::encode(context, [&dispatch], None)]);
        }
        if !written.is_empty() {
            context.queue.submit([commands(&|encoder| {
                for (bits, at) in &written {
                    encoder.copy_buffer_to_buffer(&memory, *at, bits, 0, bits.size());
                }
            })]);
        }
        Ok(())
    }
}

impl Request<'_> {
    fn dispatch(
        &self,
        instrumented: &Instrumented,
        own: [(ResourceBinding, &wgpu::Buffer); 3],
    ) -> Dispatch {
        let Instrumented {
            program,
            pipeline,
            layouts,
        } = instrumented;
        let given = self
            .bound
            .iter()
            .map(|(variable, _)| binding(variable.place))
            .zip(self.buffers);
        let used = given
            .chain(own)
            .filter(|(place, _)| program.used.contains(place));
        let groups = layouts.iter().map(|(group, layout)| {
            let entries = used.clone().filter(|(place, _)| place.group == *group);
            let entries = entries.map(|(place, buffer)| wgpu::BindGroupEntry {
                binding: place.binding,
                resource: buffer.as_entire_binding(),
            });
            let entries = &entries.collect::<Vec<_>>();
            let descriptor = wgpu::BindGroupDescriptor {
                label: None,
                layout,
                entries,
            };
            (*group, self.context.device.create_bind_group(&descriptor))
        });
        Dispatch {
            pipeline: pipeline.clone(),
            groups: groups.collect(),
            workgroups: self.workgroups,
        }
    }
}

fn identity(slot: &Arc<Slot>) -> usize {
    Arc::as_ptr(slot).addr()
}
