//! The releases of expr that Argo has shipped, and the functions that each one has.

use crate::argo::Version;

/// expr 1.15.3. Argo 1.5 has 1.12.5, and 1.6.0 has 1.13.0.
pub(super) const EXPR_1_15: Version = Version::new(1, 6, 1);
/// expr 1.15.5.
const EXPR_1_15_5: Version = Version::V1_7;
/// expr 1.17.7.
pub(super) const EXPR_1_17: Version = Version::V1_10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Function {
    AsInt,
    AsFloat,
    IsNaN,
    IsInf,
    IsNil,
    Default,
    Len,
    Abs,
    Int,
    Float,
    Ceil,
    Floor,
    Round,
    Max,
    Min,
    Sum,
    Mean,
    First,
    Last,
    Lower,
    Upper,
}

impl Function {
    /// Whether it wants a number or a string, and refuses a list.
    pub fn takes_one_value(self) -> bool {
        matches!(
            self,
            Self::AsInt
                | Self::AsFloat
                | Self::IsNaN
                | Self::IsInf
                | Self::Abs
                | Self::Int
                | Self::Float
                | Self::Ceil
                | Self::Floor
                | Self::Round
                | Self::Lower
                | Self::Upper
        )
    }

    pub fn name(self) -> &'static str {
        let entry = FUNCTIONS.iter().find(|(_, function, _)| *function == self);
        entry.map_or("", |(name, ..)| name)
    }
}

/// Argo adds the first six. The version is the first Argo to have the function, unless all do.
const FUNCTIONS: [(&str, Function, Option<Version>); 21] = [
    ("asInt", Function::AsInt, None),
    ("asFloat", Function::AsFloat, None),
    ("isNaN", Function::IsNaN, None),
    ("isInf", Function::IsInf, None),
    ("isNil", Function::IsNil, None),
    ("default", Function::Default, None),
    ("len", Function::Len, None),
    ("abs", Function::Abs, None),
    ("int", Function::Int, None),
    ("float", Function::Float, None),
    ("ceil", Function::Ceil, Some(EXPR_1_15_5)),
    ("floor", Function::Floor, Some(EXPR_1_15_5)),
    ("round", Function::Round, Some(EXPR_1_15_5)),
    ("max", Function::Max, Some(EXPR_1_15)),
    ("min", Function::Min, Some(EXPR_1_15)),
    ("sum", Function::Sum, Some(EXPR_1_15)),
    ("mean", Function::Mean, Some(EXPR_1_15)),
    ("first", Function::First, Some(EXPR_1_15)),
    ("last", Function::Last, Some(EXPR_1_15)),
    ("lower", Function::Lower, Some(EXPR_1_15)),
    ("upper", Function::Upper, Some(EXPR_1_15)),
];

/// A function that takes a list and a closure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Loop {
    All,
    Any,
    None,
    One,
    Count,
    Filter,
    Map,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Callee {
    Function(Function),
    Loop(Loop),
    /// expr has it and we do not.
    Unimplemented,
}

/// The function called `name`, and the first Argo to have it unless all do.
pub(super) fn lookup(name: &str) -> Option<(Callee, Option<Version>)> {
    if let Some(&(_, function, since)) = FUNCTIONS.iter().find(|(known, ..)| *known == name) {
        return Some((Callee::Function(function), since));
    }
    let looping = |kind| Some((Callee::Loop(kind), None));
    match name {
        "all" => looping(Loop::All),
        "any" => looping(Loop::Any),
        "none" => looping(Loop::None),
        "one" => looping(Loop::One),
        "count" => looping(Loop::Count),
        "filter" => looping(Loop::Filter),
        "map" => looping(Loop::Map),
        "find" | "findIndex" | "findLast" | "findLastIndex" | "groupBy" | "reduce" | "type"
        | "string" | "trim" | "trimPrefix" | "trimSuffix" | "split" | "splitAfter" | "replace"
        | "repeat" | "join" | "indexOf" | "lastIndexOf" | "hasPrefix" | "hasSuffix" | "median"
        | "toJSON" | "fromJSON" | "toBase64" | "fromBase64" | "now" | "duration" | "date"
        | "get" | "take" | "keys" | "values" | "toPairs" | "fromPairs" | "sort" | "sortBy" => {
            Some((Callee::Unimplemented, Some(EXPR_1_15)))
        }
        "timezone" | "reverse" | "uniq" | "concat" | "flatten" | "bitand" | "bitor" | "bitxor"
        | "bitnand" | "bitshl" | "bitshr" | "bitushr" | "bitnot" => {
            Some((Callee::Unimplemented, Some(EXPR_1_17)))
        }
        _ => None,
    }
}
