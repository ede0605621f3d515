//! `${VAR}` and `$(VAR)`, which another tool fills in on the way to the cluster. Argo never does.

use std::ops::Range;

/// In a file, an arg that starts so stands for a variable with no value.
pub(crate) const AS_ARG: &str = "args.$";
/// The longest that one variable may be, with its default.
const MAX_BYTES: usize = 4096;

pub(crate) struct Variable<'a> {
    pub place: Range<usize>,
    pub name: &'a str,
    /// What follows the name, such as `:=5`.
    pub operation: &'a str,
}

/// The outermost ones; a default may hold more.
pub(crate) fn variables(text: &str) -> impl Iterator<Item = Variable<'_>> {
    let mut end = 0;
    text.match_indices('$').filter_map(move |(start, _)| {
        let variable = (start >= end).then(|| starting_at(text, start))??;
        end = variable.place.end;
        Some(variable)
    })
}

pub(crate) fn has_variable(text: &str) -> bool {
    variables(text).next().is_some()
}

fn starting_at(text: &str, start: usize) -> Option<Variable<'_>> {
    let (opening, rest) = text.get(start..)?.split_at_checked(2)?;
    let after = rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    let name = rest.strip_suffix(after).filter(|name| !name.is_empty())?;
    let length = match opening {
        "${" => closing_brace(after)?,
        "$(" if after.starts_with(')') => 0,
        _ => return None,
    };
    let place = start..start + opening.len() + name.len() + length + 1;
    Some(Variable { place, name, operation: after.get(..length)? })
}

fn closing_brace(text: &str) -> Option<usize> {
    let (mut depth, mut previous) = (1, 0);
    text.bytes().take(MAX_BYTES).take_while(|byte| !b"\r\n".contains(byte)).position(|byte| {
        depth += i32::from((previous, byte) == (b'$', b'{')) - i32::from(byte == b'}');
        previous = byte;
        depth == 0
    })
}
