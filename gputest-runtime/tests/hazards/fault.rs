//! A fault to plant in a kernel, and what the sanitizer must say of it.

use gputest_runtime::Warning;
use gputest_runtime::prelude::*;
use wgpu::BufferBindingType::{Storage, Uniform};
use wgpu::naga;

use crate::library::{Counts, OwnPipeline, buffer_type};

/// The bindings and helpers that the kernels of all faults share.
const FRAME: &str = include_str!("frame.wgsl");

/// The layout of those bindings, used or not. Some entry points declare the scratch buffer read-only.
fn frame_layout(source: &str, entry_point: &str) -> [wgpu::BindingType; 4] {
    let mut module = naga::front::wgsl::parse_str(source).unwrap();
    module
        .entry_points
        .retain(|entry| entry.name == entry_point);
    naga::compact::compact(&mut module, naga::compact::KeepUnused::No);
    let only_reads_scratch = module.global_variables.iter().any(|(_, global)| {
        let read_only = naga::AddressSpace::Storage {
            access: naga::StorageAccess::LOAD,
        };
        global.space == read_only && global.binding.is_some_and(|place| place.binding == 2)
    });
    [
        buffer_type(Storage { read_only: true }),
        buffer_type(Storage { read_only: false }),
        buffer_type(Storage {
            read_only: only_reads_scratch,
        }),
        buffer_type(Uniform),
    ]
}

/// How a shader comes to be dispatched.
#[derive(Clone, Copy)]
pub enum Way {
    Kernel,
    Library,
}

impl Way {
    pub const BOTH: [Self; 2] = [Self::Kernel, Self::Library];
}

/// Asserts that the sanitizer fails `fault`, with a full report that holds all that it `says`.
pub fn assert_reported(gpu: &Gpu, says: &[&str], fault: impl Fn(&Gpu)) -> String {
    let report = gpu.must_fail(fault);
    assert!(report.starts_with("sanitizer: "), "{report}");
    // Only a report that lacks some of the details has these words.
    assert!(!report.contains("run again"), "{report}");
    for words in says {
        assert!(report.contains(words), "no `{words}` in:\n{report}");
    }
    report
}

/// Runs an entry point that has no fault, in both ways.
pub fn check_clean(gpu: &Gpu, wgsl: &str, entry_point: &str) {
    for way in Way::BOTH {
        Fault::new("", "", "").run(gpu, way, wgsl, entry_point);
    }
}

/// wgpu checks no index on GL, where one out of bounds reads or overwrites whatever lies there.
fn checks_bounds(gpu: &Gpu) -> bool {
    gpu.adapter().get_info().backend != wgpu::Backend::Gl
}

/// A change to a correct kernel, after which its results are still right.
#[derive(Clone, Copy)]
pub struct Fault {
    pub name: &'static str,
    entry_point: &'static str,
    correct_text: &'static str,
    faulty_text: &'static str,
    workgroups: [u32; 3],
    scratch_halves: Option<usize>,
    says: &'static [&'static str],
    is_zeroed: bool,
}

impl Fault {
    /// Replaces `from` with `to` in the entry point `name`, or in a function that it calls.
    pub const fn new(name: &'static str, from: &'static str, to: &'static str) -> Self {
        Self {
            name,
            entry_point: name,
            correct_text: from,
            faulty_text: to,
            workgroups: [2, 1, 1],
            scratch_halves: None,
            says: &[],
            is_zeroed: true,
        }
    }

    /// Runs this entry point, in place of the one that has the name of the fault.
    pub const fn in_entry_point(self, entry_point: &'static str) -> Self {
        Self {
            entry_point,
            ..self
        }
    }

    /// Dispatches this many workgroups, in place of two.
    pub const fn workgroups(self, workgroups: [u32; 3]) -> Self {
        Self { workgroups, ..self }
    }

    /// Gives the scratch buffer this many `f16`, in place of its 1,024 words.
    pub const fn scratch_halves(self, count: usize) -> Self {
        Self {
            scratch_halves: Some(count),
            ..self
        }
    }

    /// Sets the words that the report must hold, on every device and in every order.
    pub const fn says(self, says: &'static [&'static str]) -> Self {
        Self { says, ..self }
    }

    /// Has the test distrust the zeroing of workgroup memory, or else its own pipeline turn that off.
    pub const fn without_zeroing(self) -> Self {
        Self {
            is_zeroed: false,
            ..self
        }
    }

    pub fn names(all: &[Self]) -> impl Iterator<Item = String> {
        all.iter().map(|fault| fault.name.to_owned())
    }

    pub fn find(all: &[Self], name: &str) -> Self {
        let found = all.iter().find(|fault| fault.name == name);
        *found.expect("the case names a declared fault")
    }

    /// The control always passes. So does the fault, unless the run has `--sanitize`.
    pub fn check(&self, gpu: &Gpu, wgsl: &str) {
        // The library goes first, since a test's distrust holds for all that follows.
        for way in [Way::Library, Way::Kernel] {
            self.run(gpu, way, wgsl, self.entry_point);
            let fault = |gpu: &Gpu| self.run(gpu, way, &self.plant(wgsl), self.entry_point);
            if gpu.is_sanitizing() {
                let report = assert_reported(gpu, self.says, fault);
                if matches!(way, Way::Kernel) {
                    gpu.note(report);
                }
            } else if checks_bounds(gpu) {
                fault(gpu);
            }
        }
    }

    pub fn run_faulty(&self, gpu: &Gpu, wgsl: &str) {
        self.run(gpu, Way::Kernel, &self.plant(wgsl), self.entry_point);
    }

    fn plant(&self, wgsl: &str) -> String {
        let from = self.correct_text;
        assert_eq!(
            wgsl.matches(from).count(),
            1,
            "the kernel must have `{from}` exactly once"
        );
        wgsl.replace(from, self.faulty_text)
    }

    fn run(&self, gpu: &Gpu, way: Way, wgsl: &str, entry_point: &str) {
        match self.scratch_halves {
            Some(count) => self.run_with(gpu, way, wgsl, entry_point, gpu.scratch::<f16>(count)),
            None => self.run_with(gpu, way, wgsl, entry_point, gpu.scratch::<u32>(1024)),
        }
    }

    fn run_with<T: Element>(
        &self,
        gpu: &Gpu,
        way: Way,
        wgsl: &str,
        entry_point: &str,
        scratch: Output<T>,
    ) {
        gpu.waive(
            Warning::WeakCheck,
            "every value is 7, so that only the sanitizer sees a fault",
        );
        let source = [wgsl, FRAME].concat();
        let x = gpu.input(&[7u32; 128]);
        let y = gpu.output::<u32>(128);
        let table = gpu.input(&[7u32; 16]);
        let mut constants = Vec::new();
        if wgsl.contains("override SLOTS") {
            constants.push(("SLOTS", 96.0));
        }
        let dispatch = |entry_point: &str, workgroups: [u32; 3]| match way {
            Way::Kernel => {
                if !self.is_zeroed {
                    gpu.distrust_zeroing();
                }
                let mut kernel = gpu
                    .kernel(&source)
                    .bind(&x)
                    .bind(&y)
                    .bind(&scratch)
                    .bind(&table);
                for &(name, value) in &constants {
                    kernel = kernel.constant(name, value);
                }
                kernel.entry_point(entry_point).dispatch(workgroups);
            }
            Way::Library => {
                let buffers = [x.buffer(), y.buffer(), scratch.buffer(), table.buffer()];
                let resources = buffers.map(wgpu::Buffer::as_entire_binding);
                let pipeline = OwnPipeline {
                    entry_point,
                    constants: &constants,
                    is_zeroed: self.is_zeroed,
                    layout: &frame_layout(&source, entry_point),
                    ..OwnPipeline::new(&source, &resources)
                };
                pipeline.dispatch(gpu, Counts::Direct(workgroups));
            }
        };
        // The kernels that read the scratch buffer rely on an earlier dispatch to write part of it.
        if wgsl.contains("fn fill") {
            dispatch("fill", [2, 1, 1]);
        }
        dispatch(entry_point, self.workgroups);
        y.assert_eq(x.host());
    }
}
