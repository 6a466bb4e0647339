//! Large vectors that are quick to fill.

use crate::check::Element;

/// `len` zeroed elements. Filling fresh small pages is several times slower than reading from a
/// device, so this asks for huge ones where the system gives them only on request.
pub(super) fn zeroed<T: Element>(len: usize) -> Vec<T> {
    let mut values = bytemuck::zeroed_vec(len);
    advise(bytemuck::cast_slice_mut(&mut values));
    values
}

#[cfg(target_os = "linux")]
#[expect(
    unsafe_code,
    reason = "the standard library has no way to ask for huge pages"
)]
fn advise(bytes: &mut [u8]) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = bytes.as_ptr().align_offset(HUGE_PAGE);
    if let Some(aligned) = bytes
        .get_mut(skipped..)
        .filter(|rest| rest.len() >= HUGE_PAGE)
    {
        let len = aligned.len() / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: the range lies within `bytes`, and this advice changes neither its contents nor
        // its mapping. A refusal only leaves the pages small.
        unsafe { libc::madvise(aligned.as_mut_ptr().cast(), len, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn advise(_: &mut [u8]) {}
