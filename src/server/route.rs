//! The two webhooks.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Route {
    Validate,
    Mutate,
}

impl Route {
    pub const ALL: [Self; 2] = [Self::Validate, Self::Mutate];

    pub fn at(path: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|route| path.strip_prefix('/') == Some(route.name()))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Validate => "validate",
            Self::Mutate => "mutate",
        }
    }
}
