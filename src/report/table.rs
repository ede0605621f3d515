//! Columns of plain text.

/// One long cell must not push a whole column off the screen.
const MAX_PADDED: usize = 72;

pub fn aligned<const N: usize>(rows: impl Iterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = rows.collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        let lengths = rows.iter().map(|row| row[column].chars().count());
        lengths.filter(|length| *length <= MAX_PADDED).max().unwrap_or(0)
    });
    let mut text = String::new();
    for row in &rows {
        let cells = std::iter::zip(row, widths).filter(|(cell, _)| !cell.is_empty());
        let cells: Vec<_> = cells.map(|(cell, width)| format!("{cell:width$}")).collect();
        text += cells.join("   ").trim_end();
        text.push('\n');
    }
    text
}
