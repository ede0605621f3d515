//! Values that are read if they have the expected shape, and passed over if not.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

pub(super) struct Shaped<T, const IS_LIST: bool>(pub Option<T>);

pub(super) type Block<T> = Shaped<T, false>;
pub(super) type List<T> = Shaped<Vec<T>, true>;

impl<T, const IS_LIST: bool> Default for Shaped<T, IS_LIST> {
    fn default() -> Self {
        Self(None)
    }
}

impl<'de, T: Deserialize<'de>, const IS_LIST: bool> Deserialize<'de> for Shaped<T, IS_LIST> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(IfShaped::<T, IS_LIST>(PhantomData)).map(Self)
    }
}

struct IfShaped<T, const IS_LIST: bool>(PhantomData<T>);

macro_rules! passed_over {
    ($($method:ident($($type:ty)?))*) => {$(
        fn $method<E: Error>(self $(, _: $type)?) -> Result<Option<T>, E> {
            Ok(None)
        }
    )*};
}

impl<'de, T: Deserialize<'de>, const IS_LIST: bool> Visitor<'de> for IfShaped<T, IS_LIST> {
    type Value = Option<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_map<A: MapAccess<'de>>(self, block: A) -> Result<Option<T>, A::Error> {
        if IS_LIST {
            return IgnoredAny.visit_map(block).map(|_| None);
        }
        T::deserialize(MapAccessDeserializer::new(block)).map(Some)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Option<T>, A::Error> {
        if !IS_LIST {
            return IgnoredAny.visit_seq(items).map(|_| None);
        }
        T::deserialize(SeqAccessDeserializer::new(items)).map(Some)
    }

    passed_over! {
        visit_unit() visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_f64(f64) visit_str(&str)
    }
}
