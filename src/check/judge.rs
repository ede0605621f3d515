//! Shows the input to the engine: each object sees the templates and Namespace nearest to its file.

use super::catalogue::Catalogue;
use super::input::Input;
use super::key::Key;
use super::namespaces::Namespaces;
use crate::argo::{Metadata, Object, ObjectRef};
use crate::engine::{Engine, ObjectSet, Question, SetJudgement, World};
use crate::policy::{AddedDefault, Config, Mode, defaults_for};
use crate::rules::Level;

struct Files<'a> {
    input: &'a Input,
    templates: Catalogue<'a>,
    namespaces: Namespaces<'a>,
}

pub(super) fn judge_all(input: &Input, engine: Engine<'_>, lowest: Level) -> SetJudgement<Key> {
    let files = Files { input, templates: Catalogue::of(input), namespaces: Namespaces::of(input) };
    let keys: Vec<Key> = input.argo_items().map(|(key, ..)| key).collect();
    engine.judge_set(&files, &keys, lowest)
}

impl ObjectSet for Files<'_> {
    type Key = Key;
    const IS_PARALLEL: bool = true;

    fn ask(&self, key: Key, ask: &mut dyn FnMut(Question<'_>, &World<'_>)) {
        let Some((file, item)) = self.input.argo_item(key) else { return };
        let labels = self.namespaces.labels(&item.id, file.path());
        let templates = self.templates.seen_from(file.path());
        let world = World::new(&labels, &templates);
        let no_metadata = Metadata::default();
        let metadata = item.object.as_ref().map_or(&no_metadata, Object::metadata);
        ask(Question::Text { metadata, findings: &item.of_text }, &world);
        if let Ok(object) = &item.object {
            ask(Question::Object(object), &world);
        }
    }

    fn resolve(&self, from: Key, other: &ObjectRef) -> Option<Key> {
        let (file, item) = self.input.argo_item(from)?;
        let as_referred_to = ObjectRef::new(other.kind, &item.id.namespace, &other.name);
        self.templates.seen_from(file.path()).key_of(&as_referred_to)
    }
}

/// What the webhook would add if each object were created now.
pub(super) fn missing_defaults(input: &Input, config: &Config) -> Vec<(Key, AddedDefault)> {
    let namespaces = Namespaces::of(input);
    let mut missing = Vec::new();
    for (key, file, item) in input.argo_items() {
        let mode = config.mode_in(&namespaces.labels(&item.id, file.path()));
        // A default beside its own misspelling would hide what the author meant.
        if let (Ok(object), Mode::Enforce) = (&item.object, mode)
            && !item.of_text.iter().any(|finding| finding.level == Level::Deny)
        {
            let defaults = defaults_for(config, object, None);
            missing.extend(defaults.into_iter().map(|default| (key, default)));
        }
    }
    missing
}
