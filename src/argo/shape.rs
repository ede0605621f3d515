//! Values that are read if they have the expected shape, and passed over if not.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// The flag says that a value of another shape stands there, such as a variable.
pub(super) struct Shaped<T, const IS_LIST: bool>(pub Option<T>, bool);

pub(super) type Block<T> = Shaped<T, false>;
pub(super) type List<T> = Shaped<Vec<T>, true>;

impl<T, const IS_LIST: bool> Default for Shaped<T, IS_LIST> {
    fn default() -> Self {
        Self(None, false)
    }
}

impl<T, const IS_LIST: bool> Shaped<T, IS_LIST> {
    pub fn is_odd(&self) -> bool {
        self.1
    }
}

impl<T> List<Block<T>> {
    /// Each block with its index.
    pub fn blocks(&self) -> impl Iterator<Item = (usize, &T)> {
        let items = self.0.iter().flatten().enumerate();
        items.filter_map(|(index, item)| Some((index, item.0.as_ref()?)))
    }

    /// Whether [`Self::blocks`] gives all that is written.
    pub fn is_plain(&self) -> bool {
        !self.is_odd() && self.0.iter().flatten().all(|item| !item.is_odd())
    }
}

impl<'de, T: Deserialize<'de>, const IS_LIST: bool> Deserialize<'de> for Shaped<T, IS_LIST> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(IfShaped::<T, IS_LIST>(PhantomData))
    }
}

struct IfShaped<T, const IS_LIST: bool>(PhantomData<T>);

macro_rules! passed_over {
    ($($method:ident($type:ty))*) => {$(
        fn $method<E: Error>(self, _: $type) -> Result<Self::Value, E> {
            Ok(Shaped(None, true))
        }
    )*};
}

impl<'de, T: Deserialize<'de>, const IS_LIST: bool> Visitor<'de> for IfShaped<T, IS_LIST> {
    type Value = Shaped<T, IS_LIST>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_map<A: MapAccess<'de>>(self, block: A) -> Result<Self::Value, A::Error> {
        if IS_LIST {
            return IgnoredAny.visit_map(block).map(|_| Shaped(None, true));
        }
        T::deserialize(MapAccessDeserializer::new(block)).map(|it| Shaped(Some(it), false))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        if !IS_LIST {
            return IgnoredAny.visit_seq(items).map(|_| Shaped(None, true));
        }
        T::deserialize(SeqAccessDeserializer::new(items)).map(|it| Shaped(Some(it), false))
    }

    fn visit_unit<E: Error>(self) -> Result<Self::Value, E> {
        Ok(Shaped::default())
    }

    passed_over! {
        visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_f64(f64) visit_str(&str)
    }
}

/// A scalar, borrowed from the document where that can be done.
#[derive(Default)]
pub(super) enum Scalar<'a> {
    #[default]
    Absent,
    Text(Cow<'a, str>),
    Number(f64),
    Other,
}

impl Scalar<'_> {
    /// The text that Argo will read, which is empty for an absent field. `None` if we cannot tell.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Absent => Some(""),
            Self::Text(text) if !is_unrendered(text) => Some(text),
            _ => None,
        }
    }
}

/// Whether a name or a label holds what some tool has yet to fill in: `${APP}`, `<app>`, `APP_NAME`.
pub(crate) fn is_unrendered(name: &str) -> bool {
    let is_shouted = || {
        name.split(['-', '.', '/'])
            .any(|word| word.contains('_') && !word.contains(|c: char| c.is_ascii_lowercase()))
    };
    name.bytes().any(|byte| b"${<%([".contains(&byte))
        || name.contains('_') && (name.contains("__") || is_shouted())
}

impl<'de: 'a, 'a> Deserialize<'de> for Scalar<'a> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(AnyScalar)
    }
}

struct AnyScalar;

macro_rules! read_as {
    ($($method:ident($($value:ident: $type:ty)?) => $scalar:expr;)*) => {$(
        fn $method<E: Error>(self $(, $value: $type)?) -> Result<Scalar<'de>, E> {
            Ok($scalar)
        }
    )*};
}

impl<'de> Visitor<'de> for AnyScalar {
    type Value = Scalar<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_map<A: MapAccess<'de>>(self, block: A) -> Result<Scalar<'de>, A::Error> {
        IgnoredAny.visit_map(block).map(|_| Scalar::Other)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Scalar<'de>, A::Error> {
        IgnoredAny.visit_seq(items).map(|_| Scalar::Other)
    }

    read_as! {
        visit_unit() => Scalar::Absent;
        visit_bool(_flag: bool) => Scalar::Other;
        visit_i64(number: i64) => Scalar::Number(number as f64);
        visit_u64(number: u64) => Scalar::Number(number as f64);
        visit_f64(number: f64) => Scalar::Number(number);
        visit_borrowed_str(text: &'de str) => Scalar::Text(text.into());
        visit_str(text: &str) => Scalar::Text(text.to_owned().into());
    }
}
