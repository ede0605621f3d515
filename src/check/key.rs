//! Which object of the input: unlike an `ObjectRef`, a key tells overlays apart.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Key {
    pub file: usize,
    pub item: usize,
}
