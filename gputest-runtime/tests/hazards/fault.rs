//! A fault to plant in a kernel, and what the sanitizer must say of it.

use gputest_runtime::Warning;
use gputest_runtime::prelude::*;

/// The bindings and helpers that the kernels of all faults share.
const FRAME: &str = include_str!("frame.wgsl");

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

    pub fn names(all: &[Self]) -> impl Iterator<Item = String> {
        all.iter().map(|fault| fault.name.to_owned())
    }

    pub fn find(all: &[Self], name: &str) -> Self {
        let found = all.iter().find(|fault| fault.name == name);
        *found.expect("the case names a declared fault")
    }

    /// The control always passes. So does the fault, unless the run has `--sanitize`.
    pub fn check(&self, gpu: &Gpu, wgsl: &str) {
        self.run(gpu, wgsl);
        if !gpu.is_sanitizing() {
            self.run_faulty(gpu, wgsl);
            return;
        }
        let report = gpu.must_fail(|gpu| self.run_faulty(gpu, wgsl));
        assert!(report.starts_with("sanitizer: "), "{report}");
        // Only a report that lacks some of the details has these words.
        assert!(!report.contains("run again"), "{report}");
        for words in self.says {
            assert!(report.contains(words), "no `{words}` in:\n{report}");
        }
        gpu.note(report);
    }

    pub fn run_faulty(&self, gpu: &Gpu, wgsl: &str) {
        let from = self.correct_text;
        assert_eq!(
            wgsl.matches(from).count(),
            1,
            "the kernel must have `{from}` exactly once"
        );
        self.run(gpu, &wgsl.replace(from, self.faulty_text));
    }

    fn run(&self, gpu: &Gpu, wgsl: &str) {
        gpu.waive(
            Warning::WeakCheck,
            "every value is 7, so that only the sanitizer sees a fault",
        );
        let x = gpu.input(&[7u32; 128]);
        let y = gpu.output::<u32>(128);
        let kernel = gpu.kernel(&[wgsl, FRAME].concat()).bind(&x).bind(&y);
        let kernel = match self.scratch_halves {
            Some(count) => kernel.bind(&gpu.scratch::<f16>(count)),
            None => kernel.bind(&gpu.scratch::<u32>(1024)),
        };
        let mut kernel = kernel.uniform(&[7u32; 16]);
        if wgsl.contains("override SLOTS") {
            kernel = kernel.constant("SLOTS", 96);
        }
        // The kernels that read the scratch buffer rely on an earlier dispatch to write part of it.
        if wgsl.contains("fn fill") {
            kernel.clone().entry_point("fill").dispatch([2, 1, 1]);
        }
        kernel
            .entry_point(self.entry_point)
            .dispatch(self.workgroups);
        y.assert_eq(x.host());
    }
}
