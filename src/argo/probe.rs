//! What stands at a few paths of a JSON document, found in one pass and without building a tree.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

use serde::de::{DeserializeSeed, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Found {
    /// No such field, or null.
    Nothing,
    Text(Rc<str>),
    NumberOrBool,
    List,
    Map,
}

/// A map's key, copied only if it has escapes.
#[derive(Deserialize)]
pub(super) struct Key<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// One answer for each path. In a list, a key is an index. It reads no further than it must.
pub(crate) fn probe<'de, D: Deserializer<'de>>(
    document: D,
    paths: &[Vec<&str>],
) -> Result<Vec<Found>, D::Error> {
    let mut answers = Answers { found: vec![Found::Nothing; paths.len()], open: paths.len() };
    let wanted = paths.iter().map(Vec::as_slice).enumerate().collect();
    match (Probe { wanted, answers: &mut answers }).deserialize(document) {
        Err(error) if answers.open > 0 => Err(error),
        _ => Ok(answers.found),
    }
}

struct Answers {
    found: Vec<Found>,
    /// How many paths have not led to a value yet.
    open: usize,
}

/// The number of each answer that is still sought, and the rest of its path.
type Wanted<'a> = Vec<(usize, &'a [&'a str])>;

struct Probe<'a, 'b> {
    wanted: Wanted<'a>,
    answers: &'b mut Answers,
}

impl<'a> Probe<'a, '_> {
    /// An error is the only way to stop a deserializer early.
    fn answer<E: Error>(&mut self, found: &Found) -> Result<(), E> {
        for (number, _) in self.wanted.iter().filter(|(_, rest)| rest.is_empty()) {
            self.answers.found[*number] = found.clone();
            self.answers.open -= 1;
        }
        if self.answers.open == 0 { Err(E::custom("all is found")) } else { Ok(()) }
    }

    fn by_next<K: Ord>(&self, read: impl Fn(&'a str) -> Option<K>) -> BTreeMap<K, Wanted<'a>> {
        let mut groups = BTreeMap::<K, Wanted<'a>>::new();
        for (number, path) in &self.wanted {
            if let Some((next, rest)) = path.split_first()
                && let Some(next) = read(next)
            {
                groups.entry(next).or_default().push((*number, rest));
            }
        }
        groups
    }

    fn below(&mut self, wanted: Option<Wanted<'a>>) -> Probe<'a, '_> {
        Probe { wanted: wanted.unwrap_or_default(), answers: self.answers }
    }
}

impl<'de> DeserializeSeed<'de> for Probe<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        if self.wanted.is_empty() {
            IgnoredAny::deserialize(from).map(drop)
        } else {
            from.deserialize_any(self)
        }
    }
}

impl<'de> Visitor<'de> for Probe<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E: Error>(mut self, _: bool) -> Result<(), E> {
        self.answer(&Found::NumberOrBool)
    }

    fn visit_i64<E: Error>(self, _: i64) -> Result<(), E> {
        self.visit_bool(true)
    }

    fn visit_u64<E: Error>(self, _: u64) -> Result<(), E> {
        self.visit_bool(true)
    }

    fn visit_f64<E: Error>(self, _: f64) -> Result<(), E> {
        self.visit_bool(true)
    }

    fn visit_str<E: Error>(mut self, text: &str) -> Result<(), E> {
        self.answer(&Found::Text(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        self.answer(&Found::List)?;
        let mut wanted = self.by_next(|key| key.parse::<usize>().ok());
        let mut index = 0;
        while items.next_element_seed(self.below(wanted.remove(&index)))?.is_some() {
            index += 1;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut fields: A) -> Result<(), A::Error> {
        self.answer(&Found::Map)?;
        let mut wanted = self.by_next(Some);
        while let Some(Key(key)) = fields.next_key()? {
            fields.next_value_seed(self.below(wanted.remove(&*key)))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_and_a_tree_give_the_same_answers() {
        let json = r#"{"a": {"list": [null, {"k\u0065y": "x\ny"}, -1.5], "0": true}, "b": "z"}"#;
        let (paths, expected): (Vec<_>, Vec<_>) = [
            ("", Found::Map),
            ("a list", Found::List),
            ("a list 0", Found::Nothing),
            ("a list 1 key", Found::Text("x\ny".into())),
            ("a list 01", Found::Map),
            ("a list 2", Found::NumberOrBool),
            ("a list 3", Found::Nothing),
            ("a list key", Found::Nothing),
            ("a 0", Found::NumberOrBool),
            ("b", Found::Text("z".into())),
            ("b c", Found::Nothing),
        ]
        .map(|(path, found)| (path.split_whitespace().collect(), found))
        .into_iter()
        .unzip();
        let tree: serde_json::Value = serde_json::from_str(json).unwrap();
        assert_eq!(probe(&mut serde_json::Deserializer::from_str(json), &paths).unwrap(), expected);
        assert_eq!(probe(&tree, &paths).unwrap(), expected);
    }

    #[test]
    fn what_follows_the_last_answer_is_not_read() {
        let cut_off = |paths: &[Vec<&str>]| {
            probe(&mut serde_json::Deserializer::from_str(r#"{"a": {"b": "x"}, "c": ["#), paths)
        };
        let found = cut_off(&[vec!["a", "b"], vec!["a"]]).unwrap();
        assert_eq!(found, [Found::Text("x".into()), Found::Map]);
        assert!(cut_off(&[vec!["a", "b"], vec!["d"]]).unwrap_err().is_eof());
    }
}
