//! A small picture of where the wrong elements of a 2-D buffer lie.

use super::Mismatch;

const MOST_ROWS: usize = 16;
const MOST_COLUMNS: usize = 64;

/// The plane that holds the first wrong element, unless all of it is wrong in one way.
pub(super) fn draw(mismatch: &Mismatch<'_>) -> Option<String> {
    let ((rows, columns), lanes) = (mismatch.plane()?, mismatch.layout.lanes);
    // Powers of two, so that the edges of tiles fall between cells.
    let height = rows.div_ceil(MOST_ROWS).next_power_of_two();
    let width = columns.div_ceil(MOST_COLUMNS).next_power_of_two();
    let (across, area) = (columns.div_ceil(width), rows * columns * lanes);
    let start = mismatch.wrong[0] / area * area;

    let mut counts = vec![(0, 0); rows.div_ceil(height) * across];
    for &index in mismatch
        .wrong
        .iter()
        .take_while(|&&index| index < start + area)
    {
        let element = (index - start) / lanes;
        let (wrong, unwritten) =
            &mut counts[element / columns / height * across + element % columns / width];
        *wrong += 1;
        *unwritten += usize::from(mismatch.is_poison(index));
    }
    let symbol = |(cell, &(wrong, unwritten)): (usize, &(usize, usize))| {
        let (top, left) = (cell / across * height, cell % across * width);
        let size = height.min(rows - top) * width.min(columns - left) * lanes;
        match wrong {
            0 => '.',
            _ if unwritten == size => '?',
            _ if wrong == size => '#',
            _ => '+',
        }
    };
    let cells: Vec<_> = counts.iter().enumerate().map(symbol).collect();
    if cells.iter().all(|&cell| cell == cells[0]) {
        return None;
    }

    let mut text = format!("{rows} rows of {columns}");
    if area < mismatch.found.len() {
        text += &format!(" from {:?}", mismatch.coordinates(start));
    }
    if height * width > 1 {
        text += &format!(", {height}x{width} to a cell");
    }
    let legend = [
        ('.', "right"),
        ('#', "wrong"),
        ('+', "partly wrong"),
        ('?', "never written"),
    ];
    for (symbol, meaning) in legend.iter().filter(|(symbol, _)| cells.contains(symbol)) {
        text += &format!("; {symbol} {meaning}");
    }
    let digits = (rows - 1).to_string().len();
    for (row, cells) in cells.chunks(across).enumerate() {
        text += &format!("\n{:>digits$} {}", row * height, String::from_iter(cells));
    }
    Some(text)
}
