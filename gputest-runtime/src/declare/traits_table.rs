//! Numbering the distinct combinations of categories and needs, which a catalog's cases share.

use std::collections::HashMap;

use gputest_metadata::catalog::Traits;
use gputest_metadata::category;

use super::error::Result;
use crate::device::Requirements;

/// How many combinations are remembered as they were declared.
const MOST_RECENT: usize = 16;

/// Gives each distinct combination an index.
#[derive(Default)]
pub(super) struct TraitsTable {
    /// The combinations, each at its index.
    pub distinct: Vec<Traits>,
    indices: HashMap<Traits, usize>,
    /// Neighbouring cases alternate among a few traits, which are costly to build just to look up.
    recent: Vec<Recent>,
}

struct Recent {
    categories: Vec<&'static str>,
    requirements: Requirements,
    index: usize,
}

impl TraitsTable {
    /// The index of the traits of a case that is declared in this way. They are added if new.
    pub(super) fn index_of(
        &mut self,
        categories: &[&'static str],
        requirements: Requirements,
    ) -> Result<usize> {
        for recent in self.recent.iter().rev() {
            if recent.categories == categories && recent.requirements == requirements {
                return Ok(recent.index);
            }
        }

        for name in categories {
            category::check_name(name)?;
        }
        let index = self.find_or_add(Traits {
            categories: categories.iter().map(|&name| name.to_owned()).collect(),
            needs: requirements.needs(),
        });
        if self.recent.len() == MOST_RECENT {
            self.recent.clear();
        }
        self.recent.push(Recent {
            categories: categories.to_vec(),
            requirements,
            index,
        });
        Ok(index)
    }

    fn find_or_add(&mut self, traits: Traits) -> usize {
        if let Some(&index) = self.indices.get(&traits) {
            return index;
        }
        let index = self.distinct.len();
        self.distinct.push(traits.clone());
        self.indices.insert(traits, index);
        index
    }
}
