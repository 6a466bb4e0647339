//! Structs of parameters, and the items of a list of cases.

use gputest_metadata::catalog::MAX_CASES;

use super::collect::Collector;
use super::error::{Problem, Result};
use super::keys::{Keys, Values};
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

    #[doc(hidden)]
    fn declare_keys(keys: &mut Keys);

    #[doc(hidden)]
    fn write_values(&self, collector: &mut Collector<'_>) -> Result<()>;

    #[doc(hidden)]
    fn read_values(values: &mut Values<'_>) -> Result<Self>;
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

impl Collector<'_> {
    /// Takes an item of `key = values`.
    pub fn param<T: Param>(&mut self, item: &Case<T>) -> Result<()> {
        self.categories(&item.categories);
        self.value(&item.params)
    }

    /// Takes an item of `cases(..)`.
    pub fn params<P: Params>(&mut self, item: &Case<P>) -> Result<()> {
        self.categories(&item.categories);
        item.params.write_values(self)
    }
}

/// What a list of values for a parameter of type `T` may hold.
#[diagnostic::on_unimplemented(
    message = "this gives `{Self}`, but the parameter is `{T}`",
    label = "expected values of type `{T}`, or references to them"
)]
pub trait Item<T> {
    /// The value, with any categories of its own.
    fn into_case(self) -> Case<T>;
}

impl<T> Item<T> for T {
    fn into_case(self) -> Case<T> {
        self.into()
    }
}

impl<T: Clone> Item<T> for &T {
    fn into_case(self) -> Case<T> {
        self.clone().into()
    }
}

impl<T> Item<T> for Case<T> {
    fn into_case(self) -> Case<T> {
        self
    }
}

impl<T: Clone> Item<T> for &Case<T> {
    fn into_case(self) -> Case<T> {
        self.clone()
    }
}

impl Item<String> for &str {
    fn into_case(self) -> Case<String> {
        self.to_owned().into()
    }
}

impl<T: Clone> Item<Vec<T>> for &[T] {
    fn into_case(self) -> Case<Vec<T>> {
        self.to_vec().into()
    }
}

/// One parameter's values, ending in an error as soon as they are known to be too many.
///
/// They are counted here, and not only as cases, since a value may yield no case at all.
pub fn axis<T, I>(values: I) -> impl Iterator<Item = Result<Case<T>>>
where
    I: IntoIterator<Item: Item<T>>,
{
    let values = values.into_iter();
    let allowed = if values.size_hint().0 > MAX_CASES {
        0
    } else {
        MAX_CASES
    };
    values.enumerate().map(move |(index, value)| {
        if index < allowed {
            Ok(value.into_case())
        } else {
            Err(Problem::TooMany)
        }
    })
}

/// A default, as a name would spell it.
pub fn text<T: Param>(value: impl Item<T>) -> String {
    param::spell(&value.into_case().params)
}

/// The value, for a test that takes it by reference.
pub fn borrowed<T>(case: &Case<T>) -> &T {
    &case.params
}

/// The value, for a test that takes it by value.
pub fn cloned<T: Clone>(case: &Case<T>) -> T {
    case.params.clone()
}
