//! A small picture of where the wrong elements of a buffer lie.

use gputest_metadata::diagnostic::Picture;

use super::WrongBuffer;
use super::planes::Plane;

const MOST_ROWS: usize = 16;
const MOST_COLUMNS: usize = 64;

const LEGEND: [(char, &str); 4] = [
    ('.', "right"),
    ('#', "wrong"),
    ('+', "partly wrong"),
    ('?', "never written"),
];

/// How one plane of a buffer is divided into the cells of a picture.
struct Grid {
    plane: Plane,
    /// The index of the plane's first scalar.
    start: usize,
    /// How many scalars the plane has.
    area: usize,
    cell_height: usize,
    cell_width: usize,
    cells_across: usize,
}

/// How many scalars of a cell are wrong, and how many of those hold poison.
#[derive(Clone, Copy, Default)]
struct CellCounts {
    wrong: usize,
    unwritten: usize,
}

/// Draws the plane that holds the first wrong element, unless all of it is wrong in one way.
pub(super) fn draw(buffer: &WrongBuffer<'_>) -> Option<String> {
    let grid = Grid::new(buffer, Plane::declared(buffer)?);
    let symbols = grid.symbols(buffer);
    if symbols.iter().all(|&symbol| symbol == symbols[0]) {
        return None;
    }
    let mut text = grid.caption(buffer);
    for (symbol, meaning) in LEGEND {
        if symbols.contains(&symbol) {
            text += &format!("; {symbol} {meaning}");
        }
    }
    let digits = (grid.plane.rows - 1).to_string().len();
    for (line, symbols) in symbols.chunks(grid.cells_across).enumerate() {
        let row = line * grid.cell_height;
        text += &format!("\n{row:>digits$} {}", String::from_iter(symbols));
    }
    Some(text)
}

/// The same as data, for any buffer. One that has no rows is taken as a single row.
pub(super) fn picture(buffer: &WrongBuffer<'_>) -> Picture {
    let whole = Plane {
        rows: 1,
        columns: buffer.element_count(),
        is_declared: false,
        cost: 0.0,
    };
    let grid = Grid::new(buffer, Plane::declared(buffer).unwrap_or(whole));
    let symbols = grid.symbols(buffer);
    Picture {
        caption: grid.caption(buffer),
        rows: symbols
            .chunks(grid.cells_across)
            .map(String::from_iter)
            .collect(),
    }
}

impl Grid {
    fn new(buffer: &WrongBuffer<'_>, plane: Plane) -> Self {
        let area = plane.rows * plane.columns * buffer.layout.lanes;
        // Powers of two, so that the edges of tiles fall between cells.
        let cell_height = plane.rows.div_ceil(MOST_ROWS).next_power_of_two();
        let cell_width = plane.columns.div_ceil(MOST_COLUMNS).next_power_of_two();
        Self {
            plane,
            start: buffer.wrong[0] / area * area,
            area,
            cell_height,
            cell_width,
            cells_across: plane.columns.div_ceil(cell_width),
        }
    }

    fn count(&self, buffer: &WrongBuffer<'_>) -> Vec<CellCounts> {
        let cells_down = self.plane.rows.div_ceil(self.cell_height);
        let mut cells = vec![CellCounts::default(); cells_down * self.cells_across];
        let end = self.start + self.area;
        for &index in buffer.wrong.iter().take_while(|&&index| index < end) {
            let element = (index - self.start) / buffer.layout.lanes;
            let down = element / self.plane.columns / self.cell_height;
            let across = element % self.plane.columns / self.cell_width;
            let cell = &mut cells[down * self.cells_across + across];
            cell.wrong += 1;
            cell.unwritten += usize::from(buffer.is_poison(index));
        }
        cells
    }

    fn symbols(&self, buffer: &WrongBuffer<'_>) -> Vec<char> {
        let mut symbols = Vec::new();
        for (cell, counts) in self.count(buffer).into_iter().enumerate() {
            let top = cell / self.cells_across * self.cell_height;
            let left = cell % self.cells_across * self.cell_width;
            let height = self.cell_height.min(self.plane.rows - top);
            let width = self.cell_width.min(self.plane.columns - left);
            let size = height * width * buffer.layout.lanes;
            symbols.push(match counts.wrong {
                0 => '.',
                _ if counts.unwritten == size => '?',
                wrong if wrong == size => '#',
                _ => '+',
            });
        }
        symbols
    }

    fn caption(&self, buffer: &WrongBuffer<'_>) -> String {
        let Plane { rows, columns, .. } = self.plane;
        let noun = if rows == 1 { "row" } else { "rows" };
        let mut text = format!("{rows} {noun} of {columns}");
        if self.area < buffer.found.len() {
            text += &format!(" from {:?}", buffer.coordinates(self.start));
        }
        if self.cell_height * self.cell_width > 1 {
            text += &format!(", {}x{} to a cell", self.cell_height, self.cell_width);
        }
        text
    }
}
