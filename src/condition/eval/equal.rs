//! `==`. Before expr 1.17, lists are compared by Go's `reflect.DeepEqual`, types and all.

use std::cmp::Ordering;

use super::Machine;
use super::operator::order;
use crate::condition::dialect::{EXPR_1_17, Function};
use crate::condition::fault::{Answer, Stop};
use crate::condition::tree::{Kind, Operator};
use crate::condition::value::Value;

impl Machine<'_> {
    pub(super) fn equal(&mut self, left: &Value, right: &Value) -> Answer<bool> {
        let mut differ_in_type = false;
        if !self.alike(left, right, false, &mut differ_in_type)? {
            return Ok(false);
        }
        let Some(length) = left.length() else { return Ok(true) };
        if differ_in_type && self.controller.is_before(EXPR_1_17) {
            return Ok(false);
        }
        if length > 0 && self.has_other_integers() { Err(Stop::Unknown) } else { Ok(true) }
    }

    /// Whether the two are equal but for their Go types.
    fn alike(
        &mut self,
        left: &Value,
        right: &Value,
        is_item: bool,
        differ_in_type: &mut bool,
    ) -> Answer<bool> {
        *differ_in_type |= left.type_of() != right.type_of();
        match (left, right) {
            _ if left.length() != right.length() => Ok(false),
            (Value::Record(_), Value::Record(_)) => Err(Stop::Unknown),
            // `DeepEqual` takes a list for equal to itself without looking at its items.
            (Value::Float(a), Value::Float(b)) if is_item && a.is_nan() && b.is_nan() => {
                Err(Stop::Unknown)
            }
            _ if left.length().is_some() => {
                for (a, b) in left.items().zip(right.items()) {
                    self.spend(if a.length().is_some() { 1 } else { a.size() })?;
                    if !self.alike(&a, &b, true, differ_in_type)? {
                        return Ok(false);
                    }
                }
                Ok(true)
            }
            (Value::Map(_), Value::Map(_)) => self.spend(left.size()).map(|()| left == right),
            _ => Ok(order(left, right)
                .map_or_else(|| left == right, |order| order == Some(Ordering::Equal))),
        }
    }

    /// A range is a Go `[]int` and `asInt` gives an `int64`, which our values do not tell apart.
    fn has_other_integers(&self) -> bool {
        self.condition.tree.nodes().any(|node| match &node.kind {
            Kind::Binary(binary) => binary.operator == Operator::Range,
            kind => matches!(kind, Kind::Call(Function::AsInt, _)),
        })
    }
}
