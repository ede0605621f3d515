//! Reads a view and, in the same pass, hands the fields that it lacks to a companion.
//!
//! The public views cannot take more fields. Serde tells us which ones each has, so a companion
//! names only what it adds.

use std::fmt;

use serde::de::{DeserializeSeed, Error, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::probe::Key;

/// Where a block stands below the view's root.
#[derive(Default)]
pub(crate) struct Place {
    pub keys: Vec<&'static str>,
    /// One for each list on the way.
    pub indexes: Vec<usize>,
}

pub(crate) trait Companion: Default {
    /// Consumes the next value of `block`: that of a `key` which the view at `place` lacks.
    fn read<'de, A: MapAccess<'de>>(
        &mut self,
        place: &Place,
        key: &str,
        block: &mut A,
    ) -> Result<(), A::Error>;
}

pub(crate) struct Beside<View, C>(pub View, pub C);

impl<'de, View: Deserialize<'de>, C: Companion> Deserialize<'de> for Beside<View, C> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let mut reading =
            (Place { keys: Vec::with_capacity(8), indexes: Vec::new() }, C::default());
        let view = View::deserialize(Tap::new(from, &mut reading))?;
        Ok(Self(view, reading.1))
    }
}

/// Wraps each of serde's parts on the way down through structs, options and lists.
struct Tap<'a, T, C> {
    inner: T,
    reading: &'a mut (Place, C),
    /// Of the struct being read.
    fields: &'static [&'static str],
}

impl<'a, T, C> Tap<'a, T, C> {
    fn new(inner: T, reading: &'a mut (Place, C)) -> Self {
        Self { inner, reading, fields: &[] }
    }
}

macro_rules! untapped {
    ($($method:ident($($arg:ident: $type:ty),*))*) => {$(
        fn $method<V: Visitor<'de>>(self, $($arg: $type,)* visitor: V) -> Result<V::Value, D::Error> {
            self.inner.$method($($arg,)* visitor)
        }
    )*};
}

impl<'de, D: Deserializer<'de>, C: Companion> Deserializer<'de> for Tap<'_, D, C> {
    type Error = D::Error;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        let visitor = Tap { inner: visitor, reading: self.reading, fields };
        self.inner.deserialize_struct(name, fields, visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.inner.deserialize_option(Tap::new(visitor, self.reading))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.inner.deserialize_seq(Tap::new(visitor, self.reading))
    }

    untapped! {
        deserialize_any() deserialize_bool() deserialize_char() deserialize_str() deserialize_string()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_f32()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_f64()
        deserialize_bytes() deserialize_byte_buf() deserialize_unit() deserialize_map()
        deserialize_identifier() deserialize_ignored_any() deserialize_tuple(length: usize)
        deserialize_unit_struct(name: &'static str) deserialize_newtype_struct(name: &'static str)
        deserialize_tuple_struct(name: &'static str, length: usize)
        deserialize_enum(name: &'static str, variants: &'static [&'static str])
    }
}

impl<'de, V: Visitor<'de>, C: Companion> Visitor<'de> for Tap<'_, V, C> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.expecting(f)
    }

    fn visit_none<E: Error>(self) -> Result<V::Value, E> {
        self.inner.visit_none()
    }

    fn visit_some<D: Deserializer<'de>>(self, from: D) -> Result<V::Value, D::Error> {
        self.inner.visit_some(Tap::new(from, self.reading))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<V::Value, A::Error> {
        self.reading.0.indexes.push(0);
        let list = self.inner.visit_seq(Tap::new(items, self.reading));
        self.reading.0.indexes.pop();
        list
    }

    fn visit_map<A: MapAccess<'de>>(self, block: A) -> Result<V::Value, A::Error> {
        self.inner.visit_map(Tap { inner: block, reading: self.reading, fields: self.fields })
    }
}

impl<'de, S: DeserializeSeed<'de>, C: Companion> DeserializeSeed<'de> for Tap<'_, S, C> {
    type Value = S::Value;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<S::Value, D::Error> {
        self.inner.deserialize(Tap::new(from, self.reading))
    }
}

impl<'de, A: SeqAccess<'de>, C: Companion> SeqAccess<'de> for Tap<'_, A, C> {
    type Error = A::Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        let item = self.inner.next_element_seed(Tap::new(seed, self.reading));
        if let Some(index) = self.reading.0.indexes.last_mut() {
            *index += 1;
        }
        item
    }

    fn size_hint(&self) -> Option<usize> {
        self.inner.size_hint()
    }
}

impl<'de, A: MapAccess<'de>, C: Companion> MapAccess<'de> for Tap<'_, A, C> {
    type Error = A::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        let (place, companion) = &mut *self.reading;
        while let Some(Key(key)) = self.inner.next_key()? {
            if let Some(&field) = self.fields.iter().find(|field| **field == key) {
                place.keys.push(field);
                return seed.deserialize(field.into_deserializer()).map(Some);
            }
            companion.read(place, &key, &mut self.inner)?;
        }
        Ok(None)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        let value = self.inner.next_value_seed(Tap::new(seed, self.reading));
        self.reading.0.keys.pop();
        value
    }
}
