use crate::report::{Format, FullReport, Report};

impl Report {
    /// Only text has colour, and only text leaves out the notes and errors.
    pub fn render(&self, format: Format, colour: bool) -> String {
        FullReport::from(self.clone()).render(format, colour)
    }

    /// The closing lines of the text format, alone.
    pub fn render_summary(&self, colour: bool) -> String {
        FullReport::from(self.clone()).render_summary(colour)
    }
}
