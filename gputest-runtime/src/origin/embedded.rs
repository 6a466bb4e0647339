//! The shaders that are strings in this binary, which no file of the package need hold.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use gputest_sanitizer::printing;

/// Whether one of them prints or asserts.
pub(super) fn any_prints() -> io::Result<bool> {
    let mut binary = File::open(std::env::current_exe()?)?;
    let place = place_of_strings().unwrap_or(0..u64::MAX);
    binary.seek(SeekFrom::Start(place.start))?;
    let mut bytes = Vec::new();
    binary
        .take(place.end - place.start)
        .read_to_end(&mut bytes)?;
    Ok(printing::has_directive(&bytes))
}

/// The bytes of the binary's file that hold its strings, where the system says. They are a tenth of it.
fn place_of_strings() -> Option<Range<u64>> {
    let address = std::hint::black_box("any string").as_ptr().addr() as u64;
    let number = |text: &str| u64::from_str_radix(text, 16).ok();
    for mapping in std::fs::read_to_string("/proc/self/maps").ok()?.lines() {
        // A line starts with `START-END PERMISSIONS OFFSET`.
        let mut fields = mapping.split([' ', '-']).filter_map(number);
        let addresses = fields.next()?..fields.next()?;
        if addresses.contains(&address) {
            let offset = fields.next()?;
            return Some(offset..offset + addresses.end - addresses.start);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shaders_of_this_crates_own_tests_are_found() {
        assert!(any_prints().unwrap());
    }
}
