//! Long text costs only its length to read, but many small values cost far more.

use crate::argo::{FieldPath, Unreadable};

/// Above what fits in the 1.5 MB that etcd stores by default, written as people write manifests.
const MAX_VALUES: usize = 1_000_000;
/// A map costs about as much memory as this many values.
const VALUES_PER_MAP: usize = 4;

/// Too short to hold too many values, whatever it holds.
pub(super) fn is_short(json: &str) -> bool {
    json.len() * VALUES_PER_MAP <= MAX_VALUES
}

pub(super) fn check_size(json: &str) -> Result<(), Unreadable> {
    if is_short(json) || count_values(json) <= MAX_VALUES {
        return Ok(());
    }
    Err(too_many_values())
}

pub(super) fn too_many_values() -> Unreadable {
    let cause = format!("it holds more than {MAX_VALUES} values");
    Unreadable { path: FieldPath::default(), cause }
}

fn count_values(json: &str) -> usize {
    let (mut values, mut is_in_text) = (0, false);
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => is_in_text = !is_in_text,
            b'\\' => drop(bytes.next()),
            b',' | b'[' if !is_in_text => values += 1,
            b'{' if !is_in_text => values += VALUES_PER_MAP,
            _ => {}
        }
    }
    values
}
