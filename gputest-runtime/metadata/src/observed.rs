//! What a case shows beside its verdict, from which a search chooses and judges other cases.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::domain::Domain;

/// What a search learns from a case, beside its verdict.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Observed {
    /// About how many bytes it has drawn, bound to shaders and checked.
    pub bytes: u64,
    /// The workgroup sizes, array lengths and integer constants of its shaders.
    pub constants: Vec<u64>,
    /// The most workgroups in one of its dispatches.
    pub most_workgroups: u64,
    /// Whether it has drawn random numbers from a range.
    pub has_drawn: bool,
    /// Why the loops of one of its dispatches could not be bounded, if that is so.
    pub unguarded: Option<String>,
    /// What its attribute says of each key. `None` pins the key to its declared values.
    pub domains: BTreeMap<String, Option<Domain>>,
}

/// How far some wrong values lie from the expected ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Miss {
    /// Whether any of them was expected to be finite. The other fields count only those.
    pub has_finite_reference: bool,
    /// Whether any is outside a bound that was derived for its own data, and so allows for all rounding.
    pub breaks_a_derived_bound: bool,
    /// The largest error, as a multiple of its tolerance. `None` if there is no such multiple.
    pub tolerances: Option<f64>,
    /// The largest error as a share of the largest expected value, if all are finite floats.
    pub share_of_largest: Option<f64>,
    /// The largest error itself, if all are finite floats.
    pub error: Option<f64>,
    /// The bytes of all the values that were compared, right or wrong.
    pub compared_bytes: u64,
    /// The largest error in ULPs, if they are floats that were to be exact, and are too small for a
    /// sum of whole numbers to have been rounded.
    pub ulps_from_exact: Option<f64>,
    /// The gap above 1 in their type.
    pub epsilon: f64,
}
