//! What only the system can do or tell about memory.

/// `len` zeroed elements. Filling fresh small pages is several times slower than reading from a
/// device, so this asks for huge ones where the system gives them only on request.
pub fn zeroed<T: bytemuck::Pod>(len: usize) -> Vec<T> {
    let mut values = bytemuck::zeroed_vec(len);
    ask_for_huge_pages(bytemuck::cast_slice_mut(&mut values));
    values
}

#[cfg(target_os = "linux")]
#[expect(
    unsafe_code,
    reason = "the standard library has no way to ask for huge pages"
)]
fn ask_for_huge_pages(bytes: &mut [u8]) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = bytes.as_ptr().align_offset(HUGE_PAGE);
    let Some(aligned) = bytes.get_mut(skipped..) else {
        return;
    };
    let len = aligned.len() / HUGE_PAGE * HUGE_PAGE;
    if len > 0 {
        // SAFETY: the range lies within `bytes`, and this advice changes neither its contents nor
        // its mapping. A refusal only leaves the pages small.
        unsafe { libc::madvise(aligned.as_mut_ptr().cast(), len, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn ask_for_huge_pages(_: &mut [u8]) {}

/// Whether `text` is known to be a constant of the program, as opposed to one made at run time.
#[cfg(unix)]
#[expect(unsafe_code, reason = "only the loader knows where a program lies")]
pub(crate) fn is_constant(text: &str) -> bool {
    let mut object = std::mem::MaybeUninit::uninit();
    // SAFETY: it only compares the address with those of the loaded objects, and writes to `object`.
    unsafe { libc::dladdr(text.as_ptr().cast(), object.as_mut_ptr()) != 0 }
}

#[cfg(not(unix))]
pub(crate) fn is_constant(_: &str) -> bool {
    false
}
