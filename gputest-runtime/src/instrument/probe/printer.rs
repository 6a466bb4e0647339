//! Collecting what shaders print, and the assertions that fail in them.

use std::sync::{Arc, Mutex};

use fish_printf::{Arg, ToArg};
use gputest_metadata::diagnostic::{Diagnostic, Label};
use gputest_metadata::outcome::{Failure, FailureKind};
use gputest_sanitizer::printing::{ArgumentType, Call};
use gputest_sanitizer::probes::{ASSERTIONS, Entry, PRINT_JOURNAL, PRINTS};

use super::rewritten::{Probed, Rewrite, RewrittenPipelines};
use crate::device::{Context, Readback, upload};
use crate::dispatch::Dispatch;
use crate::instrument::findings::FindingsBuffer;
use crate::reflect::EntryPoint;
use crate::support::{Caller, lock};

/// How many failed assertions a report lists, after its first.
const MOST_LISTED: usize = 3;

/// Follows the dispatches that print in one run of a test's body, on all of its devices.
#[derive(Default)]
pub(crate) struct Printer(Mutex<State>);

#[derive(Default)]
struct State {
    /// One for each device.
    journals: Vec<FindingsBuffer>,
    /// An entry's parameter is its dispatch's index here.
    dispatches: Vec<(Arc<EntryPoint>, Option<Caller>)>,
    /// Why some dispatch has run without its prints.
    gap: Option<String>,
}

/// What one call has said in one invocation.
struct Line<'a> {
    entry_point: &'a EntryPoint,
    caller: Option<Caller>,
    call: &'a Call,
    entry: Entry<'a>,
}

impl Printer {
    /// Gives `None` if the dispatch is to run as it was written.
    pub(in crate::instrument) fn apply(
        &self,
        context: &Arc<Context>,
        encoder: &mut wgpu::CommandEncoder,
        dispatch: &Dispatch,
        pipelines: &RewrittenPipelines,
    ) -> Result<Option<Probed>, Failure> {
        if dispatch.entry_point.shader.prints().is_empty() {
            return Ok(None);
        }
        let rewritten = match pipelines.get(context, &dispatch.entry_point, Rewrite::Print)? {
            Ok(rewritten) => rewritten,
            Err(reason) => {
                self.add_gap(reason);
                return Ok(None);
            }
        };
        let mut state = lock(&self.0);
        let known = state.journals.iter().find(|it| it.is_on(context));
        let buffer = match known {
            Some(journal) => journal.buffer.clone(),
            None => {
                let journal = FindingsBuffer::new(context, PRINT_JOURNAL.size())?;
                state.journals.push_mut(journal).buffer.clone()
            }
        };
        // A write to the queue would come before all the dispatches of this submission.
        let index = (state.dispatches.len() as u32).to_le_bytes();
        let index = upload::with_data(context, &index, index.len())?;
        for channel in [PRINTS, ASSERTIONS] {
            let offset = 4 * u64::from(PRINT_JOURNAL.parameter_word(channel));
            encoder.copy_buffer_to_buffer(&index, 0, &buffer, offset, index.size());
        }
        let entry_point = Arc::clone(&dispatch.entry_point);
        state.dispatches.push((entry_point, dispatch.caller));
        Ok(Some(rewritten.in_place_of(dispatch, buffer)))
    }

    /// Notes that a dispatch has run without its prints and assertions, for this reason.
    pub fn add_gap(&self, reason: String) {
        lock(&self.0).gap.get_or_insert(reason);
    }

    /// Reads what has been left on the device of `readback`, which is about to be destroyed.
    pub fn save(&self, readback: &Readback) {
        for journal in &mut lock(&self.0).journals {
            journal.save(readback);
        }
    }

    /// Adds what was printed to `printed`. It fails if an assertion has, or could not be checked.
    pub fn finish(&self, readback: &Readback, printed: &mut Vec<String>) -> Result<(), Failure> {
        let state = std::mem::take(&mut *lock(&self.0));
        if let Some(reason) = &state.gap {
            let headline =
                format!("a shader's `debugPrintf` and `debugAssert` cannot run: {reason}");
            return Err(Failure::new(FailureKind::Setup, headline));
        }
        let mut verdict = Ok(());
        for journal in &state.journals {
            let words = journal.read(readback)?;
            let (lines, dropped) = state.lines(&words, PRINTS);
            printed.extend(lines.iter().map(Line::text));
            if dropped > 0 {
                printed.push(format!(
                    "{dropped} more lines of `debugPrintf` were dropped: print under a condition"
                ));
            }
            let (failed, dropped) = state.lines(&words, ASSERTIONS);
            if let [first, others @ ..] = &failed[..] {
                verdict = verdict.and(Err(assertion_failure(first, others, dropped)));
            }
        }
        verdict
    }
}

impl State {
    /// The lines of a channel by dispatch and invocation, and how many more it has dropped.
    fn lines<'a>(&'a self, words: &'a [u32], channel: u32) -> (Vec<Line<'a>>, usize) {
        let (mut entries, dropped) = PRINT_JOURNAL.read(words, channel);
        // The sort is stable, so the lines of one invocation keep their order.
        entries.sort_by_key(|entry| {
            let [x, y, z] = entry.invocation;
            (entry.parameter, z, y, x)
        });
        let line_of = |entry: Entry<'a>| {
            let (entry_point, caller) = self.dispatches.get(entry.parameter as usize)?;
            Some(Line {
                call: entry_point.shader.prints().get(entry.site)?,
                entry_point,
                caller: *caller,
                entry,
            })
        };
        (entries.into_iter().filter_map(line_of).collect(), dropped)
    }
}

impl Line<'_> {
    fn text(&self) -> String {
        let (place, _) = self.entry_point.shader.quote(self.call.bytes.clone());
        let [x, y, z] = self.entry.invocation;
        format!("{place} ({x}, {y}, {z}): {}", self.message())
    }

    /// The format with its values, or else the code of the call.
    fn message(&self) -> String {
        if self.call.is_assertion && self.call.format.is_empty() {
            return self.entry_point.shader.quote(self.call.bytes.clone()).1;
        }
        let pairs = self.entry.payload.as_chunks().0;
        let values = std::iter::zip(&self.call.arguments, pairs);
        let mut values: Vec<_> = values.map(|(&ty, &words)| value(ty, words)).collect();
        let mut message = String::new();
        // The format was checked against these types when the shader was read.
        fish_printf::printf_c_locale(&mut message, self.call.format.as_str(), &mut values).ok();
        message
    }
}

fn value(ty: ArgumentType, [low, high]: [u32; 2]) -> Arg<'static> {
    let both = u64::from(high) << u32::BITS | u64::from(low);
    match ty {
        ArgumentType::I32 => low.cast_signed().to_arg(),
        ArgumentType::U32 => low.to_arg(),
        ArgumentType::I64 => both.cast_signed().to_arg(),
        ArgumentType::U64 => both.to_arg(),
        ArgumentType::F16 | ArgumentType::F32 => f32::from_bits(low).to_arg(),
        ArgumentType::F64 => f64::from_bits(both).to_arg(),
    }
}

fn assertion_failure(first: &Line<'_>, others: &[Line<'_>], dropped: usize) -> Failure {
    let entry_point = first.entry_point;
    let (place, _) = entry_point.shader.quote(first.call.bytes.clone());
    let mut report = Diagnostic::new(format!(
        "an assertion fails at {place}: {}",
        first.message()
    ));
    let invocation = entry_point.describe_invocation(first.entry.invocation);
    report.push(Label::First, invocation);
    if !others.is_empty() {
        let listed = others.iter().take(MOST_LISTED).map(Line::text);
        let listed = listed.collect::<Vec<_>>().join("\n");
        let count = 1 + others.len() + dropped;
        let note = format!("assertions have failed {count} times, also here:\n{listed}");
        report.push(Label::Note, note);
    }
    report.location = first.caller.map(ToString::to_string);
    Failure::of(FailureKind::WrongValue, report)
}
