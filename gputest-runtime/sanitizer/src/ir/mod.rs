//! What each variant of naga's IR means to the sanitizer.
//!
//! Each of naga's enums is listed once, here, and the passes match on the smaller enums of this
//! module. So a release of naga that adds a variant breaks the build in one place, where someone
//! must decide whether the variant touches memory. The variants that touch memory or hold a block
//! name all their fields, so that a new field breaks it too.
//!
//! All that differs between the majors of naga stands here too, under `cfg(naga_since = ..)`.

mod expression;
mod memory;
mod statement;
mod uses;

pub(crate) use expression::{
    DOUBLE_IS_CAST_TO_A_PAIR, ExpressionKind, Name, Texel, bits_of_float, conversion,
    library_type_mut,
};
pub(crate) use memory::{Space, TypeKind, column_stride, global, points_to_storage_atomic};
pub(crate) use statement::{Compound, StatementKind, Write, statements_within};
pub(crate) use uses::{
    comparison, consumed, is_constant, is_mask, is_zero, keeps_components, neutral_truth, operands,
    proposals,
};

/// An expression of a function.
pub(crate) type Value = naga::Handle<naga::Expression>;

// Constructs that have no instrumentation, and are met in more than one of naga's enums.
const RAY_QUERY: &str = "a ray query";
const RAY_TRACING: &str = "a ray tracing pipeline";
