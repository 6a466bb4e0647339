//! From filters and categories to a set of cases.

mod adhoc;
mod terms;

use std::collections::{BTreeMap, BTreeSet};

use gputest_metadata::category::{self, TIERS};
use gputest_metadata::config::Config;
use gputest_metadata::filter::{self, Fit, Term};
use gputest_metadata::label::Label;
use gputest_metadata::name::Name;

pub use adhoc::{AdhocCases, add_adhoc_cases};
pub use terms::{files_of_terms, term_for};

use crate::args::SelectArgs;
use crate::catalog::{CaseId, Catalog};
use crate::error::Error;
use crate::shard::Shard;

/// Looking for the nearest names is slow, and after a few dead terms nobody reads on.
const MOST_DEAD_TERMS: usize = 10;

/// The selection flags, with their terms read.
#[derive(Clone, Debug)]
pub struct Filter {
    pub include: Vec<Term>,
    pub exclude: Vec<Term>,
    pub args: SelectArgs,
    /// A category that the command itself opts in to.
    pub opted_in: Option<&'static str>,
    /// Whether `include` names an earlier run's failures, of which one that is left is enough.
    pub may_have_vanished: bool,
}

/// The cases that a filter selects, before sharding. Never empty.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub cases: BTreeMap<CaseId, Placement>,
    /// How many more would be selected if they were not opt-in.
    pub held_back: usize,
}

/// Where a case runs, as far as terms with a device label have said.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Placement {
    /// On the run's devices, as a term without a label asks.
    pub anywhere: bool,
    pub also_on: Vec<Label>,
    pub not_on: Vec<Label>,
}

impl Filter {
    pub fn read(args: SelectArgs) -> Result<Self, Error> {
        let include = terms::read(&args.ops)?;
        // Most likely an unset shell variable, which must not select everything.
        if let (Some(blank), []) = (args.ops.first(), &include[..]) {
            return Err(Error::NoTerm(blank.clone()));
        }
        Ok(Self {
            include,
            exclude: terms::read(&args.exclude_ops)?,
            args,
            opted_in: None,
            may_have_vanished: false,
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

    pub fn select(
        &self,
        catalog: &Catalog,
        config: &Config,
        adhoc: &AdhocCases,
    ) -> Result<Selection, Error> {
        self.check_categories(catalog, config)?;
        let (mut cases, named) = self.apply_terms(catalog, adhoc)?;

        let SelectArgs {
            params,
            category: wanted,
            all,
            ..
        } = &self.args;
        let mut held_back = 0;
        let mut opt_in = BTreeSet::new();
        cases.retain(|id, _| {
            let case = catalog.case(*id);
            let categories = &case.traits.categories;
            let mut asked = wanted
                .iter()
                .map(|name| name.trim())
                .filter(|name| categories.contains(*name));
            if !wanted.is_empty() && asked.clone().next().is_none()
                || params
                    .as_ref()
                    .is_some_and(|regex| !regex.is_match(Name::split(case.name).params))
            {
                return false;
            }
            let by_command = self.opted_in.is_some_and(|name| categories.contains(name));
            let opted_in = *all
                || by_command
                || named.contains(id)
                || asked.any(|name| config.is_opt_in(name));
            if config.holds_back(case.traits) && !opted_in {
                held_back += 1;
                opt_in.extend(categories.iter().filter(|name| config.is_opt_in(name)));
                return false;
            }
            true
        });
        if cases.is_empty() {
            let opt_in = opt_in.into_iter().cloned().collect();
            return Err(Error::EmptySelection {
                narrowed_by: self.narrowing(held_back),
                opt_in,
            });
        }
        Ok(Selection { cases, held_back })
    }

    /// The cases that the terms leave, and those among them that were named in full.
    fn apply_terms(
        &self,
        catalog: &Catalog,
        adhoc: &AdhocCases,
    ) -> Result<(BTreeMap<CaseId, Placement>, BTreeSet<CaseId>), Error> {
        let mut cases = BTreeMap::new();
        if self.include.is_empty() {
            cases = catalog
                .ids()
                .map(|id| {
                    (
                        id,
                        Placement {
                            anywhere: true,
                            ..Placement::default()
                        },
                    )
                })
                .collect();
        }
        let mut named = BTreeSet::new();
        let mut dead = for_each_hit(&self.include, catalog, |term, id, fit| {
            let placement = cases.entry(id).or_default();
            match term.device() {
                None => placement.anywhere = true,
                Some(label) => placement.also_on.push(label),
            }
            if fit == Fit::Named {
                named.insert(id);
            }
        });
        if self.may_have_vanished && dead.len() < self.include.len() {
            dead.clear();
        }
        dead.extend(for_each_hit(
            &self.exclude,
            catalog,
            |term, id, _| match term.device() {
                None => drop(cases.remove(&id)),
                Some(label) => {
                    cases.entry(id).and_modify(|case| case.not_on.push(label));
                }
            },
        ));
        if dead.is_empty() {
            Ok((cases, named))
        } else {
            Err(describe_dead(&dead, catalog, adhoc))
        }
    }

    fn check_categories(&self, catalog: &Catalog, config: &Config) -> Result<(), Error> {
        let tiers = TIERS.map(str::to_owned);
        let mut known = catalog.categories();
        known.extend(tiers.iter().chain(config.category.keys()));
        let known = category::in_order(known);
        match self
            .args
            .category
            .iter()
            .find(|name| !known.contains(&name.trim()))
        {
            Some(name) => {
                let known = known.into_iter().map(str::to_owned).collect();
                Err(Error::UnknownCategory {
                    name: name.clone(),
                    known,
                })
            }
            None => Ok(()),
        }
    }

    fn narrowing(&self, held_back: usize) -> String {
        let steps = [
            ("--ops", !self.include.is_empty()),
            ("--exclude-ops", !self.exclude.is_empty()),
            ("--params", self.args.params.is_some()),
            ("--category", !self.args.category.is_empty()),
            ("leaving out the opt-in ones", held_back > 0),
        ];
        let taken: Vec<_> = steps
            .iter()
            .filter(|(_, taken)| *taken)
            .map(|(step, _)| *step)
            .collect();
        if taken.is_empty() {
            "listing the suites: they declare none".to_owned()
        } else {
            taken.join(" and ")
        }
    }
}

impl Selection {
    /// The selected cases of one shard, or of all.
    pub fn in_shard(&self, catalog: &Catalog, shard: Option<Shard>) -> Vec<CaseId> {
        let holds = |id: &CaseId| shard.is_none_or(|shard| shard.holds(catalog.case(*id).name));
        self.cases.keys().copied().filter(holds).collect()
    }
}

/// Calls `found` for each term and each case that it matches. Returns the terms that match none.
fn for_each_hit<'a>(
    terms: &'a [Term],
    catalog: &Catalog,
    mut found: impl FnMut(&Term, CaseId, Fit),
) -> Vec<&'a Term> {
    let terms = Vec::from_iter(terms);
    let mut live = vec![false; terms.len()];
    for (suite, declared) in catalog.suites.iter().enumerate() {
        filter::for_each_hit(&terms, &declared.catalog, |index, hit| {
            live[index] = true;
            found(
                terms[index],
                CaseId {
                    suite,
                    case: hit.case,
                },
                hit.fit,
            );
        });
    }
    std::iter::zip(terms, live)
        .filter(|(_, is_live)| !is_live)
        .map(|(term, _)| term)
        .collect()
}

fn describe_dead(dead: &[&Term], catalog: &Catalog, adhoc: &AdhocCases) -> Error {
    let describe = |term: &&Term| {
        let hints = match adhoc.refusal(term) {
            Some(refusal) => vec![format!("--adhoc cannot build it: {refusal}")],
            None => filter::why_dead(term, &catalog.catalogs()),
        };
        format!(
            "`{}` matches no case\n  {}",
            term.text(),
            hints.join("\n  ")
        )
    };
    let mut lines: Vec<_> = dead.iter().take(MOST_DEAD_TERMS).map(describe).collect();
    if dead.len() > MOST_DEAD_TERMS {
        lines.push(format!(
            "and {} more terms match no case",
            dead.len() - MOST_DEAD_TERMS
        ));
    }
    Error::DeadTerms(lines.join("\n"))
}
