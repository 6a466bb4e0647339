//! Regions of a plane that no choice of rows and of columns makes: borders, tiles and triangles.

use super::region::{EDGE, HALO, Region, TAIL};
use crate::diagnose::observations::Observations;
use crate::diagnose::planes::Plane;

/// The cost, in bits, of one of these figures.
const COST: f64 = 4.0;

/// The deepest border that is recognised.
const DEEPEST_BORDER: usize = 4;

/// Collects the figures of one plane that hold every wrong element.
struct Figures<'a> {
    seen: &'a Observations<'a>,
    plane: Plane,
    regions: Vec<Region>,
}

pub(super) fn regions(seen: &Observations<'_>, plane: Plane) -> Vec<Region> {
    let mut figures = Figures {
        seen,
        plane,
        regions: Vec::new(),
    };
    figures.try_tiles();
    figures.try_borders();
    figures.try_triangles();
    figures.regions
}

impl Figures<'_> {
    fn try_figure(
        &mut self,
        id: &'static str,
        fact: &str,
        guess: Option<&'static str>,
        has: impl Fn(usize, usize) -> bool,
    ) {
        let Plane { rows, columns, .. } = self.plane;
        let buffer = self.seen.buffer;
        let has_element = |element: usize| has(element / columns % rows, element % columns);
        let mut wrong = buffer.wrong.iter();
        if !wrong.all(|index| has_element(index / buffer.layout.lanes)) {
            return;
        }
        let area = rows * columns;
        let elements = (0..area).filter(|&element| has_element(element)).count();
        let mut region = Region::new(id, elements * (self.seen.len() / area), COST, fact);
        region.guess = guess;
        self.regions.push(region);
    }

    fn try_tiles(&mut self) {
        let Plane { rows, columns, .. } = self.plane;
        let writer = self.seen.buffer.writer;
        let mut tiles = Vec::new();
        if let Some(writer) = writer {
            let [x, y, _] = writer.workgroup_size.map(|size| size as usize);
            tiles.extend([(y, x), (x, y)]);
        }
        tiles.extend((1..=7).rev().map(|bits| (1 << bits, 1 << bits)));
        for (height, width) in tiles {
            if !(2..rows).contains(&height) || !(2..columns).contains(&width) {
                continue;
            }
            let bottom = rows / height * height;
            let right = columns / width * width;
            // With one side whole, this is the tail of the other axis.
            if bottom < rows && right < columns {
                let fact = format!(
                    "only the edges past the last whole {height}x{width} tile: from row {bottom}, \
                     and from column {right}"
                );
                self.try_figure("tail", &fact, Some(TAIL), |row, column| {
                    row >= bottom || column >= right
                });
            }
            // Nearly all of a smaller tile is rim.
            if height >= 8 && width >= 8 {
                let is_rim = |place: usize, size: usize| (place + 1) % size < 2;
                let fact = format!("only the rim of each {height}x{width} tile");
                self.try_figure("edge", &fact, Some(HALO), |row, column| {
                    is_rim(row, height) || is_rim(column, width)
                });
            }
        }
    }

    fn try_borders(&mut self) {
        let Plane { rows, columns, .. } = self.plane;
        let below_zero = "a coordinate below 0 is handled wrongly: an unsigned one wraps round \
                          before it is clamped or tested";
        for depth in (1..=DEEPEST_BORDER).filter(|depth| 3 * depth < rows.min(columns)) {
            let is_top_left = |row: usize, column: usize| row < depth || column < depth;
            let is_bottom_right =
                |row: usize, column: usize| row + depth >= rows || column + depth >= columns;
            let fact = format!("only the border, {depth} deep");
            self.try_figure("edge", &fact, Some(EDGE), |row, column| {
                is_top_left(row, column) || is_bottom_right(row, column)
            });
            let fact = format!("only the top and left border, {depth} deep");
            self.try_figure("edge", &fact, Some(below_zero), is_top_left);
            let fact = format!("only the bottom and right border, {depth} deep");
            // A deeper one is nearly always the tail past the last whole tile.
            if depth == 1 {
                self.try_figure("edge", &fact, Some(EDGE), is_bottom_right);
            }
        }
    }

    fn try_triangles(&mut self) {
        const ID: &str = "diagonal";
        let mask = "check the comparison of row and column: its direction, and `<` against `<=`";
        self.try_figure(ID, "only the diagonal", Some(mask), |row, column| {
            row == column
        });
        self.try_figure(ID, "only above the diagonal", Some(mask), |row, column| {
            row < column
        });
        self.try_figure(ID, "only below the diagonal", Some(mask), |row, column| {
            row > column
        });
        let swapped = "the row and the column are swapped somewhere, which spares the diagonal";
        self.try_figure(ID, "only off the diagonal", Some(swapped), |row, column| {
            row != column
        });
    }
}
