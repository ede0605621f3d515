//! Styled lines for a terminal of 80 columns.

use annotate_snippets::renderer::Style;

pub(crate) const WIDTH: usize = 79;
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const PLAIN: Style = Style::new();

pub(crate) struct Page {
    pub text: String,
    colour: bool,
}

impl Page {
    pub fn new(colour: bool) -> Self {
        Self { text: String::new(), colour }
    }

    pub fn line(&mut self, indent: usize, parts: &[(&str, Style)]) {
        self.text += &" ".repeat(indent);
        for (text, style) in parts {
            let style = if self.colour { *style } else { PLAIN };
            self.text += &format!("{style}{text}{style:#}");
        }
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
    }

    pub fn gap(&mut self) {
        self.text.push('\n');
    }

    /// Lines after the first are indented further.
    pub fn paragraph(&mut self, indent: usize, text: &str, style: Style) {
        let mut line = String::new();
        for word in text.split(' ') {
            let width = indent + line.chars().count() + word.chars().count();
            if width > WIDTH && !line.trim().is_empty() {
                self.line(indent, &[(line.trim_end(), style)]);
                line = "  ".to_owned();
            }
            line += &format!("{word} ");
        }
        self.line(indent, &[(line.trim_end(), style)]);
    }

    /// One line of a chart, after its dim margin.
    pub fn cells(&mut self, margin: &str, cells: &[(char, Style)]) {
        let used = cells.iter().rposition(|cell| cell.0 != ' ').map_or(0, |last| last + 1);
        let runs = cells[..used].chunk_by(|a, b| a.1 == b.1);
        let runs: Vec<(String, Style)> =
            runs.map(|run| (run.iter().map(|cell| cell.0).collect(), run[0].1)).collect();
        let parts = runs.iter().map(|(text, style)| (text.as_str(), *style));
        self.line(0, &[(margin, DIM)].into_iter().chain(parts).collect::<Vec<_>>());
    }
}
