//! The verdict on results that come in no fixed order.
//!
//! The expected elements are put in the order of the results, and then compared as any others are.
//! So a pass rests on the usual judge, and gets the usual refusals and warnings.

use gputest_metadata::outcome::{Failure, FailureKind};

use super::audit::CheckKind;
use super::inspection::Inspection;
use super::members::{self, Member};
use super::record::Record;
use super::source::Source;
use super::state::Ledger;
use crate::check::comparison::Expected;
use crate::check::pairing::{Component, Pairing};
use crate::check::{Bounds, Judge, Layout, ScalarType, Tolerance, Values};
use crate::diagnose::WrongElements;
use crate::support::Caller;

/// The expected elements may never end, so at most this many more are drawn than there are results.
const MOST_MISSING: usize = 1 << 22;

/// One scalar of every expected element, and where a result has it.
struct Column {
    /// It has one offset.
    place: Member,
    expected: Vec<u8>,
    expected_scalar: ScalarType,
    tolerance: Tolerance,
}

/// Fails unless the results can be paired one to one with the expected elements.
pub(crate) fn compare_unordered(
    ledger: &Ledger,
    record: &Record,
    source: &dyn Source,
    expected: Expected<'_>,
    tolerance: Tolerance,
    caller: Caller,
) -> Result<(), Failure> {
    ledger
        .audit
        .before_check(record, source, CheckKind::Comparison, caller)?;
    let scalar = expected.scalar();
    let expected_size = scalar.size() * record.layout.lanes;
    let Some(expected) = expected.at_most((record.len + MOST_MISSING) * expected_size) else {
        return record.check_length(None);
    };
    let expected = Values {
        scalar,
        bytes: &expected,
    };
    let found = source.collect()?;
    let inspection = Inspection::begin(ledger, record, &found);
    let bounds = Bounds::Same(tolerance);
    if record.members().is_none() {
        inspection.check_bounds(bounds)?;
    }

    let columns = columns(record, expected, tolerance);
    let found_columns = gather(&columns, record, &found);
    let components = components(&columns, &found_columns);
    for component in &components {
        inspection.check_tolerances(&component.judge)?;
    }
    let pairing = Pairing::find(&components);
    if !pairing.is_complete() {
        inspection.save("expected", expected)?;
        inspection.save("found", record.values(&found))?;
        return Err(report(ledger, record, &found, &components, &pairing));
    }

    let in_order = rearrange(expected.bytes, expected_size, &pairing.expected_of);
    let expected = Expected::Whole(Values {
        scalar,
        bytes: &in_order,
    });
    match earlier_in_order(record, &columns, &pairing) {
        Some(earlier) => {
            let record = &record.with_earlier(earlier);
            inspection.of(record).compare(expected, bounds)
        }
        None => inspection.compare(expected, bounds),
    }
}

/// What the buffer held before the kernel ran, in the order of the results, if that would pass too.
/// The audit compares by place, and would else miss that a kernel which does nothing passes.
fn earlier_in_order(record: &Record, columns: &[Column], of_results: &Pairing) -> Option<Vec<u8>> {
    let earlier = record.earlier()?;
    let earlier_columns = gather(columns, record, earlier.bytes());
    let of_earlier = Pairing::find(&components(columns, &earlier_columns));
    if !of_earlier.is_complete() {
        return None;
    }
    let size = record.layout.size();
    let in_expected_order = rearrange(earlier.bytes(), size, &of_earlier.found_of);
    Some(rearrange(&in_expected_order, size, &of_results.expected_of))
}

/// The `elements`, of `size` bytes each, at these `indices`.
fn rearrange(elements: &[u8], size: usize, indices: &[Option<usize>]) -> Vec<u8> {
    let mut rearranged = Vec::with_capacity(elements.len());
    for index in indices.iter().flatten() {
        rearranged.extend_from_slice(&elements[index * size..][..size]);
    }
    rearranged
}

/// Takes the `expected` elements apart into the scalars that a comparison judges.
fn columns(record: &Record, expected: Values<'_>, tolerance: Tolerance) -> Vec<Column> {
    let Some(members) = record.members() else {
        return columns_of_lanes(record.layout, expected, tolerance);
    };
    let stride = record.layout.size();
    let uploaded = record.uploaded_bytes();
    let mut columns = Vec::new();
    for judged in members::to_judge(&members, stride, expected.bytes, uploaded) {
        let member = judged.member;
        let tolerance = if member.scalar.is_float() {
            tolerance
        } else {
            Tolerance::exact()
        };
        for &offset in &member.offsets {
            let place = Member {
                offsets: vec![offset],
                ..member.clone()
            };
            columns.push(Column {
                expected: place.gather(expected.bytes, stride),
                expected_scalar: place.scalar,
                place,
                tolerance,
            });
        }
    }
    columns
}

fn columns_of_lanes(layout: Layout, expected: Values<'_>, tolerance: Tolerance) -> Vec<Column> {
    let expected_size = expected.scalar.size() * layout.lanes;
    let mut columns = Vec::new();
    for lane in 0..layout.lanes {
        let of_expected = Member::lane(expected.scalar, lane);
        columns.push(Column {
            place: Member::lane(layout.scalar, lane),
            expected: of_expected.gather(expected.bytes, expected_size),
            expected_scalar: expected.scalar,
            tolerance,
        });
    }
    columns
}

/// The scalars that each column has in these `contents` of the buffer.
fn gather(columns: &[Column], record: &Record, contents: &[u8]) -> Vec<Vec<u8>> {
    let stride = record.layout.size();
    columns
        .iter()
        .map(|column| column.place.gather(contents, stride))
        .collect()
}

fn components<'a>(columns: &'a [Column], found: &'a [Vec<u8>]) -> Vec<Component<'a>> {
    let mut components = Vec::new();
    for (column, found) in columns.iter().zip(found) {
        let judge = Judge {
            layout: column.place.layout(),
            expected: Values {
                scalar: column.expected_scalar,
                bytes: &column.expected,
            },
            bounds: Bounds::Same(column.tolerance),
            origin: 0,
        };
        components.push(Component {
            member: &column.place.path,
            judge,
            found: Values {
                scalar: column.place.scalar,
                bytes: found,
            },
        });
    }
    components
}

fn report(
    ledger: &Ledger,
    record: &Record,
    found: &[u8],
    components: &[Component<'_>],
    pairing: &Pairing,
) -> Failure {
    let writer = record.writer();
    let wrong = WrongElements {
        subject: &record.subject(),
        shape: &record.shape(),
        layout: record.layout,
        found: record.values(found),
        components,
        pairing,
        poison: ledger.poisoning.bits_in(record),
        writer: writer.as_deref(),
        is_sanitized: ledger.is_sanitized,
    };
    Failure::of(FailureKind::WrongValue, wrong.diagnose())
}
