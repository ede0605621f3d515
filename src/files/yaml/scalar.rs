//! What a scalar means to kubectl, whose YAML is version 1.1: `no` is false and `010` is eight.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Number, Value};

use crate::text::quoted;

/// The value of an unquoted scalar with no tag.
pub fn plain(text: &str) -> Result<Value, String> {
    Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            Value::Bool(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            Value::Bool(false)
        }
        ".nan" | ".NaN" | ".NAN" | ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF"
        | "-.inf" | "-.Inf" | "-.INF" => {
            return Err(format!("JSON has no number {text}; put it in quotes"));
        }
        _ => number(text).map_or_else(|| text.into(), Value::Number),
    })
}

/// The value of a scalar with one of YAML's own tags, such as `int` for `!!int`.
pub fn tagged(tag: &str, text: &str) -> Result<Value, String> {
    let value = match tag {
        "null" => plain(text).ok().filter(Value::is_null),
        "bool" => plain(text).ok().filter(Value::is_boolean),
        "int" => plain(text).ok().filter(Value::is_i64),
        "float" => plain(text).ok().filter(Value::is_number),
        "binary" => {
            let bytes = BASE64_STANDARD.decode(text.replace(['\n', '\r'], ""));
            bytes.ok().map(|bytes| String::from_utf8_lossy(&bytes).into())
        }
        _ => Some(text.into()),
    };
    value.ok_or_else(|| format!("{} is no !!{tag}", quoted(text)))
}

fn number(text: &str) -> Option<Number> {
    if !text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c))
        || text.starts_with("._")
    {
        return None;
    }
    let digits = text.replace('_', "");
    integer(&digits).map(Number::from).or_else(|| float(&digits))
}

fn integer(text: &str) -> Option<i64> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0o" | "0O", digits)) => (8, digits),
        Some(("0b" | "0B", digits)) => (2, digits),
        _ if unsigned.starts_with('0') => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.starts_with(['+', '-']) {
        return None;
    }
    let magnitude = i128::from_str_radix(digits, radix).ok()?;
    i64::try_from(if text.starts_with('-') { -magnitude } else { magnitude }).ok()
}

/// Go prints the float 3.0 as `3`, so the API server receives an integer.
fn float(text: &str) -> Option<Number> {
    let float: f64 = text.parse().ok()?;
    let is_whole = float.fract() == 0.0 && float.abs() < i64::MAX as f64;
    if is_whole { Some(Number::from(float as i64)) } else { Number::from_f64(float) }
}
