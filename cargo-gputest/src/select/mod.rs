//! From filters and categories to a set of cases.

mod adhoc;
mod ranges;
mod terms;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use gputest_metadata::category::{self, TIERS};
use gputest_metadata::config::Config;
use gputest_metadata::filter::{self, Fit, Term};
use gputest_metadata::label::Label;
use gputest_metadata::name::Name;

pub use adhoc::{AdhocCases, add_adhoc_cases};
pub use terms::{files_of_terms, term_for};

use crate::args::SelectArgs;
use crate::catalog::{Case, CaseId, Catalog};
use crate::error::{Error, UnmatchedTerm, UnmatchedTerms};
use crate::shard::Shard;

/// Looking for the nearest names is slow, and after a few unmatched terms nobody reads on.
const MOST_EXPLAINED_TERMS: usize = 10;

/// The selection flags, with their terms read.
#[derive(Clone, Debug)]
pub struct Filter {
    /// The terms of `--ops`. With none, every case is included.
    pub include: Vec<Term>,
    /// The terms of `--exclude-ops`.
    pub exclude: Vec<Term>,
    pub args: SelectArgs,
    /// A category that the command itself opts in to.
    pub opted_in: Option<&'static str>,
    /// Whether `include` names an earlier run's failures, some of which may no longer be declared.
    pub includes_earlier_failures: bool,
}

/// The cases that a filter selects, before sharding. There is at least one.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub cases: BTreeMap<CaseId, Placement>,
    /// How many more would be selected if they were not opt-in.
    pub held_back: usize,
}

/// Where a case runs, as far as terms with a device label have said.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Placement {
    /// Whether it runs on all the run's devices, as a term without a label asks.
    pub anywhere: bool,
    /// The labels of the terms that include it.
    pub also_on: Vec<Label>,
    /// The labels of the terms that exclude it.
    pub not_on: Vec<Label>,
}

/// The cases that a filter's terms leave, before the other flags narrow them.
#[derive(Default)]
struct TermMatches {
    cases: BTreeMap<CaseId, Placement>,
    /// The cases that a term names in full, which opts in to them.
    named: BTreeSet<CaseId>,
}

impl Filter {
    /// Parses the terms in the flags, and in the files that they name.
    pub fn read(args: SelectArgs) -> Result<Self, Error> {
        let include = terms::read(&args.ops)?;
        // This is most likely an unset shell variable, which must not select everything.
        if include.is_empty()
            && let Some(blank) = args.ops.first()
        {
            return Err(Error::NoTerm(blank.clone()));
        }
        Ok(Self {
            include,
            exclude: terms::read(&args.exclude_ops)?,
            args,
            opted_in: None,
            includes_earlier_failures: false,
        })
    }

    /// Lets terms in another letter case find their family.
    pub fn adopt_letter_case(&mut self, catalog: &Catalog) {
        let families: BTreeSet<_> = catalog
            .suites
            .iter()
            .flat_map(|suite| suite.catalog.families())
            .collect();
        for term in self.include.iter_mut().chain(&mut self.exclude) {
            term.adopt_letter_case(families.iter().copied());
        }
    }

    /// Selects cases from the catalog. It is an error if a term matches none, or if none is left.
    pub fn select(
        &self,
        catalog: &Catalog,
        config: &Config,
        adhoc: &AdhocCases,
    ) -> Result<Selection, Error> {
        self.check_categories(catalog, config)?;
        let TermMatches { mut cases, named } = self.apply_terms(catalog, adhoc)?;
        let matched_by_terms = cases.len();

        let mut held_back = Vec::new();
        cases.retain(|&id, _| {
            let case = catalog.case(id);
            if !self.passes_category_and_params(case) {
                return false;
            }
            if config.holds_back(case.traits)
                && !named.contains(&id)
                && !self.opts_in_to(case, config)
            {
                held_back.push(id);
                return false;
            }
            true
        });
        tracing::debug!(
            matched_by_terms,
            selected = cases.len(),
            opt_in_left_out = held_back.len(),
            "selected the cases"
        );

        if cases.is_empty() {
            return Err(self.empty_selection_error(&held_back, catalog, config));
        }
        Ok(Selection {
            cases,
            held_back: held_back.len(),
        })
    }

    fn check_categories(&self, catalog: &Catalog, config: &Config) -> Result<(), Error> {
        // A tier or a configured category is known even while it has no case.
        let tiers = TIERS.map(str::to_owned);
        let mut known = catalog.categories();
        known.extend(&tiers);
        known.extend(config.category.keys());
        let known = category::in_order(known);
        for name in &self.args.category {
            if !known.contains(&name.trim()) {
                return Err(Error::UnknownCategory {
                    name: name.clone(),
                    known: known.into_iter().map(str::to_owned).collect(),
                });
            }
        }
        Ok(())
    }

    fn apply_terms(&self, catalog: &Catalog, adhoc: &AdhocCases) -> Result<TermMatches, Error> {
        let mut matches = TermMatches::default();
        if self.include.is_empty() {
            let anywhere = Placement {
                anywhere: true,
                ..Placement::default()
            };
            matches.cases = catalog.ids().map(|id| (id, anywhere.clone())).collect();
        }

        let mut unmatched = visit_matches(&self.include, catalog, |term, id, fit| {
            matches.include(term, id, fit)
        });
        // The failures that are left still run, and the others are reported at the end of the run.
        if self.includes_earlier_failures && unmatched.len() < self.include.len() {
            unmatched.clear();
        }
        let unmatched_exclusions = visit_matches(&self.exclude, catalog, |term, id, _| {
            matches.exclude(term, id)
        });
        unmatched.extend(unmatched_exclusions);

        if !unmatched.is_empty() {
            return Err(Error::UnmatchedTerms(explain_unmatched(
                &unmatched, catalog, adhoc,
            )));
        }
        Ok(matches)
    }

    /// Gives those categories of `--category` that the case is in.
    fn wanted_categories_of(&self, case: Case<'_>) -> impl Iterator<Item = &str> {
        let wanted = self.args.category.iter().map(|name| name.trim());
        wanted.filter(move |name| case.traits.categories.contains(*name))
    }

    fn passes_category_and_params(&self, case: Case<'_>) -> bool {
        if !self.args.category.is_empty() && self.wanted_categories_of(case).next().is_none() {
            return false;
        }
        match &self.args.params {
            Some(regex) => regex.is_match(Name::split(case.name).params),
            None => true,
        }
    }

    /// Whether the flags or the command ask for this case although it is opt-in.
    fn opts_in_to(&self, case: Case<'_>, config: &Config) -> bool {
        let by_command = self
            .opted_in
            .is_some_and(|name| case.traits.categories.contains(name));
        let by_category = self
            .wanted_categories_of(case)
            .any(|name| config.is_opt_in(name));
        self.args.all || by_command || by_category
    }

    /// Makes the error for selecting nothing, when `held_back` were left out for being opt-in.
    fn empty_selection_error(
        &self,
        held_back: &[CaseId],
        catalog: &Catalog,
        config: &Config,
    ) -> Error {
        let steps = [
            ("--ops", !self.include.is_empty()),
            ("--exclude-ops", !self.exclude.is_empty()),
            ("--params", self.args.params.is_some()),
            ("--category", !self.args.category.is_empty()),
            ("leaving out the opt-in ones", !held_back.is_empty()),
        ];
        let mut narrowed_by = Vec::new();
        for (step, was_taken) in steps {
            if was_taken {
                narrowed_by.push(step);
            }
        }
        if narrowed_by.is_empty() {
            return Error::NoCases;
        }

        let opt_in: BTreeSet<&String> = held_back
            .iter()
            .flat_map(|&id| &catalog.case(id).traits.categories)
            .filter(|name| config.is_opt_in(name))
            .collect();
        Error::EmptySelection {
            narrowed_by,
            opt_in: opt_in.into_iter().cloned().collect(),
        }
    }
}

impl TermMatches {
    fn include(&mut self, term: &Term, id: CaseId, fit: Fit) {
        let placement = self.cases.entry(id).or_default();
        match term.device() {
            None => placement.anywhere = true,
            Some(label) => placement.also_on.push(label),
        }
        if fit == Fit::Named {
            self.named.insert(id);
        }
    }

    fn exclude(&mut self, term: &Term, id: CaseId) {
        let Some(label) = term.device() else {
            self.cases.remove(&id);
            return;
        };
        // The case stays selected, since it may run on other devices.
        if let Some(placement) = self.cases.get_mut(&id) {
            placement.not_on.push(label);
        }
    }
}

impl Selection {
    /// Gives the selected cases of one shard, or of all, sorted.
    pub fn in_shard(&self, catalog: &Catalog, shard: Option<Shard>) -> Vec<CaseId> {
        let ids = self.cases.keys().copied();
        match shard {
            Some(shard) => ids
                .filter(|&id| shard.holds(catalog.case(id).name))
                .collect(),
            None => ids.collect(),
        }
    }
}

/// Calls `visit` for each term and each case that it matches. Returns the terms that match none.
fn visit_matches<'a>(
    terms: &'a [Term],
    catalog: &Catalog,
    mut visit: impl FnMut(&Term, CaseId, Fit),
) -> Vec<&'a Term> {
    let terms: Vec<&Term> = terms.iter().collect();
    let mut has_match = vec![false; terms.len()];
    for (suite_index, suite) in catalog.suites.iter().enumerate() {
        filter::for_each_hit(&terms, &suite.catalog, |term_index, hit| {
            has_match[term_index] = true;
            let id = CaseId {
                suite: suite_index,
                case: hit.case,
            };
            visit(terms[term_index], id, hit.fit);
        });
    }

    let mut unmatched = Vec::new();
    for (term, has_match) in terms.into_iter().zip(has_match) {
        if !has_match {
            unmatched.push(term);
        }
    }
    unmatched
}

fn explain_unmatched(terms: &[&Term], catalog: &Catalog, adhoc: &AdhocCases) -> UnmatchedTerms {
    let mut explained = Vec::new();
    for term in terms.iter().take(MOST_EXPLAINED_TERMS) {
        let hints = match adhoc.refusal(term) {
            Some(refusal) => vec![refusal.to_string()],
            None => filter::why_dead(term, &catalog.catalogs()),
        };
        explained.push(UnmatchedTerm {
            text: term.text().to_owned(),
            hints,
        });
    }
    UnmatchedTerms {
        others: terms.len() - explained.len(),
        explained,
    }
}
