//! Finding out what a closure has captured, which Rust has no way to ask.

use std::mem::MaybeUninit;

/// Whether all that `closure` has captured is references to the objects at these `addresses`.
pub(crate) fn captures_only<F>(closure: &F, addresses: &[usize]) -> bool {
    if size_of::<F>() == 0 {
        return true;
    }
    if align_of::<F>() != align_of::<usize>() {
        return false;
    }
    words_of(closure)
        .iter()
        .all(|word| addresses.contains(word))
}

/// The memory of a value that is aligned like a word. Padding reads as some arbitrary bits.
#[expect(
    unsafe_code,
    reason = "the memory of a closure can be read in no other way"
)]
fn words_of<F>(value: &F) -> Vec<usize> {
    let first = std::ptr::from_ref(value).cast::<MaybeUninit<usize>>();
    let mut words = Vec::new();
    for index in 0..size_of::<F>() / size_of::<usize>() {
        let word: usize;
        // SAFETY: the word lies within `value`, and `MaybeUninit` may hold any bytes. The assembly is
        // empty. It only gives back the register, which always has a definite value.
        unsafe {
            let memory = first.add(index).read_unaligned();
            std::arch::asm!("/* {0} */", inout(reg) memory => word, options(nomem, nostack, preserves_flags));
        }
        words.push(word);
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_references_to_the_given_objects_count() {
        let gpu = &String::from("gpu");
        let other = &String::from("other");
        let size = std::hint::black_box(3usize);
        let small = std::hint::black_box(3u8);
        let both = (gpu, size);
        let measure = |(text, size): &(&String, usize)| text.len() + size;
        let allowed = [std::ptr::from_ref(gpu).addr()];

        assert!(captures_only(&|| 1, &allowed));
        assert!(captures_only(&|| gpu.len(), &allowed));
        assert!(captures_only(&move || gpu.len(), &allowed));
        assert!(!captures_only(&|| other.len(), &allowed));
        assert!(!captures_only(&|| gpu.len() + size, &allowed));
        assert!(!captures_only(&move || size, &allowed));
        assert!(!captures_only(&move || small, &allowed));
        assert!(!captures_only(
            &move || gpu.len() + usize::from(small),
            &allowed
        ));
        assert!(!captures_only(&|| measure(&both), &allowed));
    }
}
