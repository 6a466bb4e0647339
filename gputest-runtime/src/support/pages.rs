//! Large vectors that are quick to fill.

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
