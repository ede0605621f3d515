//! HelmReleases as overlays leave them. A base often holds one, and each cluster patches its values.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{Pointer, repositories};
use crate::parallel;
use crate::render::build::{Edits, Renderer};
use crate::render::library::Text;
use crate::render::target::{Recipe, Target};

/// Puts the releases that each overlay among `targets` makes in place of the one that they are made
/// from. An overlay that cannot be built stays, so that it is reported.
pub(in crate::render) fn follow(
    targets: &mut Vec<Target>,
    pointing: &[&Path],
    is_input: &dyn Fn(&Path) -> bool,
    renderer: &Renderer,
) {
    let library = &renderer.library;
    let is_release = |it: &Target| matches!(it.recipe, Recipe::Release(_));
    let declared = targets.iter().filter(|it| is_release(it) && it.may_hold_ours(library));
    let declared: HashSet<&Path> = declared.map(|it| it.file.as_path()).collect();
    let altering = targets.iter().filter(|it| it.alters() || !it.variables.is_empty());
    let patched = altering.flat_map(Target::resources).filter(|file| {
        declared.contains(file) && library.text(file).text.contains("helm.toolkit.fluxcd.io")
    });
    let patched: HashSet<PathBuf> = patched.map(Path::to_owned).collect();
    let holds_one = |it: &&mut Target| it.resources().any(|file| patched.contains(file));
    let overlays: Vec<_> = targets.iter_mut().filter(holds_one).collect();
    let outputs = parallel::map(&overlays, |it| renderer.render(it, &Edits::new()));

    let repositories = &repositories(pointing, library);
    let mut made = Vec::new();
    for (overlay, output) in overlays.into_iter().zip(outputs) {
        let Ok(output) = output else {
            if let Recipe::Overlay(it) = &mut overlay.recipe {
                it.may_hold_ours = true;
            }
            continue;
        };
        let text = Text::new(format!("{}\n---\n{}", output.text, output.others));
        let (file, top) = (&overlay.file, &library.top(&overlay.file));
        let objects = text.documents().unwrap_or_default().iter();
        for object in objects.filter(|it| it["kind"] == "HelmRelease") {
            let pointer =
                Pointer { file, document: None, object, top, repositories, is_input, library };
            made.extend(pointer.targets().into_iter().map(|it| Target {
                name: format!("{} in {}", it.name, overlay.name),
                namespace: it.namespace.clone().or(overlay.namespace.clone()),
                variables: overlay.variables.clone(),
                has_unseen_variables: overlay.has_unseen_variables,
                ..it
            }));
        }
    }
    targets.retain(|it| !is_release(it) || !patched.contains(&it.file));
    targets.extend(made);
}
