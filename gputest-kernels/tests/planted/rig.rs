//! What the faults of the `SUBGROUP_*` and `GROUP_*` families share.

use gputest_kernels::__private::rig::{Family, Type, USUAL, Variant};
use gputest_runtime::prelude::*;

use crate::plant::report_of;

/// One edit to one family's shader, and words that its report must have.
pub struct Fault {
    name: &'static str,
    from: &'static str,
    to: String,
    words: &'static str,
}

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

type MakeFamily = Box<dyn Fn(&Gpu) -> Box<dyn Family>>;

/// An operation, in a type, with the faults to plant in it.
///
/// In a fault's new text, `SAME` is the old text, and `ABSENT` is the lanes that a partial subgroup
/// lacks.
pub struct Subject {
    name: &'static str,
    of: &'static str,
    wg: [u32; 3],
    family: MakeFamily,
    faults: Vec<Fault>,
}

pub fn subject<F: Family + 'static>(
    name: &'static str,
    of: &'static str,
    family: impl Fn(&Gpu) -> F + 'static,
    faults: impl Into<Vec<Fault>>,
) -> Subject {
    Subject {
        name,
        of,
        wg: USUAL,
        family: Box::new(move |gpu| Box::new(family(gpu))),
        faults: faults.into(),
    }
}

impl Subject {
    pub fn in_shape(self, wg: [u32; 3]) -> Self {
        Self { wg, ..self }
    }
}

/// For a family in which a partial subgroup changes no defined result, but only the reports.
pub fn reported_full() -> Fault {
    let (from, to) = ("Report(present,", "Report(lanes_below(width),");
    fault("partial_as_full", from, to, "a ballot at the start gives")
}

#[derive(Clone, Params)]
pub struct Planted {
    family: &'static str,
    fault: &'static str,
}

/// Every fault; the first of the first subject is the smoke case.
pub fn cases(subjects: &[Subject]) -> Vec<Case<Planted>> {
    let all = subjects.iter().flat_map(|subject| {
        subject.faults.iter().map(|fault| Planted {
            family: subject.name,
            fault: fault.name,
        })
    });
    all.enumerate()
        .map(|(at, case)| {
            if at == 0 {
                case.category("smoke")
            } else {
                case.into()
            }
        })
        .collect()
}

impl Planted {
    fn find<'a>(&self, subjects: &'a [Subject]) -> (&'a Subject, &'a Fault) {
        let mut named = subjects
            .iter()
            .filter(|subject| subject.name == self.family);
        let found =
            named.find_map(|of| Some((of, of.faults.iter().find(|one| one.name == self.fault)?)));
        found.expect("the family has no such fault")
    }

    pub fn requirements(&self, subjects: &[Subject]) -> Requirements {
        self.find(subjects);
        Requirements::new().requires(wgpu::Features::SUBGROUP)
    }

    pub fn run(&self, gpu: &Gpu, subjects: &[Subject]) {
        let (
            subject,
            Fault {
                from, to, words, ..
            },
        ) = self.find(subjects);
        let r#type = Type::parse_value(subject.of).expect("the table names a type");
        let (variant, family) = (
            Variant {
                r#type,
                wg: subject.wg,
            },
            (subject.family)(gpu),
        );
        let wgsl = variant.wgsl(&*family);
        let report = report_of(gpu, &wgsl, (from, to), |gpu, wgsl| {
            variant.check(gpu, &*family, wgsl)
        });
        assert!(
            report.contains(words),
            "the report must say `{words}`, but: {report}"
        );
        gpu.note(report);
    }
}
