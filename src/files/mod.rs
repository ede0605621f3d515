//! Manifests on disk: finding them, reading them as kubectl does, and editing them in place.

mod comments;
mod config;
mod decode;
mod discover;
mod edit;
mod helm;
mod identify;
mod kustomize;
mod lines;
mod locate;
mod manifest;
mod mention;
mod replace;
mod source;
mod variables;
mod yaml;

pub use config::read_config;
pub use decode::{Decoded, Encoding, decode};
pub use discover::discover;
pub use edit::{Change, Edited, Refusal, edit};
pub use locate::Locator;
pub use manifest::{Manifest, Place, objects_in};
pub use replace::write_atomically;
pub use source::{Source, read_text};
pub use yaml::{SyntaxError, parse_documents};

pub(crate) use comments::{Comment, comments};
pub(crate) use manifest::{KeepNeighbour, Written, neighbours_in, written_in};
pub(crate) use source::display_name;
pub(crate) use variables::{Substituted, Variables};

/// What each source holds, keeping of each object only what `keep` makes of it.
pub fn read_all<T: Send>(
    sources: &[Source],
    keep: impl Fn(serde_json::Value) -> T + Sync,
) -> Vec<Manifest<T>> {
    let all = read_all_written(sources, |written| keep(written.value), None);
    all.into_iter().map(|(manifest, _)| manifest).collect()
}

pub(crate) fn read_all_written<T: Send>(
    sources: &[Source],
    keep: impl Fn(Written) -> T + Sync,
    keep_neighbour: KeepNeighbour<'_>,
) -> Vec<(Manifest<T>, Vec<crate::argo::neighbour::Neighbour>)> {
    let kustomizations = kustomize::Kustomizations::around(sources);
    crate::parallel::map(sources, |source| {
        let mut neighbours = Vec::new();
        let manifest =
            manifest::read(source, &kustomizations, &keep, (keep_neighbour, &mut neighbours));
        neighbours.shrink_to_fit();
        (manifest, neighbours)
    })
}

pub(crate) use config::{parse_config, read_config_text, read_full_config};
