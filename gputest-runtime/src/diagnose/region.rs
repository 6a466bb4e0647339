//! Where the wrong elements lie: in which part of the buffer, or at which inputs.
//!
//! Of the regions that hold them all, the one is told that chance would be least likely to give.

use super::spans::{Axis, REMAINDER, Region};
use super::{Finding, Mismatch};
use crate::check::text::rough;
use crate::check::values::Values;

/// The logarithm of the odds against chance that make a region worth telling.
const WORTH_TELLING: f64 = 3.0;

/// Conditions on values take many passes, and are not sought in a larger buffer.
const MOST_SEARCHED: usize = 1 << 22;

pub(super) fn explain(mismatch: &Mismatch<'_>) -> Vec<Finding> {
    if mismatch.wrong.len() == mismatch.found.len() {
        return Vec::new();
    }
    let mut places = Vec::from_iter(by_axes(mismatch, mismatch.element_shape()));
    if mismatch.plane().is_some() {
        places.extend(shapes_in_plane(mismatch));
        places.extend(by_axes(
            mismatch,
            &[mismatch.found.len() / mismatch.layout.lanes],
        ));
    }
    let on = |sources: Vec<(&str, Values<'_>)>| {
        let numbers = sources
            .into_iter()
            .filter(|(_, values)| !mismatch.layout.opaque && values.len() <= MOST_SEARCHED);
        best(
            mismatch,
            numbers
                .flat_map(|(name, values)| by_value(mismatch, name, values))
                .collect(),
        )
    };
    let inputs = mismatch
        .parallel_inputs()
        .map(|(name, values)| (&**name, *values));
    let initial = mismatch
        .initial
        .map(|values| ("the starting value", values));
    let expected = mismatch
        .judge
        .map(|judge| ("the expected value", judge.expected));
    let (place, input) = (best(mismatch, places), on(inputs.chain(initial).collect()));

    let most = place
        .iter()
        .chain(&input)
        .map(|(odds, _)| *odds)
        .fold(WORTH_TELLING, f64::max);
    if let Some((_, region)) = on(Vec::from_iter(expected)).filter(|(odds, _)| *odds > 1.2 * most) {
        return vec![region.finding];
    }
    // Sorted inputs make a place and a condition coincide, and then either may be the cause.
    let told = place
        .into_iter()
        .chain(input)
        .filter(|(odds, _)| *odds >= WORTH_TELLING.max(0.7 * most));
    told.map(|(_, region)| region.finding).collect()
}

/// The logarithm of the odds against all the wrong elements lying in a region by chance.
fn odds(mismatch: &Mismatch<'_>, size: usize, cost: f64) -> f64 {
    let ln_factorial = |n: usize| match n as f64 {
        0.0 => 0.0,
        n => n * n.ln() - n + (std::f64::consts::TAU * n).ln() / 2.0 + 1.0 / (12.0 * n),
    };
    let ways = |among: usize| ln_factorial(among) - ln_factorial(among - mismatch.wrong.len());
    ways(mismatch.found.len()) - ways(size) - cost
}

fn best(mismatch: &Mismatch<'_>, regions: Vec<Region>) -> Option<(f64, Region)> {
    let rated = regions
        .into_iter()
        .map(|region| (odds(mismatch, region.size, region.cost), region));
    rated.rev().max_by(|a, b| a.0.total_cmp(&b.0))
}

/// The best region of each axis of `shape`, and of the lanes, taken together.
fn by_axes(mismatch: &Mismatch<'_>, shape: &[usize]) -> Option<Region> {
    let (len, lanes) = (mismatch.found.len(), mismatch.layout.lanes);
    let long: Vec<_> = shape
        .iter()
        .enumerate()
        .filter(|&(_, &extent)| extent > 1)
        .collect();
    let size = mismatch
        .writer
        .map_or([1; 3], |writer| writer.workgroup_size)
        .map(|n| n as usize);
    let mut parts = Vec::from_iter(by_lane(mismatch));
    let mut stride = lanes;
    for (inner, &(axis, &extent)) in long.iter().rev().enumerate() {
        let (noun, mut groups) = match (long.len(), inner) {
            (1, _) => ("element".to_owned(), vec![size.iter().product()]),
            (_, 0) => ("column".to_owned(), vec![size[0], size[1]]),
            (_, 1) => ("row".to_owned(), vec![size[1], size[0]]),
            _ => (format!("axis-{axis} slice"), vec![size[2]]),
        };
        groups.retain(|&size| size > 1);
        let mut wrong = vec![false; extent];
        mismatch
            .wrong
            .iter()
            .for_each(|index| wrong[index / stride % extent] = true);
        let mut regions = Axis {
            noun: &noun,
            wrong: &wrong,
            groups: &groups,
        }
        .regions();
        regions
            .iter_mut()
            .for_each(|region| region.size *= len / extent);
        parts.extend(
            best(mismatch, regions)
                .filter(|(odds, _)| *odds > 0.5)
                .map(|(_, best)| best),
        );
        stride *= extent;
    }
    parts.into_iter().rev().reduce(|mut all, part| {
        all.size = (all.size as u128 * part.size as u128 / len as u128) as usize;
        all.cost += part.cost;
        all.finding.pattern += &format!(", and {}", part.finding.pattern);
        if all.finding.help.is_empty() {
            all.finding.help = part.finding.help;
        }
        all
    })
}

fn by_lane(mismatch: &Mismatch<'_>) -> Option<Region> {
    let layout = mismatch.layout;
    let mut hit = vec![false; layout.lanes];
    mismatch
        .wrong
        .iter()
        .for_each(|index| hit[index % layout.lanes] = true);
    let lanes = (0..layout.lanes).filter(|&lane| hit[lane]);
    let (noun, names): (_, Vec<_>) = match (layout.opaque, layout.scalar.size()) {
        (true, size) => (
            "bytes",
            lanes
                .map(|i| format!("{:?}", i * size..(i + 1) * size))
                .collect(),
        ),
        (false, _) => ("component", lanes.map(|lane| lane.to_string()).collect()),
    };
    (names.len() < layout.lanes && names.len() <= 8).then(|| {
        Region::new(
            mismatch.found.len() / layout.lanes * names.len(),
            (names.len() as f64) * (layout.lanes as f64).ln(),
            format!("only {noun} {} of an element", names.join(", ")),
            "check that field or component; shaders do not write padding, as after a `vec3`",
        )
    })
}

/// Regions that no choice of rows and of columns makes.
fn shapes_in_plane(mismatch: &Mismatch<'_>) -> Vec<Region> {
    let Some((rows, columns)) = mismatch.plane() else {
        return Vec::new();
    };
    let (lanes, mut regions) = (mismatch.layout.lanes, Vec::new());
    let mut add = |pattern: String, help, inside: &dyn Fn(usize, usize) -> bool| {
        let holds = |element: usize| inside(element / columns % rows, element % columns);
        if mismatch.wrong.iter().all(|index| holds(index / lanes)) {
            let size = (0..rows * columns)
                .filter(|&element| holds(element))
                .count();
            let size = size * (mismatch.found.len() / (rows * columns));
            if size <= 4 * mismatch.wrong.len() {
                regions.push(Region::new(size, 1.5, pattern, help));
            }
        }
    };
    let group = mismatch
        .writer
        .map(|writer| writer.workgroup_size.map(|size| size as usize));
    let squares = (1..=8).rev().map(|bits| (1 << bits, 1 << bits));
    let tiles = group.map(|[x, y, _]| (y, x)).into_iter().chain(squares);
    for (height, width) in tiles.filter(|&(height, width)| height < rows && width < columns) {
        let (bottom, right) = (rows / height * height, columns / width * width);
        let pattern = format!(
            "only the edges past the last whole {height}x{width} tile: \
             from row {bottom}, and from column {right}"
        );
        add(pattern, REMAINDER, &|row, column| {
            row >= bottom || column >= right
        });
        let pattern = format!("only the rim of each {height}x{width} tile");
        let rim = |at: usize, size: usize| (at + 1) % size < 2;
        let help = "a neighbour in another tile is missed: check the halo";
        add(pattern, help, &|row, column| {
            rim(row, height) || rim(column, width)
        });
    }
    let outside = "neighbours outside are handled differently: clamped, wrapped or taken as zero";
    for depth in 1..=4 {
        let near = |at: usize, extent: usize| at < depth || at + depth >= extent;
        let pattern = format!("only the border, {depth} deep");
        add(pattern, outside, &|row, column| {
            near(row, rows) || near(column, columns)
        });
        let pattern = format!("only the top and left border, {depth} deep");
        add(pattern, "an unsigned coordinate wraps below 0", &|r, c| {
            r < depth || c < depth
        });
        let pattern = format!("only the bottom and right border, {depth} deep");
        add(pattern, outside, &|r, c| {
            r + depth >= rows || c + depth >= columns
        });
    }
    let mask = "check the comparison of row and column: its direction, and `<` against `<=`";
    add("only the diagonal".into(), mask, &|row, column| {
        row == column
    });
    add("only above the diagonal".into(), mask, &|row, column| {
        row < column
    });
    add("only below the diagonal".into(), mask, &|row, column| {
        row > column
    });
    add("only off the diagonal".into(), mask, &|row, column| {
        row != column
    });
    regions
}

/// Conditions on `values` that hold at every wrong element.
fn by_value(mismatch: &Mismatch<'_>, name: &str, values: Values<'_>) -> Vec<Region> {
    let at_wrong = mismatch.wrong.iter().map(|&index| values.get(index));
    let mut regions = Vec::new();
    let mut add = |condition: &str, cost, help, holds: &dyn Fn(f64) -> bool| {
        if at_wrong.clone().all(holds) {
            let size = (0..values.len())
                .filter(|&index| holds(values.get(index)))
                .count();
            let how = if size == mismatch.wrong.len() {
                "exactly"
            } else {
                "only"
            };
            let pattern = format!("{how} where {name} {condition}");
            regions.push(Region::new(size, cost, pattern, help));
        }
    };
    let case = "the kernel treats that case differently from the reference";
    add("is zero", 1.0, case, &|x| x == 0.0);
    add("is NaN", 1.0, case, &|x| x.is_nan());
    add("is not finite", 1.0, case, &|x| !x.is_finite());
    add("is negative", 1.0, case, &|x| x < 0.0);
    add("is positive", 1.0, case, &|x| x > 0.0);
    add("lies halfway between integers", 1.0, case, &|x| {
        x.fract().abs() == 0.5
    });
    let ends = |size: fn(f64) -> f64| {
        let sizes = at_wrong.clone().map(size);
        (
            sizes.clone().fold(f64::INFINITY, f64::min),
            sizes.fold(f64::NEG_INFINITY, f64::max),
        )
    };
    let ((least, most), (smallest, largest)) = (ends(|x| x), ends(f64::abs));
    let (cost, range) = (
        (values.len() as f64).ln() + 1.0,
        "the formula fails over that range",
    );
    add(&format!("is {}", rough(least)), cost, case, &|x| x == least);
    add(&format!("is {} or more", rough(least)), cost, range, &|x| {
        x >= least
    });
    add(&format!("is {} or less", rough(most)), cost, range, &|x| {
        x <= most
    });
    let condition = format!("has a magnitude of {} or more", rough(smallest));
    add(&condition, cost, range, &|x| x.abs() >= smallest);
    let condition = format!("has a magnitude of {} or less", rough(largest));
    add(&condition, cost, range, &|x| x.abs() <= largest);
    regions
}
