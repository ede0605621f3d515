//! Places in a condition's text that a fix may rewrite.

use super::Condition;
use super::dialect::Function;
use super::fault::Span;
use super::tree::{Binary, Kind, NodeId, Operator};
use super::value::Value;

#[derive(Clone, Copy, Debug)]
pub struct DefaultCall {
    pub whole: Span,
    pub value: Span,
    pub fallback: Span,
}

impl Condition<'_> {
    /// Each place where `operand`, such as `result[0]`, is used as one number or string. In order.
    pub fn places_of(&self, operand: &str) -> Vec<Span> {
        let takes_values = |kind: &&Kind| match kind {
            Kind::Binary(Binary { operator, right, .. }) => {
                *operator != Operator::Coalesce && self.tree.literal(*right) != Some(&Value::Nil)
            }
            Kind::Call(function, _) => function.takes_one_value(),
            kind => matches!(kind, Kind::Sign { .. }),
        };
        let users = self.tree.nodes().map(|node| &node.kind).filter(takes_values);
        let spans = users.flat_map(Kind::children).map(|id| self.tree[id].span);
        let mut places: Vec<Span> = spans.filter(|span| span.of(self.text) == operand).collect();
        places.sort_by_key(|span| span.start);
        places.dedup();
        places
    }

    /// Each number that something other than a length is held to be above or below.
    pub(crate) fn bounds(&self) -> Vec<(Span, f64)> {
        let number = |id: NodeId| match self.tree[id].kind {
            Kind::Sign { negative, operand } => {
                let number = self.tree.literal(operand)?.number()?;
                Some(if negative { -number } else { number })
            }
            _ => self.tree.literal(id)?.number(),
        };
        let comparisons = self.tree.nodes().filter_map(|node| match node.kind {
            Kind::Binary(it) if it.operator.is_ordering() => Some(it),
            _ => None,
        });
        let sides = comparisons.flat_map(|it| [(it.left, it.right), (it.right, it.left)]);
        let bounds = sides.filter_map(|(bound, other)| match self.tree[other].kind {
            Kind::Call(Function::Len, _) => None,
            _ => Some((self.tree[bound].span, number(bound)?)),
        });
        bounds.collect()
    }

    pub fn first_default_call(&self) -> Option<DefaultCall> {
        let span = |id: &NodeId| self.tree[*id].span;
        self.tree.nodes().find_map(|node| match &node.kind {
            Kind::Call(Function::Default, arguments) => Some(DefaultCall {
                whole: node.span,
                value: span(arguments.first()?),
                fallback: span(arguments.get(1)?),
            }),
            _ => None,
        })
    }
}
