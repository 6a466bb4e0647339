//! Which of naga's expressions read memory, or lead to a part of it.

use naga::{
    Constant, CooperativeData, Expression, GlobalVariable, Handle, LocalVariable, Scalar,
    SwizzleComponent, Type,
};

use super::{RAY_QUERY, Value};

/// What an expression does, as far as the sanitizer is concerned.
#[derive(Clone, Copy)]
pub(crate) enum ExpressionKind<'a> {
    /// It names a variable, an argument or a constant.
    Name(Name),
    /// It is `base[index]`, where `base` is a pointer or a value.
    ComputedIndex {
        base: Value,
        index: Value,
    },
    /// It is a member of `base`, or an element whose index is a constant.
    FixedIndex {
        base: Value,
        index: u32,
    },
    Swizzle {
        vector: Value,
        components: &'a [SwizzleComponent],
    },
    ArrayLength {
        array: Value,
    },
    Load {
        pointer: Value,
    },
    /// It loads a cooperative matrix.
    MatrixLoad(CooperativeData),
    TexelLoad(Texel),
    /// It touches no memory, or none that a shader can miss or write.
    NoMemory,
    /// It reads memory in a way that has no instrumentation. The words name the construct.
    Unsupported(&'static str),
}

/// All that picks one texel of a texture.
#[derive(Clone, Copy)]
pub(crate) struct Texel {
    pub image: Value,
    pub coordinate: Value,
    pub layer: Option<Value>,
    pub level: Option<Value>,
    pub sample: Option<Value>,
}

/// What an expression can name.
#[derive(Clone, Copy)]
pub(crate) enum Name {
    Global(Handle<GlobalVariable>),
    Local(Handle<LocalVariable>),
    /// The function's argument at this position.
    Argument(u32),
    Constant(Handle<Constant>),
}

impl<'a> ExpressionKind<'a> {
    pub fn of(expression: &'a Expression) -> Self {
        match *expression {
            Expression::GlobalVariable(global) => Self::Name(Name::Global(global)),
            Expression::LocalVariable(local) => Self::Name(Name::Local(local)),
            Expression::FunctionArgument(position) => Self::Name(Name::Argument(position)),
            Expression::Constant(constant) => Self::Name(Name::Constant(constant)),
            Expression::Access { base, index } => Self::ComputedIndex { base, index },
            Expression::AccessIndex { base, index } => Self::FixedIndex { base, index },
            Expression::Swizzle {
                size,
                vector,
                ref pattern,
            } => Self::Swizzle {
                vector,
                components: &pattern[..size as usize],
            },
            Expression::ArrayLength(array) => Self::ArrayLength { array },
            Expression::Load { pointer } => Self::Load { pointer },
            Expression::CooperativeLoad {
                columns: _,
                rows: _,
                role: _,
                data,
            } => Self::MatrixLoad(data),
            Expression::ImageLoad {
                image,
                coordinate,
                array_index,
                sample,
                level,
            } => Self::TexelLoad(Texel {
                image,
                coordinate,
                layer: array_index,
                level,
                sample,
            }),

            Expression::Literal(_)
            | Expression::Override(_)
            | Expression::ZeroValue(_)
            | Expression::Compose { .. }
            | Expression::Splat { .. }
            | Expression::Unary { .. }
            | Expression::Binary { .. }
            | Expression::Select { .. }
            | Expression::Derivative { .. }
            | Expression::Relational { .. }
            | Expression::Math { .. }
            | Expression::As { .. }
            | Expression::CooperativeMultiplyAdd { .. } => Self::NoMemory,
            #[cfg(naga_since = "31")]
            Expression::Bitcast { .. } => Self::NoMemory,
            // It asks for a texture's size or the like, and reads no texel.
            Expression::ImageQuery { .. } => Self::NoMemory,
            // A sampler defines what lies past the edge, and no dispatch can write what it samples.
            Expression::ImageSample { .. } => Self::NoMemory,
            // Each of these is the result of a statement, and is checked as that statement.
            Expression::CallResult(_)
            | Expression::AtomicResult { .. }
            | Expression::WorkGroupUniformLoadResult { .. }
            | Expression::SubgroupBallotResult
            | Expression::SubgroupOperationResult { .. }
            | Expression::RayQueryProceedResult => Self::NoMemory,

            Expression::RayQueryGetIntersection { .. }
            | Expression::RayQueryVertexPositions { .. } => Self::Unsupported(RAY_QUERY),
            #[cfg(naga_since = "31")]
            Expression::HitObjectQuery { .. } => Self::Unsupported(super::RAY_TRACING),
        }
    }
}

/// The expression that converts a scalar to the type `target`.
pub(crate) fn conversion(value: Value, target: Scalar) -> Expression {
    cfg_select! {
        naga_since = "31" => Expression::As { expr: value, target },
        _ => Expression::As { expr: value, kind: target.kind, convert: Some(target.width) },
    }
}

/// Whether the [bits](bits_of_float) of an `f64` are a `vec2<u32>`. If not, they are a `u64`.
pub(crate) const DOUBLE_IS_CAST_TO_A_PAIR: bool = cfg!(naga_since = "31");

/// The expression for the bits of a float, in the type `words` where naga lets that be chosen.
pub(crate) fn bits_of_float(value: Value, words: Handle<Type>) -> Expression {
    cfg_select! {
        naga_since = "31" => Expression::Bitcast { expr: value, ty: words },
        _ => {
            let _ = words;
            Expression::As { expr: value, kind: naga::ScalarKind::Uint, convert: None }
        }
    }
}

/// The type that an expression of the sanitizer's own library names, if it names one.
///
/// Only the library's expressions come here, and never a user's. If it starts to use another
/// variant that holds a type, that handle stays wrong and the unit tests' modules fail to validate.
pub(crate) fn library_type_mut(expression: &mut Expression) -> Option<&mut Handle<Type>> {
    if let Expression::ZeroValue(ty)
    | Expression::Compose { ty, .. }
    | Expression::AtomicResult { ty, .. }
    | Expression::SubgroupOperationResult { ty } = expression
    {
        return Some(ty);
    }
    // Before 31, a bitcast is an `As`, which names no type.
    #[cfg(naga_since = "31")]
    if let Expression::Bitcast { ty, .. } = expression {
        return Some(ty);
    }
    None
}
