//! Reads everyday PromQL in one pass, straight into a shape. It declines whatever it is not sure of.

use super::functions::{Aggregation, call};
use super::matcher::Matcher;
use super::scanner::{Scanner, is_duration, word_operator};
use super::shape::{Kind, NanCause, NoData, Operator, Series, Shape};
use crate::argo::has_placeholder;

const MAX_DEPTH: usize = 48;
const MAX_ARGUMENTS: usize = 5;
/// Grouping looks through these for each of its labels.
const MAX_PINNED: usize = 64;
/// Words that are no metric name, or not in every place.
const RESERVED: [&str; 13] = [
    "bool",
    "by",
    "without",
    "on",
    "ignoring",
    "group_left",
    "group_right",
    "offset",
    "inf",
    "nan",
    "start",
    "end",
    "fill",
];

#[derive(Debug)]
pub(super) enum Declined {
    Unfamiliar,
    /// Some versions of Prometheus take it, and the library does not.
    Dialect,
    BadRegex(String),
}

type Read<T> = Result<T, Declined>;

fn ensure(holds: bool) -> Read<()> {
    if holds { Ok(()) } else { Err(Declined::Unfamiliar) }
}

pub(super) fn read(query: &str) -> Read<Shape<'_>> {
    let mut reader = Reader { scanner: Scanner::new(query), depth: 0, pinned: Vec::new() };
    let shape = reader.expression(0)?;
    ensure(reader.scanner.peek().is_none()).and(Ok(shape))
}

struct Reader<'q> {
    scanner: Scanner<'q>,
    depth: usize,
    /// The labels that the selectors so far hold to one value.
    pinned: Vec<&'q str>,
}

impl<'q> Reader<'q> {
    fn expression(&mut self, lowest: u8) -> Read<Shape<'q>> {
        ensure(self.depth < MAX_DEPTH)?;
        self.depth += 1;
        let mut left = self.operand()?;
        while let Some((operator, length)) = self.scanner.peek_operator()
            && operator.precedence() >= lowest
        {
            self.scanner.take(length);
            left = self.operation(left, operator)?;
        }
        self.depth -= 1;
        Ok(left)
    }

    fn operation(&mut self, left: Shape<'q>, operator: Operator) -> Read<Shape<'q>> {
        let precedence = operator.precedence();
        let is_filter = precedence == Operator::COMPARISON && !self.scanner.accept_keyword("bool");
        let has_matching = self.vector_matching(precedence)?;
        let right = self.expression(precedence + u8::from(operator != Operator::Power))?;
        let sides = [left, right];
        ensure(sides.iter().all(|side| !matches!(side.kind, Kind::Matrix | Kind::String)))?;
        let vectors = sides.iter().filter(|side| side.may_be(Kind::Vector)).count();
        ensure(
            vectors
                >= if has_matching || precedence <= Operator::SET {
                    2
                } else {
                    usize::from(is_filter)
                },
        )?;
        Ok(match operator {
            Operator::Or => left.or(right),
            Operator::And | Operator::Unless => left.restricted(),
            _ if is_filter => left.filtered(operator, right),
            _ => left.combined(operator, right),
        })
    }

    fn vector_matching(&mut self, precedence: u8) -> Read<bool> {
        if !self.scanner.accept_keyword("on") && !self.scanner.accept_keyword("ignoring") {
            return Ok(false);
        }
        let matched = self.labels()?;
        if self.scanner.accept_keyword("group_left") || self.scanner.accept_keyword("group_right") {
            let copied =
                if self.scanner.peek() == Some(b'(') { self.labels()? } else { Vec::new() };
            ensure(
                precedence > Operator::SET && !copied.iter().any(|label| matched.contains(label)),
            )?;
        }
        Ok(true)
    }

    fn operand(&mut self) -> Read<Shape<'q>> {
        let shape = match self.scanner.peek().ok_or(Declined::Unfamiliar)? {
            b'-' => {
                self.scanner.take(1);
                let operand = self.expression(Operator::POWER)?;
                ensure(operand.may_be(Kind::Scalar) || operand.kind == Kind::Vector)?;
                return Ok(Shape::number(0.0).combined(Operator::Subtract, operand));
            }
            b'"' | b'\'' => return self.string().and(Ok(Shape::of(Kind::String))),
            b'0'..=b'9' | b'.' if has_placeholder(self.scanner.peek_word()) => {
                self.scanner.word();
                return Ok(Shape::of(Kind::Scalar));
            }
            b'0'..=b'9' | b'.' => {
                return self.scanner.number().map(Shape::number).ok_or(Declined::Unfamiliar);
            }
            b'(' => {
                self.scanner.take(1);
                let inside = self.expression(0)?;
                self.expect(")").and(Ok(inside))?
            }
            _ => self.named()?,
        };
        self.range(shape, false)
    }

    fn named(&mut self) -> Read<Shape<'q>> {
        let name = self.scanner.word();
        if let Some(aggregation) = Aggregation::named(name) {
            return self.aggregation(aggregation);
        }
        match name {
            "holt_winters" => Err(Declined::Dialect),
            _ if self.scanner.peek() == Some(b'(') => {
                self.with_arguments(|arguments| call(name, arguments))
            }
            _ => self.selector(name),
        }
    }

    fn with_arguments(
        &mut self,
        apply: impl FnOnce(&[Shape<'q>]) -> Option<Shape<'q>>,
    ) -> Read<Shape<'q>> {
        let mut arguments = [Shape::of(Kind::Unknown); MAX_ARGUMENTS];
        let mut count = 0;
        self.expect("(")?;
        while !self.scanner.accept(")") {
            ensure(count == 0 || self.scanner.accept(","))?;
            *arguments.get_mut(count).ok_or(Declined::Unfamiliar)? = self.expression(0)?;
            count += 1;
        }
        arguments.get(..count).and_then(apply).ok_or(Declined::Unfamiliar)
    }

    fn aggregation(&mut self, aggregation: Aggregation) -> Read<Shape<'q>> {
        let pinned_before = self.pinned.len();
        let before = self.grouping()?;
        let shape = self.with_arguments(|arguments| aggregation.apply(arguments))?;
        let labels = if before.is_some() { before } else { self.grouping()? };
        let series = match labels.as_deref() {
            _ if aggregation == Aggregation::Ranking => Series::Many,
            None => Series::One,
            Some(["le"]) => Series::Buckets,
            Some(_) => Series::Many,
        };
        let pinned = self.pinned.get(pinned_before..).unwrap_or_default();
        let free = labels
            .into_iter()
            .flatten()
            .filter(|label| !pinned.contains(label) && !has_placeholder(label));
        // `histogram_quantile` uses up `le`, so it is named only where it is alone.
        Ok(Shape { grouped_by: free.min_by_key(|label| *label == "le"), series, ..shape })
    }

    /// The labels of a `by` clause. Which ones `without` leaves is unknown.
    fn grouping(&mut self) -> Read<Option<Vec<&'q str>>> {
        if self.scanner.accept_keyword("without") {
            return self.labels().and(Ok(Some(Vec::new())));
        }
        self.scanner.accept_keyword("by").then(|| self.labels()).transpose()
    }

    fn labels(&mut self) -> Read<Vec<&'q str>> {
        let mut labels = Vec::new();
        self.expect("(")?;
        while !self.scanner.accept(")") {
            labels.push(self.label()?);
            ensure(
                labels.len() < MAX_PINNED
                    && (self.scanner.accept(",") || self.scanner.peek() == Some(b')')),
            )?;
        }
        Ok(labels)
    }

    fn label(&mut self) -> Read<&'q str> {
        let label = self.scanner.word();
        let starts_well =
            label.starts_with(|c: char| c.is_ascii_alphabetic() || matches!(c, '_' | '{'));
        ensure(starts_well && !label.contains(':') && label != "__name__").and(Ok(label))
    }

    fn selector(&mut self, name: &'q str) -> Read<Shape<'q>> {
        let is_reserved = RESERVED.iter().any(|word| word.eq_ignore_ascii_case(name));
        ensure(!name.is_empty() && !is_reserved && word_operator(name).is_none())?;
        let mut shape = Shape { no_data: NoData::Empty, ..Shape::of(Kind::Vector) };
        if self.scanner.accept("{") {
            while !self.scanner.accept("}") {
                self.matcher(&mut shape)?;
                ensure(self.scanner.accept(",") || self.scanner.peek() == Some(b'}'))?;
            }
        } else if name.starts_with("{{") {
            shape = Shape::of(Kind::Unknown);
        }
        shape = self.range(shape, true)?;
        if self.scanner.accept_keyword("offset") {
            let offset = self.scanner.word();
            ensure(is_duration(offset) || has_placeholder(offset))?;
            ensure(self.scanner.peek() != Some(b'['))?;
        }
        Ok(shape)
    }

    fn matcher(&mut self, shape: &mut Shape<'q>) -> Read<()> {
        let label = self.label()?;
        let Some(symbol) = Matcher::SYMBOLS.into_iter().find(|symbol| self.scanner.accept(symbol))
        else {
            return ensure(has_placeholder(label));
        };
        let matcher = Matcher::new(label, symbol, self.string()?);
        if let Some(reason) = matcher.regex_fault() {
            return Err(Declined::BadRegex(reason));
        }
        if matcher.pins_label() && self.pinned.len() < MAX_PINNED {
            self.pinned.push(label);
        }
        shape.is_empty_when_healthy |= matcher.selects_errors();
        // A summary stores NaN while it has no observations.
        shape.nan = shape.nan.or((label == "quantile").then_some(NanCause::Quantile));
        Ok(())
    }

    /// `[5m]` after a selector, or the `[1h:1m]` of a subquery after anything.
    fn range(&mut self, shape: Shape<'q>, is_selector: bool) -> Read<Shape<'q>> {
        let Some(inside) = self.scanner.bracketed() else { return Ok(shape) };
        if inside.contains(['+', '-', '*', '/', '(']) && !has_placeholder(inside) {
            return Err(Declined::Dialect);
        }
        let is_usual = match inside.split_once(':') {
            Some((range, step)) => is_duration(range) && (step.is_empty() || is_duration(step)),
            None => is_selector && is_duration(inside),
        };
        ensure(shape.may_be(Kind::Vector) && (is_usual || has_placeholder(inside)))?;
        Ok(Shape { kind: Kind::Matrix, ..shape })
    }

    fn string(&mut self) -> Read<&'q str> {
        self.scanner.string().ok_or(Declined::Unfamiliar)
    }

    fn expect(&mut self, symbol: &str) -> Read<()> {
        ensure(self.scanner.accept(symbol))
    }
}
