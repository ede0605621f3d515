//! Manifests on disk: finding them, reading them as kubectl does, and editing them in place.

mod decode;
mod edit;
mod lines;
mod yaml;

pub use decode::{Decoded, Encoding, decode};
pub use edit::{Change, Edited, Refusal, edit};
pub use yaml::{MAX_ALIAS_BYTES, MAX_DEPTH, SyntaxError, parse_documents};
