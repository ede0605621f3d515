//! What kubectl takes and a YAML 1.2 parser does not. Each is respelled in as many bytes, so that
//! positions stay true, and the document is parsed again.

use std::borrow::Cow;
use std::ops::Range;

use serde_saphyr::granit_parser::{ErrorKind, ScalarStyle};

use crate::argo::variables;
use crate::files::lines::{line_end, line_start, slice};

/// Stands for `\'`. It takes two bytes too, and Unicode has not assigned it.
const APOSTROPHE: &str = "\u{378}";

/// The bytes of `source` to replace, and with what, if kubectl forgives this error at `at`.
pub fn respelling(
    source: &str,
    at: usize,
    error: &ErrorKind,
    is_in_flow: bool,
) -> Option<(Range<usize>, String)> {
    let rest = slice(source, at..source.len());
    let blank = |range: Range<usize>| (range.clone(), " ".repeat(range.len()));
    let respelling = match error {
        // `"a"# comment`
        _ if rest.starts_with('#') => blank(at..line_end(source, at)),
        // `[apply, -f, -]`
        ErrorKind::PlainScalarStartsWithDashFlowIndicator if rest.starts_with('-') => {
            (at..at + 1, "_".to_owned())
        }
        // `"it\'s"`
        ErrorKind::UnknownQuotedScalarEscape => {
            let escape = at + escaped_apostrophe(rest)?;
            (escape..escape + 2, APOSTROPHE.to_owned())
        }
        // JSON with tabs, pasted into YAML
        ErrorKind::TabInBlockIndentation | ErrorKind::TabInIndentation if is_in_flow => {
            let start = line_start(source, at);
            let line = slice(source, start..source.len());
            blank(start..source.len() - line.trim_start_matches([' ', '\t']).len())
        }
        // `{count: ${N}}`, which kubectl gets only after envsubst
        _ => (0..source.len(), masked(source)),
    };
    Some(respelling).filter(|(range, new)| slice(source, range.clone()) != new)
}

fn masked(source: &str) -> String {
    let mut masked = source.to_owned();
    variables(source).for_each(|it| masked.replace_range(it.place.clone(), &mask(it.place.len())));
    masked
}

fn mask(length: usize) -> String {
    format!("{:_<length$}", "$")
}

fn unmasked(mut text: &str, written: &str) -> String {
    let mut unmasked = String::new();
    for variable in variables(written) {
        let Some((before, after)) = text.split_once(&mask(variable.place.len())) else { break };
        unmasked.extend([before, slice(written, variable.place)]);
        text = after;
    }
    unmasked + text
}

/// The first in the double-quoted scalar that `text` starts with.
fn escaped_apostrophe(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate().skip(1).take_while(|_| text.starts_with('"'));
    loop {
        match bytes.next()? {
            (_, b'"') => return None,
            (index, b'\\') if bytes.next()?.1 == b'\'' => return Some(index),
            _ => {}
        }
    }
}

/// The text of a scalar that was `written` so before it was respelled.
pub fn restored<'a>(text: Cow<'a, str>, style: ScalarStyle, written: &str) -> Cow<'a, str> {
    let text = if text.contains("$___") { unmasked(&text, written).into() } else { text };
    match style {
        ScalarStyle::Plain if written == "-" => Cow::Borrowed("-"),
        ScalarStyle::DoubleQuoted if written.contains("\\'") => {
            text.replace(APOSTROPHE, "'").into()
        }
        _ => text,
    }
}
