//! Category names, and the three tiers that every workspace has.

use std::collections::BTreeSet;

/// The tiers, from the smallest to the largest. Each holds the one before.
pub const TIERS: [&str; 3] = ["smoke", "extended", "regression"];

/// A category name that a lockfile line or a command line could not hold.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` cannot be a category: use letters, digits, `_` and `-`, and start with a letter")]
pub struct CategoryNameError(pub String);

/// Checks the name of a category.
pub fn check_name(name: &str) -> Result<(), CategoryNameError> {
    let allowed = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
    if name.starts_with(char::is_alphabetic) && name.chars().all(allowed) {
        Ok(())
    } else {
        Err(CategoryNameError(name.to_owned()))
    }
}

/// Adds every tier above the smallest one present.
pub(crate) fn nest_tiers(categories: &mut BTreeSet<String>) {
    let Some(smallest) = TIERS.iter().position(|tier| categories.contains(*tier)) else {
        return;
    };
    for &tier in &TIERS[smallest..] {
        categories.insert(tier.to_owned());
    }
}

/// The categories as people read them: the tiers from the smallest, then the others by name.
pub fn in_order<'a>(categories: impl IntoIterator<Item = &'a String>) -> Vec<&'a str> {
    let mut names: Vec<_> = categories.into_iter().map(String::as_str).collect();
    names.sort_by_key(|name| {
        let tier = TIERS.iter().position(|tier| tier == name);
        (tier.unwrap_or(TIERS.len()), *name)
    });
    names
}
