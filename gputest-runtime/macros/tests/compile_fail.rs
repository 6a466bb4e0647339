//! Misuse of the macros gives an error at the right span.
//!
//! These inputs expand to their errors alone, so trybuild need not compile the runtime and wgpu
//! again. Errors that come from types are `compile_fail` examples in the runtime's documentation.

#[test]
fn misuse_is_a_compile_error() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
