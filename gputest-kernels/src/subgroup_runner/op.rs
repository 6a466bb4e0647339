//! The operators of reductions and scans: their WGSL, their reference and their inputs.

use gputest_runtime::prelude::*;
use strum::{EnumIter, VariantArray};

use super::component::{ComponentType, float};
use super::inputs;
use super::value::{LaneType, Value};

/// Float terms are multiples of this, so that a detour through integers shows.
const UNIT: f64 = 0.25;

/// The factors that a float product has beside 1 and -1, as far as it stays exact.
const FACTORS: [f64; 12] = [
    3.0, 5.0, 0.5, 7.0, 2.0, 11.0, 13.0, 17.0, 19.0, 23.0, 29.0, 31.0,
];

/// What a reduction or a scan combines values with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param, EnumIter)]
pub enum FoldOp {
    /// The sum, which wraps for integers.
    Add,
    /// The product, which wraps for integers.
    Mul,
    /// The least value.
    Min,
    /// The greatest value.
    Max,
    /// The bitwise and.
    And,
    /// The bitwise or.
    Or,
    /// The bitwise exclusive or.
    Xor,
    /// 1 if no value is 0.
    LogicalAnd,
    /// 1 if any value is not 0.
    LogicalOr,
    /// 1 if an odd number of values are not 0.
    LogicalXor,
}

impl FoldOp {
    pub(crate) fn accepts(self, value_type: LaneType) -> bool {
        match self {
            Self::Add | Self::Mul | Self::Min | Self::Max => true,
            Self::And | Self::Or | Self::Xor => !value_type.scalar.is_float(),
            Self::LogicalAnd | Self::LogicalOr | Self::LogicalXor => value_type == LaneType::I32,
        }
    }

    /// `fold.wgsl`, and the definitions that it needs.
    pub(crate) fn wgsl(self, value_type: LaneType) -> String {
        let [lowest, highest] = value_type
            .scalar
            .range()
            .map(|end| format!("T({})", value_type.scalar.literal(end)));
        let (combine, identity) = match self {
            Self::Add => ("a + b", "T()"),
            Self::Mul => ("a * b", "T(S(1))"),
            Self::Min => ("min(a, b)", &*highest),
            Self::Max => ("max(a, b)", &*lowest),
            Self::And => ("a & b", "~T()"),
            Self::Or => ("a | b", "T()"),
            Self::Xor => ("a ^ b", "T()"),
            Self::LogicalAnd => ("T(holds(a) & holds(b))", "T(1)"),
            Self::LogicalOr => ("T(holds(a) | holds(b))", "T()"),
            Self::LogicalXor => ("T(holds(a) != holds(b))", "T()"),
        };
        format!(
            "alias fold_value = T;\n\
             fn fold_combine(a: T, b: T) -> T {{ return {combine}; }}\n\
             fn fold_identity() -> T {{ return {identity}; }}\n{}",
            crate::group_library::FOLD_WGSL
        )
    }

    fn identity(self, scalar: ComponentType) -> u64 {
        match self {
            Self::Add | Self::Or | Self::Xor | Self::LogicalOr | Self::LogicalXor => 0,
            Self::Mul | Self::LogicalAnd => scalar.number(1),
            Self::Min => scalar.range()[1],
            Self::Max => scalar.range()[0],
            Self::And => scalar.decode(u64::MAX),
        }
    }

    fn combine(self, scalar: ComponentType, a: u64, b: u64) -> u64 {
        match self {
            Self::Add if scalar.is_float() => float(f64::from_bits(a) + f64::from_bits(b)),
            Self::Mul if scalar.is_float() => float(f64::from_bits(a) * f64::from_bits(b)),
            Self::Add => scalar.decode(a.wrapping_add(b)),
            Self::Mul => scalar.decode(a.wrapping_mul(b)),
            Self::Min => std::cmp::min_by(a, b, |&a, &b| scalar.compare(a, b)),
            Self::Max => std::cmp::max_by(a, b, |&a, &b| scalar.compare(a, b)),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::LogicalAnd => u64::from(a != 0 && b != 0),
            Self::LogicalOr => u64::from(a != 0 || b != 0),
            Self::LogicalXor => u64::from((a != 0) != (b != 0)),
        }
    }

    /// The result for `values`; none if it depends on their order, which WGSL leaves open.
    pub(crate) fn fold(self, value_type: LaneType, values: &[Value]) -> Option<Value> {
        let scalar = value_type.scalar;
        let mut result = Value::default();
        for at in 0..value_type.components {
            let column = values.iter().map(|value| value[at]);
            if !self.is_exact(scalar, column.clone()) {
                return None;
            }
            result[at] = self.identity(scalar);
            for next in column {
                result[at] = self.combine(scalar, result[at], next);
            }
        }
        Some(result)
    }

    /// The results for `init` and the first 0, 1, 2 and so on of `values`, which must be exact.
    pub(crate) fn prefixes(
        self,
        value_type: LaneType,
        init: Option<Value>,
        values: &[Value],
    ) -> Vec<Value> {
        let mut all = vec![init.unwrap_or(value_type.value(|_| self.identity(value_type.scalar)))];
        for (before, value) in values.iter().enumerate() {
            all.push(
                value_type.value(|at| self.combine(value_type.scalar, all[before][at], value[at])),
            );
        }
        all
    }

    /// Whether no partial result of these operands can be rounded.
    fn is_exact(self, scalar: ComponentType, operands: impl Iterator<Item = u64>) -> bool {
        let sizes = operands.map(|operand| f64::from_bits(operand).abs());
        let needed: f64 = match self {
            Self::Add if scalar.is_float() => sizes.map(|size| size / UNIT).sum(),
            Self::Mul if scalar.is_float() => sizes.map(|size| size.max(size.recip())).product(),
            _ => return true,
        };
        needed <= exact_integers(scalar)
    }

    /// `count` values of which each can change the result. Any of them, with or without an
    /// [initial value](Self::init), fold exactly in any order.
    pub(crate) fn operands(self, value_type: LaneType, count: usize, rng: &mut Rng) -> Vec<Value> {
        let scalar = value_type.scalar;
        value_type.by_component(count, || match self {
            Self::Add if scalar.is_float() => terms(scalar, count, rng),
            Self::Mul if scalar.is_float() => factors(scalar, count, rng),
            Self::Add | Self::Xor => inputs::distinct(scalar, count, rng),
            // Mostly odd, or the product would soon be 0.
            Self::Mul => Vec::from_iter(
                (0..count).map(|_| scalar.random(rng) | u64::from(rng.below(count) > 0)),
            ),
            Self::Min | Self::Max => self.extremes(scalar, count, rng),
            Self::And => Vec::from_iter((0..count).map(|_| scalar.decode(!sparse(count, rng)))),
            Self::Or => Vec::from_iter((0..count).map(|_| scalar.decode(sparse(count, rng)))),
            Self::LogicalAnd | Self::LogicalOr | Self::LogicalXor => {
                let pattern = inputs::Votes::VARIANTS[rng.below(inputs::Votes::VARIANTS.len())];
                pattern.column(scalar, count, rng)
            }
        })
    }

    /// A value to start from, which is seldom the identity.
    pub(crate) fn init(self, value_type: LaneType, rng: &mut Rng) -> Value {
        value_type.value(|_| match self {
            Self::Add if value_type.scalar.is_float() => float(42.0),
            Self::Mul if value_type.scalar.is_float() => float(-3.0),
            Self::Mul => value_type.scalar.random(rng) | 1,
            Self::And => value_type.scalar.decode(!sparse(4, rng)),
            Self::Or => value_type.scalar.decode(sparse(4, rng)),
            Self::LogicalAnd | Self::LogicalOr | Self::LogicalXor => rng.bits() % 2,
            Self::Add | Self::Min | Self::Max | Self::Xor => value_type.scalar.random(rng),
        })
    }

    /// Distinct values for a minimum or a maximum. Half of the time they are sorted so that every
    /// lane changes the result of a scan.
    fn extremes(self, scalar: ComponentType, count: usize, rng: &mut Rng) -> Vec<u64> {
        let mut all = inputs::distinct(scalar, count, rng);
        if rng.below(2) == 0 {
            all.sort_by(|&left, &right| scalar.compare(left, right));
            if self == Self::Min {
                all.reverse();
            }
        }
        all
    }
}

/// A float holds every integer up to this.
fn exact_integers(scalar: ComponentType) -> f64 {
    // One short for f64, so that `is_exact` is itself not rounded.
    let bits = scalar.precision().unwrap_or(0).min(52);
    2f64.powi(bits as i32)
}

/// The terms of an exact float sum. They are as large as they can be, with a quarter of the exact
/// range left for an initial value.
fn terms(scalar: ComponentType, count: usize, rng: &mut Rng) -> Vec<u64> {
    let largest = (0.75 * exact_integers(scalar) / count as f64) as usize;
    let sizes = Vec::from_iter((0..count).map(|_| (1 + rng.below(largest)) as f64 * UNIT));
    signed(sizes, rng)
}

/// The factors of an exact float product, with room left for an initial value of up to 4.
fn factors(scalar: ComponentType, count: usize, rng: &mut Rng) -> Vec<u64> {
    let mut room = exact_integers(scalar) / 4.0;
    let mut sizes = Vec::new();
    for factor in FACTORS {
        room /= factor.max(factor.recip());
        if room < 1.0 {
            break;
        }
        sizes.push(factor);
    }
    sizes.resize(count, 1.0);
    rng.shuffle(&mut sizes);
    signed(sizes, rng)
}

/// Gives each of `sizes` a random sign.
fn signed(sizes: Vec<f64>, rng: &mut Rng) -> Vec<u64> {
    let mut components = Vec::with_capacity(sizes.len());
    for size in sizes {
        let is_positive = rng.below(2) == 0;
        components.push(float(if is_positive { size } else { -size }));
    }
    components
}

/// Bits of which about one in `count` is set, so that `count` such words do not fill up.
fn sparse(count: usize, rng: &mut Rng) -> u64 {
    let mut bits = u64::MAX;
    // Each round clears half of the bits that are left.
    for _ in 0..count.max(2).ilog2() {
        bits &= rng.bits();
    }
    bits
}

#[cfg(test)]
mod tests {
    use strum::IntoEnumIterator;

    use super::*;

    fn named(name: &str) -> LaneType {
        LaneType::parse_value(name).unwrap()
    }

    #[test]
    fn operands_are_exact_at_every_width_and_fit_their_type() {
        let rng = &mut Rng::new(2);
        for op in FoldOp::iter() {
            for value_type in LaneType::for_emulations() {
                if !op.accepts(value_type) {
                    continue;
                }
                for count in [1, 4, 32, 128, 768] {
                    let mut values = op.operands(value_type, count, rng);
                    values.push(op.init(value_type, rng));
                    let Some(result) = op.fold(value_type, &values) else {
                        panic!("{op:?} of {count} {value_type:?} is not exact");
                    };
                    values.push(result);
                    let words = value_type.pack(&values);
                    for (at, &value) in values.iter().enumerate() {
                        assert_eq!(value_type.unpack(&words, at), value);
                    }
                }
            }
        }
    }

    #[test]
    fn folds_wrap_and_respect_signs() {
        let fold = |op: FoldOp, name, values: &[i64]| {
            let value_type = named(name);
            let values = values
                .iter()
                .map(|value| value_type.value(|_| value_type.scalar.decode(value.cast_unsigned())));
            value_type.show(op.fold(value_type, &Vec::from_iter(values)).unwrap())
        };
        assert_eq!(fold(FoldOp::Add, "i16", &[32767, 2]), "-32767");
        assert_eq!(fold(FoldOp::Mul, "u16", &[256, 257]), "256");
        assert_eq!(
            [
                fold(FoldOp::Min, "i32", &[-1, 1]),
                fold(FoldOp::Min, "u32", &[-1, 1])
            ],
            ["-1", "1"]
        );
        assert_eq!(
            [fold(FoldOp::And, "u16", &[]), fold(FoldOp::Max, "f16", &[])],
            ["65535", "-65504.0"]
        );
        assert_eq!(
            [
                fold(FoldOp::LogicalXor, "i32", &[4, 0, -9, 2]),
                fold(FoldOp::LogicalAnd, "i32", &[4, 2])
            ],
            ["1", "1"]
        );
    }

    #[test]
    fn a_sum_that_could_round_has_no_expected_value() {
        let value_type = named("f16");
        let terms = [512.0, 0.25, -512.0].map(|term| value_type.value(|_| float(term)));
        assert_eq!(FoldOp::Add.fold(value_type, &terms), None);
    }
}
