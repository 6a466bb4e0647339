//! The operators of reductions and scans: their WGSL, their reference and their inputs.

use gputest_runtime::prelude::*;

use super::inputs;
use super::scalar::{Scalar, float};
use super::value::{Type, Value};
use crate::param::listed;

/// Float terms are multiples of this, so that a detour through integers shows.
const UNIT: f64 = 0.25;

/// The factors that a float product has beside 1 and -1, as far as it stays exact.
const FACTORS: [f64; 12] = [
    3.0, 5.0, 0.5, 7.0, 2.0, 11.0, 13.0, 17.0, 19.0, 23.0, 29.0, 31.0,
];

listed! {
    /// What a reduction or a scan combines values with.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
    pub enum Op {
        /// Wraps for integers.
        Add,
        /// Wraps for integers.
        Mul,
        /// The least.
        Min,
        /// The greatest.
        Max,
        /// Bitwise.
        And,
        /// Bitwise.
        Or,
        /// Bitwise.
        Xor,
        /// 1 if no value is 0.
        LogicalAnd,
        /// 1 if any value is not 0.
        LogicalOr,
        /// 1 if an odd number of values are not 0.
        LogicalXor,
    }
}

use Op::{Add, And, LogicalAnd, LogicalOr, LogicalXor, Max, Min, Mul, Or, Xor};

impl Op {
    pub(crate) fn accepts(self, of: Type) -> bool {
        match self {
            Add | Mul | Min | Max => true,
            And | Or | Xor => !of.scalar.is_float(),
            LogicalAnd | LogicalOr | LogicalXor => of == Type::I32,
        }
    }

    /// `fold.wgsl`, and the definitions that it needs.
    pub(crate) fn wgsl(self, of: Type) -> String {
        let [lowest, highest] = of
            .scalar
            .range()
            .map(|end| format!("T({})", of.scalar.literal(end)));
        let (combine, identity) = match self {
            Add => ("a + b", "T()"),
            Mul => ("a * b", "T(S(1))"),
            Min => ("min(a, b)", &*highest),
            Max => ("max(a, b)", &*lowest),
            And => ("a & b", "~T()"),
            Or => ("a | b", "T()"),
            Xor => ("a ^ b", "T()"),
            LogicalAnd => ("T(holds(a) & holds(b))", "T(1)"),
            LogicalOr => ("T(holds(a) | holds(b))", "T()"),
            LogicalXor => ("T(holds(a) != holds(b))", "T()"),
        };
        format!(
            "alias fold_value = T;\n\
             fn fold_combine(a: T, b: T) -> T {{ return {combine}; }}\n\
             fn fold_identity() -> T {{ return {identity}; }}\n{}",
            crate::group_library::FOLD_WGSL
        )
    }

    fn identity(self, scalar: Scalar) -> u64 {
        match self {
            Add | Or | Xor | LogicalOr | LogicalXor => 0,
            Mul | LogicalAnd => scalar.number(1),
            Min => scalar.range()[1],
            Max => scalar.range()[0],
            And => scalar.decode(u64::MAX),
        }
    }

    fn combine(self, scalar: Scalar, a: u64, b: u64) -> u64 {
        match self {
            Add if scalar.is_float() => float(f64::from_bits(a) + f64::from_bits(b)),
            Mul if scalar.is_float() => float(f64::from_bits(a) * f64::from_bits(b)),
            Add => scalar.decode(a.wrapping_add(b)),
            Mul => scalar.decode(a.wrapping_mul(b)),
            Min => std::cmp::min_by(a, b, |&a, &b| scalar.compare(a, b)),
            Max => std::cmp::max_by(a, b, |&a, &b| scalar.compare(a, b)),
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            LogicalAnd => u64::from(a != 0 && b != 0),
            LogicalOr => u64::from(a != 0 || b != 0),
            LogicalXor => u64::from((a != 0) != (b != 0)),
        }
    }

    /// The result for `values`; none if it depends on their order, which WGSL leaves open.
    pub(crate) fn fold(self, of: Type, values: &[Value]) -> Option<Value> {
        let column = |at: usize| values.iter().map(move |value| value[at]);
        let combine = |total, next| self.combine(of.scalar, total, next);
        let exact = (0..of.components).all(|at| self.is_exact(of.scalar, column(at)));
        exact.then(|| of.value(|at| column(at).fold(self.identity(of.scalar), combine)))
    }

    /// The results for `init` and the first 0, 1, 2 and so on of `values`, which must be exact.
    pub(crate) fn prefixes(self, of: Type, init: Option<Value>, values: &[Value]) -> Vec<Value> {
        let mut all = vec![init.unwrap_or(of.value(|_| self.identity(of.scalar)))];
        for (before, value) in values.iter().enumerate() {
            all.push(of.value(|at| self.combine(of.scalar, all[before][at], value[at])));
        }
        all
    }

    /// Whether no partial result of these operands can be rounded.
    fn is_exact(self, scalar: Scalar, operands: impl Iterator<Item = u64>) -> bool {
        let sizes = operands.map(|operand| f64::from_bits(operand).abs());
        let needed: f64 = match self {
            Add if scalar.is_float() => sizes.map(|size| size / UNIT).sum(),
            Mul if scalar.is_float() => sizes.map(|size| size.max(size.recip())).product(),
            _ => return true,
        };
        needed <= exact_integers(scalar)
    }

    /// `count` values of which each can change the result. Any of them, with or without an
    /// [initial value](Self::init), fold exactly in any order.
    pub(crate) fn operands(self, of: Type, count: usize, rng: &mut Rng) -> Vec<Value> {
        let scalar = of.scalar;
        of.by_component(count, || match self {
            Add if scalar.is_float() => terms(scalar, count, rng),
            Mul if scalar.is_float() => factors(scalar, count, rng),
            Add | Xor => inputs::distinct(scalar, count, rng),
            // Mostly odd, or the product would soon be 0.
            Mul => Vec::from_iter(
                (0..count).map(|_| scalar.random(rng) | u64::from(rng.below(count) > 0)),
            ),
            Min | Max => self.rivals(scalar, count, rng),
            And => Vec::from_iter((0..count).map(|_| scalar.decode(!sparse(count, rng)))),
            Or => Vec::from_iter((0..count).map(|_| scalar.decode(sparse(count, rng)))),
            LogicalAnd | LogicalOr | LogicalXor => {
                let pattern = inputs::Votes::ALL[rng.below(inputs::Votes::ALL.len())];
                pattern.column(scalar, count, rng)
            }
        })
    }

    /// A value to start from, which is seldom the identity.
    pub(crate) fn init(self, of: Type, rng: &mut Rng) -> Value {
        of.value(|_| match self {
            Add if of.scalar.is_float() => float(42.0),
            Mul if of.scalar.is_float() => float(-3.0),
            Mul => of.scalar.random(rng) | 1,
            And => of.scalar.decode(!sparse(4, rng)),
            Or => of.scalar.decode(sparse(4, rng)),
            LogicalAnd | LogicalOr | LogicalXor => rng.bits() % 2,
            Add | Min | Max | Xor => of.scalar.random(rng),
        })
    }

    /// Half of the time in the order in which every lane sets a new record.
    fn rivals(self, scalar: Scalar, count: usize, rng: &mut Rng) -> Vec<u64> {
        let mut all = inputs::distinct(scalar, count, rng);
        if rng.below(2) == 0 {
            all.sort_by(|&a, &b| {
                if self == Max {
                    scalar.compare(a, b)
                } else {
                    scalar.compare(b, a)
                }
            });
        }
        all
    }
}

/// A float holds every integer up to this.
fn exact_integers(scalar: Scalar) -> f64 {
    // One short for f64, so that `is_exact` is itself not rounded.
    2f64.powi(scalar.precision().map_or(0, |bits| bits.min(52)) as i32)
}

/// As large as they can be, with a quarter of the exact range left for an initial value.
fn terms(scalar: Scalar, count: usize, rng: &mut Rng) -> Vec<u64> {
    let largest = (0.75 * exact_integers(scalar) / count as f64) as usize;
    let sizes = Vec::from_iter((0..count).map(|_| (1 + rng.below(largest)) as f64 * UNIT));
    signed(sizes, rng)
}

fn factors(scalar: Scalar, count: usize, rng: &mut Rng) -> Vec<u64> {
    let mut room = exact_integers(scalar) / 4.0;
    let fitting = FACTORS.into_iter().take_while(|factor| {
        room /= factor.max(factor.recip());
        room >= 1.0
    });
    let mut sizes = Vec::from_iter(fitting.chain(std::iter::repeat(1.0)).take(count));
    rng.shuffle(&mut sizes);
    signed(sizes, rng)
}

fn signed(sizes: Vec<f64>, rng: &mut Rng) -> Vec<u64> {
    sizes
        .into_iter()
        .map(|size| float(if rng.below(2) == 0 { size } else { -size }))
        .collect()
}

/// Bits of which about one in `count` is set, so that `count` such words do not fill up.
fn sparse(count: usize, rng: &mut Rng) -> u64 {
    (0..count.max(2).ilog2()).fold(u64::MAX, |bits, _| bits & rng.bits())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(name: &str) -> Type {
        Type::parse_value(name).unwrap()
    }

    #[test]
    fn operands_are_exact_at_every_width_and_fit_their_type() {
        let rng = &mut Rng::new(2);
        for (op, of) in Op::ALL
            .iter()
            .flat_map(|op| Type::for_emulations().into_iter().map(move |of| (op, of)))
        {
            for count in [1, 4, 32, 128, 768].into_iter().filter(|_| op.accepts(of)) {
                let mut values = op.operands(of, count, rng);
                values.push(op.init(of, rng));
                values.push(
                    op.fold(of, &values)
                        .unwrap_or_else(|| panic!("{op:?} {of:?} {count}")),
                );
                let words = of.pack(&values);
                assert!(
                    values
                        .iter()
                        .enumerate()
                        .all(|(at, &value)| of.unpack(&words, at) == value)
                );
            }
        }
    }

    #[test]
    fn folds_wrap_and_respect_signs() {
        let fold = |op: Op, name, values: &[i64]| {
            let of = named(name);
            let values = values
                .iter()
                .map(|value| of.value(|_| of.scalar.decode(value.cast_unsigned())));
            of.show(op.fold(of, &Vec::from_iter(values)).unwrap())
        };
        assert_eq!(fold(Add, "i16", &[32767, 2]), "-32767");
        assert_eq!(fold(Mul, "u16", &[256, 257]), "256");
        assert_eq!(
            [fold(Min, "i32", &[-1, 1]), fold(Min, "u32", &[-1, 1])],
            ["-1", "1"]
        );
        assert_eq!(
            [fold(And, "u16", &[]), fold(Max, "f16", &[])],
            ["65535", "-65504.0"]
        );
        assert_eq!(
            [
                fold(LogicalXor, "i32", &[4, 0, -9, 2]),
                fold(LogicalAnd, "i32", &[4, 2])
            ],
            ["1", "1"]
        );
    }

    #[test]
    fn a_sum_that_could_round_has_no_expected_value() {
        let of = named("f16");
        let terms = [512.0, 0.25, -512.0].map(|term| of.value(|_| float(term)));
        assert_eq!(Add.fold(of, &terms), None);
    }
}
