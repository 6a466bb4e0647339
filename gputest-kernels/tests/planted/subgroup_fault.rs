//! What the faults of the `SUBGROUP_*` and `GROUP_*` families share.

use gputest_kernels::__private::subgroup_runner::{Family, LaneType, USUAL, Variant};
use gputest_runtime::prelude::*;

use crate::plant::report_of;

/// One edit to one family's shader, and words that its report must have.
pub struct Fault {
    name: &'static str,
    from: &'static str,
    to: String,
    words: &'static str,
}

/// A fault that replaces `from` with `to`, in which `SAME` stands for the old text, and `ABSENT` for
/// the lanes that a partial subgroup lacks.
pub fn fault(name: &'static str, from: &'static str, to: &str, words: &'static str) -> Fault {
    let to = to
        .replace("ABSENT", "(lanes_below(width) & ~present)")
        .replace("SAME", from);
    Fault {
        name,
        from,
        to,
        words,
    }
}

/// Makes a family once the device is known, since some ask it for its subgroup sizes.
type MakeFamily = Box<dyn Fn(&Gpu) -> Box<dyn Family>>;

/// An operation, in a type, with the faults to plant in it.
pub struct Subject {
    name: &'static str,
    value_type: &'static str,
    wg: [u32; 3],
    family: MakeFamily,
    faults: Vec<Fault>,
}

pub fn subject<F: Family + 'static>(
    name: &'static str,
    value_type: &'static str,
    family: impl Fn(&Gpu) -> F + 'static,
    faults: impl Into<Vec<Fault>>,
) -> Subject {
    Subject {
        name,
        value_type,
        wg: USUAL,
        family: Box::new(move |gpu| Box::new(family(gpu))),
        faults: faults.into(),
    }
}

impl Subject {
    /// The same subject, in workgroups of this size.
    pub fn in_shape(self, wg: [u32; 3]) -> Self {
        Self { wg, ..self }
    }
}

/// The fault for a family in which a partial subgroup changes no defined result, but only the reports.
pub fn reported_full() -> Fault {
    let from = "Report(present,";
    let to = "Report(lanes_below(width),";
    fault("partial_as_full", from, to, "a ballot at the start gives")
}

/// The parameters of a case, which name one fault.
#[derive(Clone, Params)]
pub struct Planted {
    family: &'static str,
    fault: &'static str,
}

/// A case for every fault. The first is the smoke case.
pub fn cases(subjects: &[Subject]) -> Vec<Case<Planted>> {
    let mut cases = Vec::new();
    for subject in subjects {
        for fault in &subject.faults {
            let case = Planted {
                family: subject.name,
                fault: fault.name,
            };
            if cases.is_empty() {
                cases.push(case.category("smoke"));
            } else {
                cases.push(Case::from(case));
            }
        }
    }
    cases
}

impl Planted {
    fn find<'a>(&self, subjects: &'a [Subject]) -> (&'a Subject, &'a Fault) {
        // A family can have several subjects, which differ in operation or type.
        for subject in subjects {
            for fault in &subject.faults {
                if subject.name == self.family && fault.name == self.fault {
                    return (subject, fault);
                }
            }
        }
        panic!(
            "the family `{}` has no fault called `{}`",
            self.family, self.fault
        );
    }

    pub fn requirements(&self, subjects: &[Subject]) -> Requirements {
        // This refuses a name that pairs a family with the fault of another.
        self.find(subjects);
        Requirements::new().requires(wgpu::Features::SUBGROUP)
    }

    pub fn run(&self, gpu: &Gpu, subjects: &[Subject]) {
        let (subject, fault) = self.find(subjects);
        let r#type = LaneType::parse_value(subject.value_type).expect("the table names a type");
        let variant = Variant {
            r#type,
            wg: subject.wg,
        };
        let family = (subject.family)(gpu);
        let wgsl = variant.wgsl(&*family);
        let edit = (fault.from, fault.to.as_str());
        let report = report_of(gpu, &wgsl, edit, |gpu, wgsl| {
            variant.check(gpu, &*family, wgsl)
        });
        let words = fault.words;
        assert!(
            report.contains(words),
            "the report must say `{words}`, but: {report}"
        );
        gpu.note(report);
    }
}
