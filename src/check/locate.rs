//! Turns paths in objects into lines and columns.

use super::input::Input;
use super::key::Key;
use crate::argo::FieldPath;
use crate::files::Locator;
use crate::parallel;
use crate::report::Location;

/// Reads again only the files that are asked about. `places` is in the order of the input.
pub(super) fn locate(input: &Input, places: &[(Key, &FieldPath)]) -> Vec<Option<Location>> {
    let by_file: Vec<_> = places.chunk_by(|(a, _), (b, _)| a.file == b.file).collect();
    let located = parallel::map(&by_file, |places| {
        let file = places.first().and_then(|(key, _)| input.files.get(key.file));
        let text = file.and_then(|file| file.text().ok()).map(|it| it.text).unwrap_or_default();
        let mut locator = Locator::new(&text);
        let location = |(key, path): &(Key, &FieldPath)| {
            let position = locator.position(input.place(*key)?, path);
            Some(Location { file: file?.source.name.clone(), position })
        };
        places.iter().map(location).collect::<Vec<_>>()
    });
    located.into_iter().flatten().collect()
}
