//! `gputest.toml`.

mod expect;
mod merge;
mod sanitize;
mod selector;

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use serde::{Deserialize, Deserializer, Serialize, de};

pub use expect::{Expectation, Expectations, Expected};
pub use merge::MergeRules;
pub use sanitize::{Allowance, BadAllowance, SanitizeRules, Scope};
pub use selector::Selector;

use crate::catalog::{Signature, SuiteCatalog, Traits};
use crate::category::{self, TIERS};
use crate::device::Device;
use crate::filter::{self, Term};

/// The file's name, at the workspace root.
pub const FILE_NAME: &str = "gputest.toml";

/// These categories are opt-in unless the file says otherwise, so that a workspace which links a
/// library's cases does not run its slow ones unasked.
const OPT_IN_BY_DEFAULT: [&str; 3] = ["exhaustive", "ieee", "perf"];

/// The whole file. Every part is optional.
///
/// It is sent to suites in [`Settings`](crate::protocol::Settings), which says how to add a key.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Whether a warning fails its case, or the run if it has no case.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub strict: bool,
    /// The table `[devices]`.
    pub devices: Devices,
    /// Each `[category.NAME]`.
    #[serde(deserialize_with = "checked_categories")]
    pub category: BTreeMap<String, Category>,
    /// Each `[[expect]]`.
    pub expect: Expectations,
    /// The table `[merge]`.
    pub merge: MergeRules,
    /// The table `[sanitize]`.
    #[serde(skip_serializing_if = "SanitizeRules::is_default")]
    pub sanitize: SanitizeRules,
}

/// The table `[devices]`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Devices {
    /// When software adapters may stand in for hardware.
    pub software: Option<Software>,
    /// The bytes that cases on one physical device may declare between them at one time.
    #[serde(deserialize_with = "positive_bytes")]
    pub memory: u64,
}

impl Default for Devices {
    fn default() -> Self {
        Self {
            software: None,
            memory: ByteSize::gib(4).as_u64(),
        }
    }
}

/// When software adapters may stand in for hardware.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Software {
    /// When there is no hardware, under CI too.
    Fallback,
    /// Only when a flag asks for it.
    Never,
}

/// The table `[category.NAME]`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Category {
    /// The cases that are added to what the source puts in the category.
    #[serde(deserialize_with = "term_lists")]
    pub include: Vec<Term>,
    /// The cases that are taken out, wherever they came from.
    #[serde(deserialize_with = "term_lists")]
    pub exclude: Vec<Term>,
    /// Whether its cases run only when asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opt_in: Option<bool>,
}

/// What the file does to one case's categories.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum CategoryEdit<'a> {
    Include(&'a str),
    Exclude(&'a str),
}

/// A `gputest.toml` that cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    /// It exists but is unreadable.
    #[error("cannot read {}: {cause}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        cause: std::io::Error,
    },
    /// It is not what the manual describes.
    #[error("{} is not valid: {}", path.display(), cause.to_string().trim_end())]
    Invalid {
        /// The file.
        path: PathBuf,
        /// The place and the reason.
        cause: Box<toml::de::Error>,
    },
}

impl Config {
    /// Reads the file in `root`, where there is one.
    pub fn load(root: &Path) -> Result<Self, ConfigError> {
        let path = root.join(FILE_NAME);
        match std::fs::read_to_string(&path) {
            Ok(text) => Self::parse(&text, path),
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Ok(Self::default()),
            Err(cause) => Err(ConfigError::Read { path, cause }),
        }
    }

    /// Reads the text of the file at `path`.
    pub fn parse(text: &str, path: PathBuf) -> Result<Self, ConfigError> {
        toml::from_str(text).map_err(|cause| ConfigError::Invalid {
            path,
            cause: Box::new(cause),
        })
    }

    /// Every term in the file, with the table that holds it.
    pub fn terms(&self) -> impl Iterator<Item = (String, &Term)> {
        let mut terms = Vec::new();
        for (name, category) in &self.category {
            for term in category.include.iter().chain(&category.exclude) {
                terms.push((format!("[category.{name}]"), term));
            }
        }
        for term in self.expect.terms() {
            terms.push(("[[expect]]".to_owned(), term));
        }
        terms.into_iter()
    }

    /// Whether the cases of this category run only when asked for.
    pub fn is_opt_in(&self, category: &str) -> bool {
        let configured = self
            .category
            .get(category)
            .and_then(|category| category.opt_in);
        configured.unwrap_or(OPT_IN_BY_DEFAULT.contains(&category))
    }

    /// Whether a case with these traits runs only when asked for.
    pub fn holds_back(&self, traits: &Traits) -> bool {
        traits
            .categories
            .iter()
            .any(|category| self.is_opt_in(category))
    }

    /// The first expectation that covers a case on a device.
    pub fn expectation(
        &self,
        device: &Device,
        name: &str,
        signature: &Signature,
    ) -> Option<&Expectation> {
        self.expect.find(device, name, signature)
    }

    /// Why a case is skipped on a device, if it is.
    pub fn skip_reason(
        &self,
        device: &Device,
        catalog: &SuiteCatalog,
        case: usize,
    ) -> Option<String> {
        let case = &catalog.cases[case];
        if let Some(reason) = device.lacks(&catalog.traits(case).needs) {
            return Some(reason);
        }
        let expectation = self.expectation(device, &case.name, catalog.signature(case))?;
        if expectation.result != Expected::Skip {
            return None;
        }
        Some(expectation.reason.clone())
    }

    /// Completes the categories that the source declared: applies this file's, puts every case in
    /// `regression`, nests the tiers, and takes opt-in cases out of them.
    pub fn categorize(&self, catalog: &mut SuiteCatalog) {
        let mut edits_by_case = self.category_edits(catalog);
        let declared = std::mem::take(&mut catalog.traits);
        // Cases that shared their traits and have the same edits go on sharing them.
        let mut completed = HashMap::new();
        for (index, case) in catalog.cases.iter_mut().enumerate() {
            let edits = edits_by_case.remove(&index).unwrap_or_default();
            case.traits = match completed.entry((case.traits, edits)) {
                Entry::Occupied(entry) => *entry.get(),
                Entry::Vacant(entry) => {
                    let (_, edits) = entry.key();
                    let mut traits = declared[case.traits].clone();
                    self.complete_categories(&mut traits.categories, edits);
                    catalog.traits.push(traits);
                    *entry.insert(catalog.traits.len() - 1)
                }
            };
        }
    }

    /// What this file does to each case that it names, by the case's index.
    fn category_edits(&self, catalog: &SuiteCatalog) -> HashMap<usize, Vec<CategoryEdit<'_>>> {
        let mut edits: HashMap<_, Vec<_>> = HashMap::new();
        for (name, category) in &self.category {
            // `exclude` comes second, so that it wins.
            for (terms, edit) in [
                (&category.include, CategoryEdit::Include(name)),
                (&category.exclude, CategoryEdit::Exclude(name)),
            ] {
                let terms: Vec<_> = terms.iter().collect();
                filter::for_each_hit(&terms, catalog, |_, hit| {
                    edits.entry(hit.case).or_default().push(edit);
                });
            }
        }
        edits
    }

    fn complete_categories(&self, categories: &mut BTreeSet<String>, edits: &[CategoryEdit<'_>]) {
        let [.., largest_tier] = TIERS;
        categories.insert(largest_tier.to_owned());
        // Nesting before the edits leaves a case that is taken out of `smoke` in `extended`.
        category::nest_tiers(categories);
        for &edit in edits {
            match edit {
                CategoryEdit::Include(name) => categories.insert(name.to_owned()),
                CategoryEdit::Exclude(name) => categories.remove(name),
            };
        }
        // Nesting after them keeps each tier a part of the next, whatever they did.
        category::nest_tiers(categories);
        if categories.iter().any(|name| self.is_opt_in(name)) {
            categories.retain(|name| !TIERS.contains(&name.as_str()));
        }
    }
}

fn checked_categories<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<BTreeMap<String, Category>, D::Error> {
    let categories = BTreeMap::<String, Category>::deserialize(input)?;
    for (name, category) in &categories {
        category::check_name(name).map_err(de::Error::custom)?;
        if category.opt_in == Some(true) && TIERS.contains(&name.as_str()) {
            let message =
                format!("the tier `{name}` cannot be opt-in: make a category of your own");
            return Err(de::Error::custom(message));
        }
    }
    Ok(categories)
}

/// Each string is a list of terms, as on the command line.
fn term_lists<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Term>, D::Error> {
    let mut terms = Vec::new();
    for list in Vec::<String>::deserialize(input)? {
        for text in filter::split_list(&list).map_err(de::Error::custom)? {
            let term: Term = text.parse().map_err(de::Error::custom)?;
            if term.device().is_some() {
                let message = format!(
                    "`{text}` has a device label, which differs between machines: remove it"
                );
                return Err(de::Error::custom(message));
            }
            terms.push(term);
        }
    }
    Ok(terms)
}

fn positive_bytes<'de, D: Deserializer<'de>>(input: D) -> Result<u64, D::Error> {
    match ByteSize::deserialize(input)?.as_u64() {
        0 => Err(de::Error::custom(
            "the memory must be more than 0, such as \"8 GiB\"",
        )),
        bytes => Ok(bytes),
    }
}

#[cfg(test)]
mod tests;
