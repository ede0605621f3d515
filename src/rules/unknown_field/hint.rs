//! What the author of an unknown field probably meant.

use super::table::{self, Shape};
use crate::argo::FieldPath;
use crate::text::{near_miss, nearest};

/// How many levels down a misplaced field is looked for.
const MAX_DESCENT: usize = 3;

pub enum Hint {
    Misspelt(&'static str),
    /// The name is right in this other place.
    Misplaced(String),
    /// Nothing is close; this is the least far.
    Nearest(&'static str),
}

/// `parents` holds the shapes from the top of the object to the one that has `name`.
pub fn hint(name: &str, parents: &[(FieldPath, Shape)]) -> Option<Hint> {
    let ((path, shape), above) = parents.split_last()?;
    let names = || shape.iter().map(|field| field.name);
    let misspelt = near_miss(name, names());
    if let Some(right) = misspelt.filter(|right| right.eq_ignore_ascii_case(name)) {
        return Some(Hint::Misspelt(right));
    }
    let up = || above.iter().rev().find(|(_, shape)| table::field(shape, name).is_some());
    let down = || (1..=MAX_DESCENT).find_map(|depth| below(name, shape, depth));
    let place = |path: &FieldPath, below: &str| match path.segments().last() {
        None if below.is_empty() => "the top of the object".to_owned(),
        None => below.trim_start_matches('.').to_owned(),
        Some(_) => format!("{path}{below}"),
    };
    let is_part_of =
        |right: &&str| name.len() > 3 && right.to_lowercase().contains(&name.to_lowercase());
    let mut longer = names().filter(is_part_of);
    let only_longer = longer.next().filter(|_| longer.next().is_none());
    (misspelt.or(only_longer).map(Hint::Misspelt))
        .or_else(|| up().map(|(path, _)| Hint::Misplaced(place(path, ""))))
        .or_else(|| down().map(|below| Hint::Misplaced(place(path, &below))))
        .or_else(|| nearest(name, names()).map(Hint::Nearest))
}

/// The way to the shapes, exactly `depth` levels down, that have `name`; `*` stands for a choice.
fn below(name: &str, shape: Shape, depth: usize) -> Option<String> {
    let Some(remaining) = depth.checked_sub(1) else {
        return table::field(shape, name).map(|_| String::new());
    };
    let mut ways = shape.iter().filter_map(|field| {
        let rest = below(name, field.inside()?, remaining)?;
        Some(format!(".{}{}{rest}", field.name, if field.is_list { "[*]" } else { "" }))
    });
    let first = ways.next()?;
    Some(if remaining == 0 && ways.next().is_some() { ".*".to_owned() } else { first })
}
