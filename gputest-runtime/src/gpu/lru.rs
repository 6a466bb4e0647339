//! A small cache that forgets what was used least recently.

/// Searched from the most recent entry, which suits a few hundred entries used in runs.
pub(super) struct Lru<K, V> {
    capacity: usize,
    oldest_first: Vec<(K, V)>,
}

impl<K: PartialEq, V: Clone> Lru<K, V> {
    pub fn new(capacity: usize) -> Self {
        Self {
            capacity,
            oldest_first: Vec::new(),
        }
    }

    /// The value for `key`, made if it is missing. A failure is not remembered.
    pub fn get_or_make<E>(&mut self, key: K, make: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
        let value = match self.remove(&key) {
            Some(value) => value,
            None => make()?,
        };
        if self.oldest_first.len() == self.capacity {
            self.oldest_first.remove(0);
        }
        self.oldest_first.push((key, value.clone()));
        Ok(value)
    }

    pub fn remove(&mut self, key: &K) -> Option<V> {
        let position = self
            .oldest_first
            .iter()
            .rposition(|(held, _)| held == key)?;
        Some(self.oldest_first.remove(position).1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_entry_goes() {
        let mut cache = Lru::new(2);
        for key in ['a', 'b', 'a', 'c'] {
            assert_eq!(cache.get_or_make(key, || Ok::<_, ()>(key)), Ok(key));
        }
        let held = ['a', 'b', 'c'].map(|key| cache.get_or_make(key, || Err(())));
        assert_eq!(held, [Ok('a'), Err(()), Ok('c')]);
    }
}
