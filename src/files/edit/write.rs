//! Spells new keys and values in the manner of the text around them.

use serde_json::Value;

use crate::files::yaml::{Style, parse_documents};

const FLOW_SYNTAX: [char; 7] = [',', '[', ']', '{', '}', '?', ':'];

/// A string gets the quotes of `style` where it can, or none in a `Block` or `Flow` collection.
/// JSON is valid YAML for all the rest.
pub fn value(value: &Value, style: Style) -> String {
    match (value.as_str(), style) {
        (Some(text), Style::SingleQuoted) if !text.contains(char::is_control) => {
            format!("'{}'", text.replace('\'', "''"))
        }
        (Some(text), Style::Block) if needs_no_quotes(text) => text.to_owned(),
        (Some(text), Style::Flow) if needs_no_quotes(text) && !text.contains(FLOW_SYNTAX) => {
            text.to_owned()
        }
        _ => value.to_string(),
    }
}

fn needs_no_quotes(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphanumeric() || c == '(')
        && !text.contains(char::is_control)
        && parse_documents(text).is_ok_and(|values| values == [text])
}

/// `a: {b: 1}` for the keys `a` and `b`.
pub fn flow_entry(keys: &[&str], leaf: &Value, style: Style) -> String {
    let keys: Vec<String> = keys.iter().map(|key| value(&Value::from(*key), style)).collect();
    let closing = "}".repeat(keys.len().saturating_sub(1));
    format!("{}: {}{closing}", keys.join(": {"), value(leaf, style))
}

/// The same on indented lines, where `new_line` is a line break and the first key's indentation.
pub fn block_entry(keys: &[&str], leaf: &Value, new_line: &str) -> String {
    let key = |(depth, key): (usize, &&str)| {
        format!("{}{}:", "  ".repeat(depth), value(&Value::from(*key), Style::Block))
    };
    let lines: Vec<String> = keys.iter().enumerate().map(key).collect();
    format!("{} {}", lines.join(new_line), value(leaf, Style::Block))
}
