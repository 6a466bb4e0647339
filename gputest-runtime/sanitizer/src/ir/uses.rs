//! The values that naga's expressions and statements take.
//!
//! Unlike the rest of this module, these lists need not be complete. A value with a use that is not
//! listed counts as surely used.
#![expect(
    clippy::wildcard_enum_match_arm,
    reason = "a variant that is passed over can only make a check stricter"
)]

use naga::{AtomicFunction, BinaryOperator, Expression, MathFunction, Statement};

use super::Value;

/// The values that an expression is computed from.
pub(crate) fn operands(expression: &Expression) -> Vec<Value> {
    match *expression {
        Expression::Compose { ref components, .. } => components.clone(),
        Expression::Access { base, index } => vec![base, index],
        Expression::AccessIndex { base, .. } => vec![base],
        Expression::Load { pointer } => vec![pointer],
        Expression::Splat { value, .. } => vec![value],
        Expression::Swizzle { vector, .. } => vec![vector],
        Expression::Unary { expr, .. } | Expression::As { expr, .. } => vec![expr],
        #[cfg(naga_since = "31")]
        Expression::Bitcast { expr, .. } => vec![expr],
        Expression::Binary { left, right, .. } => vec![left, right],
        Expression::Relational { argument, .. } => vec![argument],
        Expression::Select {
            condition,
            accept,
            reject,
        } => vec![condition, accept, reject],
        Expression::Math {
            arg,
            arg1,
            arg2,
            arg3,
            ..
        } => [Some(arg), arg1, arg2, arg3]
            .into_iter()
            .flatten()
            .collect(),
        _ => Vec::new(),
    }
}

/// The values that a statement takes.
pub(crate) fn consumed(statement: &Statement) -> Vec<Value> {
    match *statement {
        Statement::Store { pointer, value } | Statement::Atomic { pointer, value, .. } => {
            vec![pointer, value]
        }
        Statement::ImageStore {
            coordinate, value, ..
        } => vec![coordinate, value],
        Statement::If { condition, .. } => vec![condition],
        Statement::Switch { selector, .. } => vec![selector],
        Statement::Call { ref arguments, .. } => arguments.clone(),
        Statement::Return { value } => value.into_iter().collect(),
        _ => Vec::new(),
    }
}

/// The values with which an atomic tries to improve on what is there: those of a minimum, a maximum
/// or a compare-exchange.
pub(crate) fn proposals(function: AtomicFunction, value: Value) -> Vec<Value> {
    match function {
        AtomicFunction::Min | AtomicFunction::Max => vec![value],
        AtomicFunction::Exchange {
            compare: Some(expected),
        } => vec![expected, value],
        _ => Vec::new(),
    }
}

/// The operator of a comparison.
pub(crate) fn comparison(expression: &Expression) -> Option<BinaryOperator> {
    use BinaryOperator::{Equal, Greater, GreaterEqual, Less, LessEqual, NotEqual};
    match *expression {
        Expression::Binary {
            op: op @ (Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual),
            ..
        } => Some(op),
        _ => None,
    }
}

/// For `&` and `|` on booleans, the value of one operand for which the other decides the result.
pub(crate) fn neutral_truth(expression: &Expression) -> Option<bool> {
    use BinaryOperator::{And, InclusiveOr, LogicalAnd, LogicalOr};
    match *expression {
        Expression::Binary {
            op: And | LogicalAnd,
            ..
        } => Some(true),
        Expression::Binary {
            op: InclusiveOr | LogicalOr,
            ..
        } => Some(false),
        _ => None,
    }
}

/// Whether each component of its result comes from the same component of its operands, given that
/// those are vectors of its size or scalars.
pub(crate) fn keeps_components(expression: &Expression) -> bool {
    use MathFunction::{Abs, Clamp, Exp, Fma, Max, Min, Mix, Sqrt};
    match *expression {
        Expression::Unary { .. }
        | Expression::Binary { .. }
        | Expression::As { .. }
        | Expression::Select { .. } => true,
        #[cfg(naga_since = "31")]
        Expression::Bitcast { .. } => true,
        Expression::Math { fun, .. } => {
            matches!(fun, Abs | Clamp | Exp | Fma | Max | Min | Mix | Sqrt)
        }
        _ => false,
    }
}

pub(crate) fn is_mask(expression: &Expression) -> bool {
    matches!(
        expression,
        Expression::Binary {
            op: BinaryOperator::And,
            ..
        }
    )
}

/// Whether an expression is a literal or a named constant.
pub(crate) fn is_constant(expression: &Expression) -> bool {
    matches!(
        expression,
        Expression::Literal(_) | Expression::ZeroValue(_) | Expression::Constant(_)
    )
}

pub(crate) fn is_zero(expression: &Expression) -> bool {
    use naga::Literal::{I32, U32};
    matches!(
        expression,
        Expression::Literal(I32(0) | U32(0)) | Expression::ZeroValue(_)
    )
}
