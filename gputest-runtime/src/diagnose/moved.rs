//! Right values in the wrong places.

use std::collections::BTreeSet;

use super::{Evidence, Finding, finding};
use crate::check::text::ordinal;

/// How far from a wrong element its value is looked for.
const REACH: usize = 1 << 18;

/// How unlikely, in bits, a match must be to have come about by chance.
const CONVINCING_BITS: f64 = 15.0;

/// For each index, the one whose expected value it might hold.
struct Move {
    source: Box<dyn Fn(usize) -> Option<usize>>,
    finding: Finding,
}

#[derive(Default)]
struct Moves(Vec<Move>);

impl Moves {
    fn add(
        &mut self,
        pattern: impl Into<String>,
        help: &'static str,
        source: impl Fn(usize) -> Option<usize> + 'static,
    ) {
        let finding = Finding {
            pattern: pattern.into(),
            help,
        };
        self.0.push(Move {
            source: Box::new(source),
            finding,
        });
    }
}

pub(super) fn explain(evidence: &Evidence<'_>) -> Option<Finding> {
    copied_input(evidence)
        .or_else(|| best_move(evidence))
        .or_else(|| permuted(evidence))
}

fn copied_input(evidence: &Evidence<'_>) -> Option<Finding> {
    let (name, _) = evidence.of.parallel_inputs().find(|(_, input)| {
        evidence
            .indices()
            .all(|index| input.get(index) == evidence.found(index))
    })?;
    (surprise(evidence, evidence.of.wrong) >= CONVINCING_BITS).then(|| {
        finding(
            format!("each equals {name} at its index"),
            "the operation was skipped there",
        )
    })?
}

/// How many bits it would take to guess the values at `indices`, knowing which occur.
fn surprise(evidence: &Evidence<'_>, indices: &[usize]) -> f64 {
    let found = evidence.of.found;
    let some = indices.iter().take(1024);
    let distinct = some
        .map(|&index| found.bits(index))
        .collect::<BTreeSet<_>>()
        .len();
    // A float that is not round is hard to hit even once.
    let rare = |&&index: &&usize| {
        found.scalar.size() >= 4 && (found.get(index) * 256.0).fract().abs() > 0.0
    };
    let floats = indices.iter().take(distinct).filter(rare).count();
    indices.len() as f64 * (distinct.max(1) as f64).log2() + 8.0 * floats as f64
}

fn best_move(evidence: &Evidence<'_>) -> Option<Finding> {
    let (found, count) = (evidence.of.found, evidence.of.wrong.len());
    let holds = |index: usize, source: usize| {
        source < found.len() && evidence.judge.accepts(source, found.bits(index))
    };
    let mut moves = Moves::default();
    transpositions(evidence, &mut moves);
    repetitions(evidence, &mut moves);
    for index in evidence.sample(5) {
        let distances = (1..found.len().min(REACH)).map(usize::cast_signed);
        let near = distances
            .flat_map(|by| [by, -by])
            .filter_map(|by| index.checked_add_signed(by));
        for source in near.filter(|&source| holds(index, source)).take(8) {
            displacements(evidence, index, source, &mut moves);
        }
    }
    let explained = |candidate: &Move, indices: &[usize]| -> Vec<usize> {
        let fits = |&index: &usize| (candidate.source)(index).is_some_and(|at| holds(index, at));
        indices.iter().copied().filter(fits).collect()
    };
    let sample = evidence.sample(61);
    // Of equals, `max_by_key` takes the last, and the first is the simplest.
    let best = moves
        .0
        .iter()
        .rev()
        .max_by_key(|candidate| explained(candidate, &sample).len())?;
    let explained = explained(best, evidence.of.wrong);
    // Some may have come from outside the buffer, and a short stride or a long shift has many.
    if explained.len() * 10 < count || surprise(evidence, &explained) < CONVINCING_BITS {
        return None;
    }
    let inside = |&index: &usize| (best.source)(index).is_some_and(|at| at < found.len());
    if explained.len() * 4 < evidence.indices().filter(inside).count() * 3 {
        return None;
    }
    let mut finding = best.finding.clone();
    if explained.len() < count {
        finding.pattern += &format!(" ({} of them)", explained.len());
    }
    Some(finding)
}

fn transpositions(evidence: &Evidence<'_>, moves: &mut Moves) {
    const HELP: &str = "a row and a column, or their counts, are swapped in an index";
    let (len, lanes) = (evidence.of.found.len(), evidence.of.layout.lanes);
    let mut transposed = |rows: usize, columns: usize, lanes: usize| {
        moves.add(
            format!("transposed, as {rows} rows of {columns}"),
            HELP,
            move |index| {
                let (element, area) = (index / lanes, rows * columns);
                let (plane, at) = (element / area * area, element % area);
                Some((plane + at % rows * columns + at / rows) * lanes + index % lanes)
            },
        );
    };
    let Some((rows, columns)) = evidence.of.plane() else {
        for rows in (2..=len.isqrt()).filter(|&rows| len.is_multiple_of(rows)) {
            transposed(rows, len / rows, 1);
            transposed(len / rows, rows, 1);
        }
        return;
    };
    transposed(rows, columns, lanes);
    transposed(columns, rows, lanes);
    let mut within_plane = |pattern: String, help, to: Box<dyn Fn(usize, usize) -> [usize; 2]>| {
        moves.add(pattern, help, move |index| {
            let (row, column) = (index / lanes / columns, index / lanes % columns);
            let [from_row, from_column] = to(row % rows, column);
            let element = (row / rows * rows + from_row) * columns + from_column;
            (from_row < rows && from_column < columns).then(|| element * lanes + index % lanes)
        });
    };
    for tile in [2, 4, 8, 16, 32, 64] {
        let swap = move |own: usize, other: usize| own / tile * tile + other % tile;
        let pattern = format!("transposed within each {tile}x{tile} tile");
        within_plane(
            pattern,
            HELP,
            Box::new(move |r, c| [swap(r, c), swap(c, r)]),
        );
        let pattern = format!("whole {tile}x{tile} tiles are in transposed places");
        within_plane(
            pattern,
            HELP,
            Box::new(move |r, c| [swap(c, r), swap(r, c)]),
        );
    }
    let (flipped, unused) = (
        "an axis runs the wrong way",
        "an index leaves out a coordinate",
    );
    within_plane(
        "each row is reversed".into(),
        flipped,
        Box::new(move |r, c| [r, columns - 1 - c]),
    );
    within_plane(
        "the rows are reversed".into(),
        flipped,
        Box::new(move |r, c| [rows - 1 - r, c]),
    );
    within_plane(
        "every row repeats the first".into(),
        unused,
        Box::new(|_, c| [0, c]),
    );
    within_plane(
        "every column repeats the first".into(),
        unused,
        Box::new(|r, _| [r, 0]),
    );
}

fn repetitions(evidence: &Evidence<'_>, moves: &mut Moves) {
    let (len, lanes) = (evidence.of.found.len(), evidence.of.layout.lanes);
    moves.add("reversed", "an index runs the wrong way", move |index| {
        Some(len - 1 - index)
    });
    if let Some(writer) = evidence.of.writer {
        let size = writer.workgroup_size.iter().product::<u32>() as usize;
        moves.add(
            format!("every workgroup repeats the first one's {size} elements"),
            "a read uses the local invocation id, where it needs the global one",
            move |index| index.checked_rem(size * lanes),
        );
    }
    let strides =
        (1..evidence.of.shape.len()).map(|axis| evidence.of.shape[axis..].iter().product());
    for period in strides
        .chain([evidence.of.wrong[0]])
        .filter(|&period| period > 1)
    {
        moves.add(
            format!("the first {period} elements repeat"),
            "an index wraps, or leaves out the offset of a batch or a block",
            move |index| Some(index % period),
        );
    }
    let scaled = "an index is scaled wrongly, as between bytes, scalars and vectors";
    for times in [2, 3, 4, 8] {
        let pattern = format!("they hold every {} expected value", ordinal(times));
        moves.add(pattern, scaled, move |index| Some(index * times));
        let pattern = format!("each expected value stands {times} times over");
        moves.add(pattern, scaled, move |index| Some(index / times));
    }
}

/// The rules by which `index` could have got the value of `source`.
fn displacements(evidence: &Evidence<'_>, index: usize, source: usize, moves: &mut Moves) {
    let by = source.cast_signed() - index.cast_signed();
    let (sign, distance) = (if by < 0 { '-' } else { '+' }, by.unsigned_abs());
    let row = evidence
        .of
        .plane()
        .map(|(_, columns)| columns * evidence.of.layout.lanes);
    let amount = match row.filter(|&row| distance.is_multiple_of(row)) {
        Some(row) if row == distance => "1 row".to_owned(),
        Some(row) => format!("{} rows", distance / row),
        None => distance.to_string(),
    };
    moves.add(
        format!("shifted by {amount}: element i holds what is expected at i {sign} {distance}"),
        "an index or an offset is off by that much; in a scan, inclusive and exclusive differ so",
        move |index| index.checked_add_signed(by),
    );
    let mask = index ^ source;
    moves.add(
        format!("swapped in pairs: element i holds what is expected at i ^ {mask}"),
        "check the order of packed halves, nibbles or components, and the mask of a shuffle",
        move |index| Some(index ^ mask),
    );
    let Some(row) = row else { return };
    // The stride at which `at` lies in the row and the column that `dense` has.
    let stride = |dense: usize, at: usize| {
        let stride = at.checked_sub(dense % row)?.checked_div(dense / row)?;
        (stride > 0 && stride * (dense / row) + dense % row == at).then_some(stride)
    };
    let help = "a row's length and its stride, or the two extents, are mixed up";
    if let Some(stride) = stride(index, source) {
        let pattern = format!("rows were read with a stride of {stride} in place of {row}");
        moves.add(pattern, help, move |index| {
            Some(index / row * stride + index % row)
        });
    }
    if let Some(stride) = stride(source, index) {
        let pattern = format!("rows were written with a stride of {stride} in place of {row}");
        moves.add(pattern, help, move |index| {
            (index % stride < row).then(|| index / stride * row + index % stride)
        });
    }
}

fn permuted(evidence: &Evidence<'_>) -> Option<Finding> {
    let sorted = |value: &dyn Fn(usize) -> f64| {
        let mut indices: Vec<_> = evidence
            .indices()
            .map(|index| (value(index), index))
            .collect();
        indices.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        indices.into_iter().map(|(_, index)| index)
    };
    if surprise(evidence, evidence.of.wrong) < CONVINCING_BITS {
        return None;
    }
    let mut pairs = sorted(&|i| evidence.expected(i)).zip(sorted(&|i| evidence.found(i)));
    pairs
        .all(|(at, from)| evidence.judge.accepts(at, evidence.of.found.bits(from)))
        .then(|| {
            finding(
                "the right values in another order",
                "the arithmetic is right: check the indices",
            )
        })?
}
