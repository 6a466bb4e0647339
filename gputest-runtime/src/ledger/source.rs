//! Where the bytes of a buffer come from.

use gputest_metadata::outcome::Failure;

/// The present contents of one buffer, on a device or on the host.
pub(crate) trait Source {
    /// Gives `sink` all the bytes in order, each piece with its offset. No piece ends within a
    /// scalar. A check calls this once, and the source may do other work that is due along with it.
    fn stream(&self, sink: &mut dyn FnMut(usize, &[u8])) -> Result<(), Failure>;

    /// All the bytes at once, with no other effect.
    fn contents(&self) -> Result<Vec<u8>, Failure>;

    /// Like [`contents`](Self::contents), for a buffer that the test may have destroyed.
    fn contents_unless_destroyed(&self) -> Result<Option<Vec<u8>>, Failure> {
        self.contents().map(Some)
    }

    /// Gathers all that [`stream`](Self::stream) gives.
    fn collect(&self) -> Result<Vec<u8>, Failure> {
        let mut all = Vec::new();
        self.stream(&mut |_, bytes| all.extend_from_slice(bytes))?;
        Ok(all)
    }
}

impl Source for Vec<u8> {
    fn stream(&self, sink: &mut dyn FnMut(usize, &[u8])) -> Result<(), Failure> {
        sink(0, self);
        Ok(())
    }

    fn contents(&self) -> Result<Vec<u8>, Failure> {
        Ok(self.clone())
    }
}
