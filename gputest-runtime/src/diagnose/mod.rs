//! The text of a wrong result: what is wrong, and the patterns that point at why.
//!
//! A pattern is a fact about the values, checked before it is told. Its help is a guess.

mod arithmetic;
mod bits;
mod map;
mod moved;
mod precision;
mod region;
mod spans;
mod special;
mod terms;
#[cfg(test)]
mod tests;
mod unwritten;
mod weights;

use std::fmt::Write;

use gputest_metadata::diagnostic::{Diagnostic, Label};

use crate::check::judge::Judge;
use crate::check::text::{exact, hex, rough};
use crate::check::values::{Layout, Values};

/// How many wrong values are searched for a pattern, so that a large failure is no timeout.
const MOST_EXAMINED: usize = 1 << 18;

/// The last dispatch that could write a buffer.
#[derive(Clone, Debug)]
pub(crate) struct Writer {
    pub entry_point: String,
    pub workgroups: [u32; 3],
    pub workgroup_size: [u32; 3],
    /// What is odd about how its buffers were bound.
    pub remarks: Vec<String>,
    /// Whether its invocations can see each other's writes: it uses workgroup memory, or it both
    /// reads and writes one storage buffer.
    #[expect(dead_code, reason = "no detector reads it yet")]
    pub shares_memory: bool,
    /// The ids of the buffers that its entry point uses.
    #[expect(dead_code, reason = "no detector reads it yet")]
    pub bound: Vec<usize>,
}

/// One of a case's inputs.
#[expect(dead_code, reason = "no detector reads all of it yet")]
pub(crate) struct Input<'a> {
    /// Counts the buffers of a case, from 0.
    pub id: usize,
    /// Such as ``input `x` ``.
    pub subject: String,
    /// Such as `x`, if it has been labelled or bound.
    pub name: Option<String>,
    /// In scalars.
    pub shape: Vec<usize>,
    pub values: Values<'a>,
}

/// A buffer that failed its check, and all that might explain why. Indices count scalars.
pub(crate) struct WrongBuffer<'a> {
    /// Such as ``output `y` ``.
    pub subject: &'a str,
    /// With the lanes of a vector as the last axis.
    pub shape: &'a [usize],
    pub layout: Layout,
    pub found: Values<'a>,
    /// `None` when the buffer was only read.
    pub judge: Option<Judge<'a>>,
    /// In order, and not empty.
    pub wrong: &'a [usize],
    pub poison: Option<u64>,
    /// What an in-out buffer started with.
    pub initial: Option<Values<'a>>,
    /// The case's inputs, oldest first.
    pub inputs: &'a [Input<'a>],
    pub writer: Option<&'a Writer>,
    /// Whether the test had the raw buffer, so that anything may have written it.
    pub exposed: bool,
    /// Whether the run has `--sanitize`.
    #[expect(dead_code, reason = "no detector reads it yet")]
    pub is_sanitized: bool,
}

impl WrongBuffer<'_> {
    pub fn diagnose(&self) -> Diagnostic {
        let latest = &self.inputs[self.inputs.len().saturating_sub(6)..];
        let inputs: Vec<_> = latest
            .iter()
            .map(|input| (input.subject.clone(), input.values))
            .collect();
        let Self {
            subject,
            shape,
            layout,
            found,
            judge,
            wrong,
            poison,
            initial,
            writer,
            exposed,
            ..
        } = *self;
        let inputs = &inputs;
        Diagnostic::new(
            Mismatch {
                subject,
                shape,
                layout,
                found,
                judge,
                wrong,
                poison,
                initial,
                inputs,
                writer,
                exposed,
            }
            .render(),
        )
    }
}

/// A buffer that failed its check, and all that might explain why. Indices count scalars.
#[derive(Clone, Copy)]
pub(crate) struct Mismatch<'a> {
    /// Such as ``output `y` ``.
    pub subject: &'a str,
    /// With the lanes of a vector as the last axis.
    pub shape: &'a [usize],
    pub layout: Layout,
    pub found: Values<'a>,
    /// `None` when the buffer was only read.
    pub judge: Option<Judge<'a>>,
    /// In order, and not empty.
    pub wrong: &'a [usize],
    pub poison: Option<u64>,
    /// What an in-out buffer started with.
    pub initial: Option<Values<'a>>,
    /// The case's inputs, by name.
    pub inputs: &'a [(String, Values<'a>)],
    pub writer: Option<&'a Writer>,
    /// Whether the test had the raw buffer, so that anything may have written it.
    pub exposed: bool,
}

/// A pattern, and what it is usually a sign of.
#[derive(Clone)]
struct Finding {
    pattern: String,
    help: &'static str,
}

fn finding(pattern: impl Into<String>, help: &'static str) -> Option<Finding> {
    Some(Finding {
        pattern: pattern.into(),
        help,
    })
}

/// The wrong values that a kernel wrote, beside what was expected of them.
struct Evidence<'a> {
    /// Its `wrong` has only those values.
    of: Mismatch<'a>,
    judge: Judge<'a>,
}

impl Evidence<'_> {
    fn indices(&self) -> impl Iterator<Item = usize> + Clone {
        self.of.wrong.iter().copied()
    }

    /// Up to `count` of the indices, the first among them, spread so as to follow no period.
    fn sample(&self, count: usize) -> Vec<usize> {
        let wrong = self.of.wrong;
        if wrong.len() <= count {
            return wrong.to_vec();
        }
        let jitter = |part: usize| (part as f64 * std::f64::consts::GOLDEN_RATIO).fract();
        let step = wrong.len() / count;
        (0..count)
            .map(|part| wrong[part * step + (jitter(part) * step as f64) as usize])
            .collect()
    }

    fn expected(&self, index: usize) -> f64 {
        self.judge.expected.get(index)
    }

    fn found(&self, index: usize) -> f64 {
        self.of.found.get(index)
    }

    /// Whether `test` holds for every pair of an expected and a found value.
    fn all(&self, test: impl Fn(f64, f64) -> bool) -> bool {
        self.indices()
            .all(|index| test(self.expected(index), self.found(index)))
    }

    /// The likeliest explanation. One that says more comes before one that says less.
    fn explain(&self) -> Option<Finding> {
        let ways = [
            unwritten::from_poison,
            moved::explain,
            terms::explain,
            special::explain,
            arithmetic::explain,
        ];
        ways.iter().find_map(|way| way(self))
    }
}

impl<'a> Mismatch<'a> {
    pub fn render(&self) -> String {
        let (count, scalar) = (self.wrong.len(), self.found.scalar.name());
        let mut text = format!(
            "{} ({scalar}{:?}): {count} of {} {} {} wrong",
            self.subject,
            self.shape,
            self.found.len(),
            if self.layout.opaque {
                "words"
            } else {
                "elements"
            },
            if count == 1 { "is" } else { "are" },
        );
        line(&mut text, "first:", &self.element(self.wrong[0]));
        if let Some(worst) = self.worst().filter(|&worst| worst != self.wrong[0]) {
            line(&mut text, "worst:", &self.element(worst));
        }
        tell(&mut text, &self.findings());
        if let Some(writer) = self.writer {
            let by = |[x, y, z]: [u32; 3]| format!("{x}x{y}x{z}");
            let (count, size) = (by(writer.workgroups), by(writer.workgroup_size));
            let kernel = format!("`{}`, {count} workgroups of {size}", writer.entry_point);
            line(&mut text, "kernel:", &kernel);
            writer
                .remarks
                .iter()
                .for_each(|remark| line(&mut text, "note:", remark));
        }
        if let Some(map) = map::draw(self) {
            line(&mut text, "map:", &map);
        }
        text
    }

    fn findings(&self) -> Vec<Finding> {
        let (untouched, written): (Vec<_>, Vec<_>) = self
            .wrong
            .iter()
            .partition(|&&index| self.is_untouched(index));
        // A few of many wrong integers are bound to equal what was there before.
        let by_chance = !self.found.scalar.is_float() && untouched.len() * 8 < written.len();
        let (untouched, written) = if by_chance {
            (&[][..], self.wrong)
        } else {
            (&*untouched, &*written)
        };
        let mut findings = unwritten::explain(self, untouched);
        if let Some(judge) = self.judge.filter(|_| !written.is_empty()) {
            let wrong = &written[..written.len().min(MOST_EXAMINED)];
            findings.extend(
                Evidence {
                    of: Mismatch { wrong, ..*self },
                    judge,
                }
                .explain()
                .map(|mut found| {
                    if wrong.len() < written.len() {
                        found.pattern += &format!("\n(of the first {MOST_EXAMINED} wrong values)");
                    }
                    found
                }),
            );
        }
        // Most faults spare an element or two, which then tell nothing more.
        if findings.is_empty() || self.found.len() - self.wrong.len() > 2 || written.is_empty() {
            findings.extend(region::explain(self));
        }
        findings
    }

    fn is_poison(&self, index: usize) -> bool {
        Some(self.found.bits(index)) == self.poison
    }

    /// Whether it holds what it did before any kernel ran.
    fn is_untouched(&self, index: usize) -> bool {
        self.is_poison(index)
            || self
                .initial
                .is_some_and(|initial| initial.bits(index) == self.found.bits(index))
    }

    /// The inputs that have a value for each of this buffer's.
    fn parallel_inputs(&self) -> impl Iterator<Item = &'a (String, Values<'a>)> {
        self.inputs
            .iter()
            .filter(|(_, input)| input.len() == self.found.len())
    }

    /// The shape in elements.
    fn element_shape(&self) -> &'a [usize] {
        &self.shape[..self.shape.len() - usize::from(self.layout.lanes > 1)]
    }

    /// The numbers of rows and of columns: the last two axes of elements that are longer than 1.
    fn plane(&self) -> Option<(usize, usize)> {
        let mut extents = self
            .element_shape()
            .iter()
            .rev()
            .filter(|&&extent| extent > 1);
        let columns = *extents.next()?;
        Some((*extents.next()?, columns))
    }

    /// The written element that is the most ULPs off, with NaN worse than any number.
    fn worst(&self) -> Option<usize> {
        let judge = self.judge.filter(|_| !self.layout.opaque)?;
        let written = self
            .wrong
            .iter()
            .rev()
            .filter(|&&index| !self.is_poison(index));
        let ulps = written.map(|&index| {
            let (error, gap) = judge.error(index, self.found.bits(index));
            (index, (error / gap).abs())
        });
        ulps.max_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(index, _)| index)
    }

    fn coordinates(&self, mut index: usize) -> Vec<usize> {
        let mut coordinates = self.shape.to_vec();
        for extent in coordinates.iter_mut().rev() {
            (index, *extent) = (index / *extent, index % *extent);
        }
        coordinates
    }

    fn element(&self, index: usize) -> String {
        let (scalar, bits) = (self.found.scalar, self.found.bits(index));
        let mut text = format!("{:?}", self.coordinates(index));
        if self.shape.len() > 1 {
            text += &format!(" (index {index})");
        }
        if let Some(Judge { expected, .. }) = self.judge {
            let (own, value) = (expected.bits(index), expected.get(index));
            let rounded = if expected.scalar == scalar {
                own
            } else {
                scalar.nearest(value)
            };
            text += &format!(
                " expected {} ({}),",
                exact(expected.scalar, own),
                hex(scalar, rounded)
            );
        }
        let found = if self.is_poison(index) {
            "poison".to_owned()
        } else {
            exact(scalar, bits)
        };
        text += &format!(" found {found} ({})", hex(scalar, bits));
        if let Some(judge) = self.judge.filter(|_| !self.is_poison(index)) {
            let (error, gap) = judge.error(index, bits);
            if error.is_finite() && !self.layout.opaque {
                text += &format!("\noff by {}", rough(error));
                if scalar.is_float() {
                    text += &format!(" = {} ULP", rough(error / gap));
                }
                text += &format!("; tolerance: {}", judge.tolerance(index));
            }
        }
        let inputs: Vec<_> = (self.parallel_inputs())
            .map(|(name, input)| format!("{name} is {}", exact(input.scalar, input.bits(index))))
            .collect();
        if !inputs.is_empty() {
            text += &format!("\nat that index, {}", inputs.join(", "));
        }
        text
    }
}

fn line(text: &mut String, key: &str, value: &str) {
    let _ = write!(
        text,
        "\n  {key:<9} {}",
        value.replace('\n', "\n            ")
    );
}

fn tell(text: &mut String, findings: &[Finding]) {
    for Finding { pattern, help } in findings {
        line(text, "pattern:", pattern);
        if !help.is_empty() {
            line(text, "help:", help);
        }
    }
}

/// The report for an input that no longer holds what was uploaded.
pub(crate) fn changed_input(subject: &str, before: Values<'_>, after: Values<'_>) -> Diagnostic {
    let mut changed = (0..before.len()).filter(|&index| before.bits(index) != after.bits(index));
    let first = changed.next().unwrap_or_default();
    let [was, is] = [before, after].map(|values| {
        let bits = values.bits(first);
        format!(
            "{} ({})",
            exact(values.scalar, bits),
            hex(values.scalar, bits)
        )
    });
    let (count, len) = (changed.count() + 1, before.len());
    let mut text = format!("{subject} was modified: {count} of {len} elements changed");
    line(
        &mut text,
        "first:",
        &format!("[{first}] was {was}, is {is}"),
    );
    let help = "check the order of the bindings; a kernel that works in place needs `gpu.in_out`";
    line(&mut text, "help:", help);
    Diagnostic::new(text)
}

/// Adds to the `report` of a case that it passed when `output` and its like started as zeros.
pub(crate) fn note_needs_zeros(report: &mut Diagnostic, output: &str) {
    let cause = format!(
        "the case passes if `{output}` starts as zeros: the kernel reads it before writing it, or \
         leaves some of it unwritten"
    );
    report.push(Label::Cause, cause);
    report.push(
        Label::Help,
        "write it first; or, if callers must clear it, use `gpu.in_out`",
    );
}
