//! Released names that the product does not use.

pub(crate) mod cluster;
