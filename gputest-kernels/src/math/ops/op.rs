//! An operation, and the ways to describe one.

use gputest_runtime::prelude::*;

use crate::bound::interval::Interval;
use crate::math::judge::prefilter::prefilter;
use crate::math::judge::shader::{Call, CallResult, CallValueType, RowMapping};
use crate::math::judge::{Freedoms, Subject, ValueShape};
use crate::math::word::Word;

pub(super) const SCALAR_AND_VECTORS: &[ValueShape] = &[
    ValueShape::SCALAR,
    ValueShape::vector(2),
    ValueShape::vector(3),
    ValueShape::vector(4),
];

/// No operation takes more scalars than those of two 4x4 matrices.
const MAX_ARGUMENTS: usize = 32;

type MakeSubject = Box<dyn Fn(Word, ValueShape) -> Subject<'static> + Send + Sync>;

/// An operation is one of WGSL's operators, builtins or conversions.
pub struct MathOp {
    pub name: &'static str,
    pub types: &'static [Word],
    /// The simplest shape comes first.
    pub shapes: Vec<ValueShape>,
    /// This gives the features that it needs in each type, apart from `SHADER_F16`.
    pub features: fn(Word) -> wgpu::Features,
    /// This gives the rows of arguments that matter to it in each type, and that samples would miss.
    pub extra_rows: Box<dyn Fn(Word) -> Vec<u32> + Send + Sync>,
    make_subject: MakeSubject,
}

impl MathOp {
    /// Returns the operation in one of its types and shapes.
    pub fn subject(&self, float: Word, shape: ValueShape) -> Subject<'static> {
        (self.make_subject)(float, shape)
    }

    /// Makes an operation that exists in both float types, and needs no feature.
    pub(super) fn new(
        name: &'static str,
        shapes: &[ValueShape],
        make_subject: impl Fn(Word, ValueShape) -> Subject<'static> + Send + Sync + 'static,
    ) -> Self {
        Self {
            name,
            types: &[Word::F32, Word::F16],
            shapes: shapes.to_vec(),
            features: |_| wgpu::Features::empty(),
            extra_rows: Box::new(|_| Vec::new()),
            make_subject: Box::new(make_subject),
        }
    }

    /// Makes a sweep try this cheaper part of each interval first.
    pub(super) fn with_inner_interval(
        self,
        inner_interval: impl Fn(f64) -> Interval + Copy + Send + Sync + 'static,
    ) -> Self {
        self.for_sweeps(move |subject| {
            let surely_allowed = move |argument| [inner_interval(argument)];
            let float = Word::F32;
            subject.prefilter = Some(prefilter(float, [float], Freedoms::WGSL, surely_allowed));
        })
    }

    /// Tells a sweep that it [is smooth](Subject::is_smooth).
    pub(super) fn smooth(self) -> Self {
        self.for_sweeps(|subject| subject.is_smooth = true)
    }

    /// Changes its subject for one `f32`, which is the only form that is swept.
    fn for_sweeps(
        mut self,
        change: impl Fn(&mut Subject<'static>) + Send + Sync + 'static,
    ) -> Self {
        let make_plain_subject = self.make_subject;
        self.make_subject = Box::new(move |float, shape| {
            let mut subject = make_plain_subject(float, shape);
            if float == Word::F32 && shape == ValueShape::SCALAR {
                change(&mut subject);
            }
            subject
        });
        self
    }

    pub(super) fn only_in(mut self, types: &'static [Word]) -> Self {
        self.types = types;
        self
    }

    pub(super) fn with_features(mut self, features: fn(Word) -> wgpu::Features) -> Self {
        self.features = features;
        self
    }

    pub(super) fn with_extra_rows(
        mut self,
        extra_rows: impl Fn(Word) -> Vec<u32> + Send + Sync + 'static,
    ) -> Self {
        self.extra_rows = Box::new(extra_rows);
        self
    }
}

/// Makes the subject of an expression that treats each component of a value of `shape` on its own.
///
/// Each of `results` is a type, and the WGSL that gets the result from the expression's value `r`.
pub(super) fn on_components<const N: usize, const M: usize>(
    expression: &str,
    shape: ValueShape,
    argument_types: [Word; N],
    results: [(Word, &'static str); M],
    formula: impl Fn([Interval; N]) -> [Interval; M] + Copy + Sync + 'static,
) -> Subject<'static> {
    let call_results = results.map(|(word, expression)| CallResult {
        value_type: CallValueType::scalar(word),
        expression,
    });
    let call = Call {
        source: String::new(),
        expression: expression.to_owned(),
        arguments: argument_types.map(CallValueType::scalar).into(),
        results: call_results.into(),
        // Each component is a row of its own, so one formula serves every shape.
        row_mapping: RowMapping::PerInvocation(shape.len()),
    };
    let mut subject = Subject::new(call, move |row, allowed| {
        let mut arguments = [argument_types[0].loaded(row[0]); N];
        for index in 1..N {
            arguments[index] = argument_types[index].loaded(row[index]);
        }
        allowed[..M].copy_from_slice(&formula(arguments));
    });
    // Only a function of one argument can be swept. The `const` saves compiling the others' loops.
    if const { N == 1 } {
        let result_types = results.map(|(word, _)| word);
        let surely_allowed = move |argument| formula([argument_types[0].loaded(argument); N]);
        subject.prefilter = Some(prefilter(
            argument_types[0],
            result_types,
            Freedoms::WGSL,
            surely_allowed,
        ));
    }
    subject
}

/// Makes the subject of a call on whole vectors or matrices. The formula is given their scalars,
/// one argument after another.
pub(super) fn on_values(
    call: Call,
    formula: impl Fn(&[Interval], &mut [Interval]) + Sync + 'static,
) -> Subject<'static> {
    let argument_types = call.argument_words();
    Subject::new(call, move |row, allowed| {
        // An array of fixed size saves an allocation for each row.
        let mut arguments = [argument_types[0].loaded(row[0]); MAX_ARGUMENTS];
        for index in 1..row.len() {
            arguments[index] = argument_types[index].loaded(row[index]);
        }
        formula(&arguments[..row.len()], allowed);
    })
}

/// Makes a call with one result, in which every scalar is of the type `word`.
pub(super) fn simple_call(
    expression: &str,
    word: Word,
    argument_shapes: &[ValueShape],
    result_shape: ValueShape,
) -> Call {
    let value_type = |shape| CallValueType { word, shape };
    Call {
        source: String::new(),
        expression: expression.to_owned(),
        arguments: argument_shapes.iter().copied().map(value_type).collect(),
        results: vec![CallResult {
            value_type: value_type(result_shape),
            expression: "r",
        }],
        row_mapping: RowMapping::PerInvocation(1),
    }
}
