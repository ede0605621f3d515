//! What a rule is.

use super::Level;

#[derive(Debug)]
pub struct Rule {
    pub id: &'static str,
    /// The level with no config. A rule may report single findings at another.
    pub level: Level,
    /// Markdown from `docs/rules/`: the one source of `explain`, the docs and SARIF help.
    pub page: &'static str,
}

impl Rule {
    /// The page's first paragraph, which is one line.
    pub fn summary(&self) -> &'static str {
        self.page.lines().skip(1).find(|line| !line.is_empty()).unwrap_or_default()
    }
}
