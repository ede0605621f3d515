//! A backtest for a terminal, for scripts and for a browser.

mod html;
mod json;
mod plot;
pub(super) mod prose;
mod svg;
mod table;
mod text;

pub(crate) use html::render as html;
pub(crate) use json::render as json;
pub(crate) use text::render as text;
