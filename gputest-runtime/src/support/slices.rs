//! Seeing through an iterator to the slice that it walks.
//!
//! A test's crate is seldom optimised, and a call of `next` there takes longer than judging the value.

use std::{ptr, slice, vec};

/// The items that are left, if `items` is the standard iterator of a slice or a vector of `T`.
pub(crate) fn remaining<'a, T: bytemuck::Pod, I>(items: &'a I) -> Option<&'a [T]> {
    let kind = typeid::of::<I>();
    let items = ptr::from_ref(items);
    #[expect(unsafe_code, reason = "`Any` cannot tell a type that has a lifetime")]
    // SAFETY: equal ids mean that the types differ at most in their lifetimes. `T` is plain data,
    // which borrows nothing, and the lifetime of `slice::Iter` outlives `'a`, to which it may be shortened.
    unsafe {
        if kind == typeid::of::<slice::Iter<'_, T>>() {
            Some((*items.cast::<slice::Iter<'a, T>>()).as_slice())
        } else if kind == typeid::of::<vec::IntoIter<T>>() {
            Some((*items.cast::<vec::IntoIter<T>>()).as_slice())
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_plain_iterators_of_that_type_are_seen_through() {
        let values = vec![1u32, 2, 3];
        let mut begun = values.iter();
        begun.next();
        assert_eq!(remaining::<u32, _>(&begun), Some(&values[1..]));
        assert_eq!(remaining::<i32, _>(&begun), None);
        assert_eq!(remaining::<u32, _>(&values.iter().rev()), None);
        let owned = values.clone().into_iter();
        assert_eq!(remaining::<u32, _>(&owned), Some(&values[..]));
    }
}
