//! Makes a shader tell which of its statements run.
//!
//! An invocation collects its probes as bits in its own variables, and adds them to the buffer as
//! it ends. So a probe costs one instruction, however often it is passed.

use std::collections::HashSet;
use std::num::NonZeroU32;

use gputest_metadata::shader_map::{Branch, Probes};
use naga::BinaryOperator::{InclusiveOr, NotEqual};
use naga::{Block, Function, Handle, Module, ResourceBinding, ShaderStage, Span, Statement};

use super::edit::{self, Code, Global};
use crate::Unsupported;
use crate::builder::Types;
use crate::ir::{Compound, StatementKind, statements_within};

/// A shader with probes. Their numbers are the same whichever entry point is run.
pub struct Covered {
    /// The rewritten shader.
    pub module: Module,
    /// The storage buffer that takes a bit for each probe, in [`Self::words`] words.
    pub binding: ResourceBinding,
    /// What each bit means.
    pub probes: Probes,
}

impl Covered {
    /// How many words the bits of so many probes take.
    pub fn words(probes: &Probes) -> usize {
        probes.count.div_ceil(32).max(1)
    }
}

/// Adds probes to `original`, which was parsed from `source`.
pub fn cover(original: &Module, source: &str, entry_point: &str) -> Result<Covered, Unsupported> {
    let entry = edit::entry_index(original, entry_point)?;
    let mut module = original.clone();
    let types = Types::insert(&mut module.types);
    let mut prober = Prober {
        module,
        types,
        line_starts: line_starts(source),
        seen: Vec::new(),
        probes: Probes::default(),
    };

    // Render passes are not followed, so what only they use would pass for code that never ran.
    let for_compute = called_by(original, |stage| stage == ShaderStage::Compute);
    let for_others = called_by(original, |stage| stage != ShaderStage::Compute);
    for (handle, function) in original.functions.iter() {
        if for_compute.contains(&handle) || !for_others.contains(&handle) {
            prober.module.functions[handle] = prober.function(function);
        }
    }
    for (index, entry) in original.entry_points.iter().enumerate() {
        if entry.stage == ShaderStage::Compute {
            prober.module.entry_points[index].function = prober.function(&entry.function);
        }
    }

    let Prober {
        mut module,
        seen,
        mut probes,
        ..
    } = prober;
    probes.lines.sort_unstable();
    probes.lines.dedup();
    let word_count = NonZeroU32::new(Covered::words(&probes) as u32).unwrap_or(NonZeroU32::MIN);
    let (words, binding) = edit::add_words(&mut module, word_count);
    let function = &mut module.entry_points[entry].function;
    *function = edit::with_epilogue(function, types, &|code| publish(code, &seen, words));
    Ok(Covered {
        module,
        binding,
        probes,
    })
}

/// Adds the code that sets an invocation's bits in the buffer.
fn publish(code: &mut Code, seen: &[Global], words: Global) {
    for (index, &own) in (0..).zip(seen) {
        let bits = code.load_global(own);
        let has_any = code.binary_with_number(bits, NotEqual, 0);
        code.if_true(has_any, |code| {
            // Few invocations have anything new, and updates of one word would queue up.
            let known = code.load_element(words, index);
            let both = code.binary(known, InclusiveOr, bits);
            let is_new = code.binary(both, NotEqual, known);
            code.if_true(is_new, |code| code.set_bits(words, index, bits));
        });
    }
}

struct Prober {
    module: Module,
    types: Types,
    /// The offset in the source of each line.
    line_starts: Vec<usize>,
    /// The variables that hold an invocation's bits, 32 to each.
    seen: Vec<Global>,
    probes: Probes,
}

impl Prober {
    fn function(&mut self, function: &Function) -> Function {
        edit::rewritten(function, self.types, |code, body| {
            self.block(code, body, None);
        })
    }

    /// Adds the statements of `block`. They start under the probe `current`, if it is given.
    fn block(&mut self, code: &mut Code, block: &Block, mut current: Option<usize>) {
        for (statement, &span) in block.span_iter() {
            let lines = self.lines_of(&code.function, statement, span);
            if !lines.is_empty() {
                let probe = *current.get_or_insert_with(|| self.add_probe(code));
                self.probes
                    .lines
                    .extend(lines.iter().map(|&line| (line, probe)));
            }
            let StatementKind::Compound(compound) = StatementKind::of(statement) else {
                code.function.body.push(statement.clone(), span);
                continue;
            };
            match compound {
                Compound::Block(_) => {
                    code.copy(statement, span, |code, inner| {
                        self.block(code, inner, current)
                    });
                }
                Compound::Loop { .. } => {
                    code.copy(statement, span, |code, inner| self.block(code, inner, None));
                }
                Compound::If { .. } | Compound::Switch { .. } => {
                    self.choice(code, statement, span, lines.first().copied());
                }
            }
            if may_jump(compound) {
                current = None;
            }
        }
    }

    /// Adds an `if` or a `switch` that starts on `line`, with a probe in each of its arms.
    fn choice(&mut self, code: &mut Code, statement: &Statement, span: Span, line: Option<usize>) {
        // A case with several selectors is several cases, of which only the last may have a body.
        let mut falls_through = Vec::new();
        if let Statement::Switch { cases, .. } = statement {
            falls_through.extend(cases.iter().map(|case| case.fall_through));
        }
        let mut falls_through = falls_through.into_iter();

        let position = self.probes.branches.len();
        let mut arms = Vec::new();
        code.copy(statement, span, |code, arm| {
            let mut probe = None;
            if falls_through.next() != Some(true) {
                probe = Some(self.add_probe(code));
            }
            arms.extend(probe);
            self.block(code, arm, probe);
        });
        if let Some(line) = line {
            // It goes before the choices within it.
            self.probes.branches.insert(position, Branch { line, arms });
        }
    }

    fn add_probe(&mut self, code: &mut Code) -> usize {
        let probe = self.probes.count;
        self.probes.count += 1;
        if probe / 32 == self.seen.len() {
            self.seen
                .push(edit::add_private(&mut self.module, self.types));
        }
        let pointer = code.pointer(self.seen[probe / 32]);
        let before = code.load(pointer);
        let after = code.binary_with_number(before, InclusiveOr, 1 << (probe % 32));
        code.store(pointer, after);
        probe
    }

    /// The lines on which the statement, or each `let` that it evaluates, starts.
    fn lines_of(&self, function: &Function, statement: &Statement, span: Span) -> Vec<usize> {
        let mut spans = Vec::new();
        if let Statement::Emit(values) = statement {
            let named = values
                .clone()
                .filter(|value| function.named_expressions.contains_key(value));
            spans.extend(named.map(|value| function.expressions.get_span(value)));
        } else if !matches!(statement, Statement::Block(_)) {
            spans.push(span);
        }
        // What naga adds by itself has no place in the source.
        let ranges = spans.into_iter().filter_map(Span::to_range);
        ranges
            .map(|range| {
                self.line_starts
                    .partition_point(|&start| start <= range.start)
            })
            .collect()
    }
}

/// Whether what follows the statement can run less often than it does.
fn may_jump(compound: Compound<'_>) -> bool {
    let mut within = compound.blocks().into_iter().flat_map(statements_within);
    within.any(|statement| {
        matches!(
            statement,
            StatementKind::Return | StatementKind::Break | StatementKind::Continue
        )
    })
}

fn line_starts(source: &str) -> Vec<usize> {
    let after_breaks = source.match_indices('\n').map(|(offset, _)| offset + 1);
    std::iter::once(0).chain(after_breaks).collect()
}

/// The functions that the entry points of some stages call, at any depth.
fn called_by(
    module: &Module,
    is_wanted: impl Fn(ShaderStage) -> bool,
) -> HashSet<Handle<Function>> {
    let entries = module.entry_points.iter();
    let wanted = entries.filter(|entry| is_wanted(entry.stage));
    let mut unvisited: Vec<&Function> = wanted.map(|entry| &entry.function).collect();
    let mut called = HashSet::new();
    while let Some(caller) = unvisited.pop() {
        for statement in statements_within(&caller.body) {
            if let StatementKind::Call { function, .. } = statement
                && called.insert(function)
            {
                unvisited.push(&module.functions[function]);
            }
        }
    }
    called
}
