//! Which of naga's statements touch memory, order it, or hold other statements.

use naga::{
    AtomicFunction, Barrier, Block, CooperativeData, Expression, Function, Handle, Range,
    Statement, SwitchCase,
};

use super::{RAY_QUERY, RAY_TRACING, Texel, Value};

/// What a statement does, as far as the sanitizer is concerned.
pub(crate) enum StatementKind<'a> {
    /// It evaluates these expressions.
    Emit(&'a Range<Expression>),
    /// It holds other statements.
    Compound(Compound<'a>),
    Call {
        function: Handle<Function>,
        arguments: &'a [Value],
        result: Option<Value>,
    },
    Return,
    Break,
    Continue,
    /// It waits for other invocations, and orders the memory that the flags name.
    Barrier(Barrier),
    /// It loads from workgroup memory, with a barrier on either side.
    UniformLoad {
        pointer: Value,
    },
    Write(Write),
    /// It touches no memory, and orders none.
    NoMemory,
    /// It touches memory in a way that has no instrumentation. The words name the construct.
    Unsupported(&'static str),
}

/// A statement that holds blocks.
#[derive(Clone, Copy)]
pub(crate) enum Compound<'a> {
    Block(&'a Block),
    If {
        condition: Value,
        accept: &'a Block,
        reject: &'a Block,
    },
    Switch {
        selector: Value,
        cases: &'a [SwitchCase],
    },
    Loop {
        body: &'a Block,
        continuing: &'a Block,
        break_if: Option<Value>,
    },
}

/// A statement that writes to memory.
#[derive(Clone, Copy)]
pub(crate) enum Write {
    Store {
        pointer: Value,
        value: Value,
    },
    /// An `atomicExchange`, whose `result` is the old value.
    Exchange {
        pointer: Value,
        value: Value,
        result: Option<Value>,
    },
    /// An atomic operation whose new value depends on the old one.
    Update {
        pointer: Value,
        result: Option<Value>,
        /// Whether it is an `atomicCompareExchangeWeak`.
        compares: bool,
    },
    Texel {
        texel: Texel,
        is_atomic: bool,
    },
    /// A store of a cooperative matrix.
    Matrix {
        matrix: Value,
        place: CooperativeData,
    },
}

impl<'a> StatementKind<'a> {
    pub fn of(statement: &'a Statement) -> Self {
        match *statement {
            Statement::Emit(ref values) => Self::Emit(values),
            Statement::Block(ref block) => Self::Compound(Compound::Block(block)),
            Statement::If {
                condition,
                ref accept,
                ref reject,
            } => Self::Compound(Compound::If {
                condition,
                accept,
                reject,
            }),
            Statement::Switch {
                selector,
                ref cases,
            } => Self::Compound(Compound::Switch { selector, cases }),
            Statement::Loop {
                ref body,
                ref continuing,
                break_if,
            } => Self::Compound(Compound::Loop {
                body,
                continuing,
                break_if,
            }),
            Statement::Call {
                function,
                ref arguments,
                result,
            } => Self::Call {
                function,
                arguments,
                result,
            },
            Statement::Return { .. } => Self::Return,
            Statement::Break => Self::Break,
            Statement::Continue => Self::Continue,
            Statement::ControlBarrier(barrier) => Self::Barrier(barrier),
            Statement::WorkGroupUniformLoad { pointer, result: _ } => Self::UniformLoad { pointer },
            Statement::Store { pointer, value } => Self::Write(Write::Store { pointer, value }),
            Statement::Atomic {
                pointer,
                fun,
                value,
                result,
            } => {
                if matches!(fun, AtomicFunction::Exchange { compare: None }) {
                    Self::Write(Write::Exchange {
                        pointer,
                        value,
                        result,
                    })
                } else {
                    let compares = matches!(fun, AtomicFunction::Exchange { .. });
                    Self::Write(Write::Update {
                        pointer,
                        result,
                        compares,
                    })
                }
            }
            Statement::CooperativeStore { target, data } => Self::Write(Write::Matrix {
                matrix: target,
                place: data,
            }),
            Statement::ImageStore {
                image,
                coordinate,
                array_index,
                value: _,
            }
            | Statement::ImageAtomic {
                image,
                coordinate,
                array_index,
                fun: _,
                value: _,
            } => Self::Write(Write::Texel {
                texel: Texel {
                    image,
                    coordinate,
                    layer: array_index,
                    level: None,
                    sample: None,
                },
                is_atomic: matches!(statement, Statement::ImageAtomic { .. }),
            }),

            // This fence waits for no other invocation, so accesses on either side can still race.
            Statement::MemoryBarrier(_) => Self::NoMemory,
            // Subgroup operations exchange values, and order no memory.
            Statement::SubgroupBallot { .. }
            | Statement::SubgroupCollectiveOperation { .. }
            | Statement::SubgroupGather { .. } => Self::NoMemory,
            #[cfg(naga_since = "31")]
            Statement::SubgroupBallotFindBit { .. } => Self::NoMemory,
            Statement::Kill => Self::NoMemory,
            #[cfg(naga_since = "31")]
            Statement::DebugPrintf { .. } => Self::NoMemory,

            Statement::RayQuery { .. } => Self::Unsupported(RAY_QUERY),
            Statement::RayPipelineFunction(_) => Self::Unsupported(RAY_TRACING),
            #[cfg(naga_since = "31")]
            Statement::HitObject { .. } => Self::Unsupported(RAY_TRACING),
        }
    }
}

impl<'a> Compound<'a> {
    /// The blocks that it holds, in the order of the source.
    pub fn blocks(self) -> Vec<&'a Block> {
        match self {
            Self::Block(block) => vec![block],
            Self::If { accept, reject, .. } => vec![accept, reject],
            Self::Switch { cases, .. } => cases.iter().map(|case| &case.body).collect(),
            Self::Loop {
                body, continuing, ..
            } => vec![body, continuing],
        }
    }

    pub fn is_loop(self) -> bool {
        match self {
            Self::Loop { .. } => true,
            Self::Block(_) | Self::If { .. } | Self::Switch { .. } => false,
        }
    }

    /// Makes the same statement, with each of its blocks replaced by what `replace` gives for it.
    pub fn with_blocks<E>(
        self,
        mut replace: impl FnMut(&Block) -> Result<Block, E>,
    ) -> Result<Statement, E> {
        let statement = match self {
            Self::Block(block) => Statement::Block(replace(block)?),
            Self::If {
                condition,
                accept,
                reject,
            } => Statement::If {
                condition,
                accept: replace(accept)?,
                reject: replace(reject)?,
            },
            Self::Switch { selector, cases } => {
                let mut new_cases = Vec::new();
                for case in cases {
                    new_cases.push(SwitchCase {
                        body: replace(&case.body)?,
                        ..*case
                    });
                }
                Statement::Switch {
                    selector,
                    cases: new_cases,
                }
            }
            Self::Loop {
                body,
                continuing,
                break_if,
            } => Statement::Loop {
                body: replace(body)?,
                continuing: replace(continuing)?,
                break_if,
            },
        };
        Ok(statement)
    }
}

/// All the statements of a block, at any depth.
pub(crate) fn statements_within(block: &Block) -> Vec<StatementKind<'_>> {
    let mut found = Vec::new();
    let mut unvisited = vec![block];
    while let Some(block) = unvisited.pop() {
        for statement in block {
            let kind = StatementKind::of(statement);
            if let StatementKind::Compound(compound) = kind {
                unvisited.extend(compound.blocks());
            }
            found.push(kind);
        }
    }
    found
}
