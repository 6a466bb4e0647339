//! Structs of parameters, and the items of a list of cases.

use gputest_metadata::catalog::MAX_CASES;
use gputest_metadata::name::Name;

use super::collect::Collector;
use super::error::{Problem, Result};
use super::keys::{Keys, ValueReader};
use super::param::{self, Param};

/// A struct whose fields are a test's parameters, for `cases(..)`. Derive it.
#[diagnostic::on_unimplemented(
    message = "`cases(..)` cannot take its keys from `{Self}`",
    note = "add `#[derive(Clone, Params)]` to the struct, or give a single value as `key = values`"
)]
pub trait Params: Clone + 'static {
    /// This one case, in a category beside those that the attribute gives every case.
    fn category(self, name: &'static str) -> Case<Self> {
        Case::from(self).category(name)
    }

    /// The case that has these keys, written as between the parentheses of its name.
    ///
    /// ```
    /// # use gputest_runtime::prelude::*;
    /// #[derive(Clone, Params)]
    /// struct Shape {
    ///     rows: usize,
    ///     #[param(default = 1)]
    ///     batch: usize,
    /// }
    /// assert_eq!(Shape::from_keys("rows=3").batch, 1);
    /// ```
    ///
    /// # Panics
    /// If a key is unknown or missing, or a value is not of its key's type. In `cases(..)`, that is
    /// reported as a mistake in the declaration.
    #[track_caller]
    fn from_keys(keys: &str) -> Self {
        match read_struct(keys) {
            Ok(params) => params,
            Err(problem) => panic!("cannot read `{keys}`: {problem}"),
        }
    }

    #[doc(hidden)]
    fn declare_keys(keys: &mut Keys);

    #[doc(hidden)]
    fn write_values(&self, collector: &mut Collector<'_>) -> Result<()>;

    #[doc(hidden)]
    fn read_values(values: &mut ValueReader<'_>) -> Result<Self>;
}

fn read_struct<P: Params>(pairs: &str) -> Result<P> {
    let mut keys = Keys::default();
    P::declare_keys(&mut keys);
    let name = format!("case({pairs})");
    P::read_values(&mut ValueReader {
        given: &keys.values_in(Name::parse(&name)?.pairs())?,
        canonical: Vec::new(),
    })
}

/// An item of `cases(..)` with categories of its own.
///
/// Make one with [`Params::category`], or with `Case::from(params)` for no category.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Case<P> {
    params: P,
    categories: Vec<&'static str>,
}

impl<P> Case<P> {
    /// Adds the case to a category.
    pub fn category(mut self, name: &'static str) -> Self {
        self.categories.push(name);
        self
    }
}

impl<P> From<P> for Case<P> {
    fn from(params: P) -> Self {
        Self {
            params,
            categories: Vec::new(),
        }
    }
}

/// What a list of values for a parameter of type `T` may hold.
#[diagnostic::on_unimplemented(
    message = "this gives `{Self}`, but the parameter is `{T}`",
    label = "expected values of type `{T}`, or references to them"
)]
pub trait IntoCase<T> {
    /// The value, with any categories of its own.
    fn into_case(self) -> Case<T>;
}

impl<T> IntoCase<T> for T {
    fn into_case(self) -> Case<T> {
        self.into()
    }
}

impl<T: Clone> IntoCase<T> for &T {
    fn into_case(self) -> Case<T> {
        self.clone().into()
    }
}

impl<T> IntoCase<T> for Case<T> {
    fn into_case(self) -> Case<T> {
        self
    }
}

impl<T: Clone> IntoCase<T> for &Case<T> {
    fn into_case(self) -> Case<T> {
        self.clone()
    }
}

impl IntoCase<String> for &str {
    fn into_case(self) -> Case<String> {
        self.to_owned().into()
    }
}

impl<T: Clone> IntoCase<Vec<T>> for &[T] {
    fn into_case(self) -> Case<Vec<T>> {
        self.to_vec().into()
    }
}

/// One parameter's values, ending in an error as soon as they are known to be too many.
///
/// They are counted here, and not only as cases, since a value may yield no case at all.
pub fn bounded_values<T, I>(values: I) -> impl Iterator<Item = Result<Case<T>>>
where
    I: IntoIterator<Item: IntoCase<T>>,
{
    let values = values.into_iter();
    // An endless range says so, and is refused without a single case being made.
    let is_known_to_be_too_long = values.size_hint().0 > MAX_CASES;
    values.enumerate().map(move |(index, value)| {
        if is_known_to_be_too_long || index >= MAX_CASES {
            return Err(Problem::TooMany);
        }
        Ok(value.into_case())
    })
}

/// A default or a const argument, as a name would spell it.
pub fn spell_item<T: Param>(value: impl IntoCase<T>) -> String {
    param::spell(&value.into_case().params)
}

/// Hands an item of `key = values` to the collector.
pub fn collect_value<T: Param>(collector: &mut Collector<'_>, item: &Case<T>) -> Result<()> {
    collector.categories(&item.categories);
    collector.value(&item.params)
}

/// Hands an item of `cases(..)` to the collector.
pub fn collect_struct<P: Params>(collector: &mut Collector<'_>, item: &Case<P>) -> Result<()> {
    collector.categories(&item.categories);
    item.params.write_values(collector)
}

/// The value, for a test that takes it by reference.
pub fn borrowed<T>(case: &Case<T>) -> &T {
    &case.params
}

/// The value, for a test that takes it by value.
pub fn cloned<T: Clone>(case: &Case<T>) -> T {
    case.params.clone()
}
