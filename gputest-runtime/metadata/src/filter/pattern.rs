//! The family or one value of a term: a literal, or a glob.

use globset::{GlobBuilder, GlobMatcher};

use crate::value;

/// A literal text, or a glob in which square brackets are literal.
#[derive(Clone, Debug)]
pub struct Pattern {
    text: String,
    glob: Option<GlobMatcher>,
}

impl Pattern {
    /// A glob if `text` holds `*`, `?` or `{`, and otherwise a literal.
    pub fn new(text: &str) -> Result<Self, globset::Error> {
        let glob = text.contains(['*', '?', '{']).then(|| compile(text, false)).transpose()?;
        Ok(Self { text: text.to_owned(), glob })
    }

    /// A glob that disregards letter case, for the names of devices and drivers.
    pub fn caseless(text: &str) -> Result<Self, globset::Error> {
        Ok(Self { text: text.to_owned(), glob: Some(compile(text, true)?) })
    }

    /// The pattern as it was typed.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The one text that matches, unless this is a glob.
    pub fn literal(&self) -> Option<&str> {
        self.glob.is_none().then_some(&self.text)
    }

    /// Whether all of `text` matches.
    pub fn matches(&self, text: &str) -> bool {
        self.glob.as_ref().map_or_else(|| self.text == text, |glob| glob.is_match(text))
    }

    /// As [`Self::matches`], but numbers compare by value.
    pub(super) fn matches_value(&self, text: &str) -> bool {
        self.literal().map_or_else(|| self.matches(text), |literal| value::same(literal, text))
    }

    /// The pattern with letter case disregarded, unless that makes a literal ambiguous.
    pub(super) fn in_other_case<'a>(&self, names: impl Iterator<Item = &'a str>) -> Option<Self> {
        if self.glob.is_some() {
            return Self::caseless(&self.text).ok();
        }
        let lower = self.text.to_lowercase();
        let mut fitting = names.filter(|name| name.to_lowercase() == lower);
        let only = fitting.next()?;
        fitting.all(|other| other == only).then(|| Self { text: only.to_owned(), glob: None })
    }
}

fn compile(text: &str, caseless: bool) -> Result<GlobMatcher, globset::Error> {
    let mut glob = String::new();
    for c in text.chars() {
        match c {
            '[' | ']' | '\\' => glob.extend(['\\', c]),
            // `**` has a meaning for paths that names have no use for.
            '*' if glob.ends_with('*') => {}
            _ => glob.push(c),
        }
    }
    let mut builder = GlobBuilder::new(&glob);
    builder.case_insensitive(caseless).backslash_escape(true).empty_alternates(true);
    Ok(builder.build()?.compile_matcher())
}
