//! `check --cluster`: gets what the files lack.

use std::path::PathBuf;
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::core::v1::Namespace;

use crate::argo::{Labels, Object, ObjectRef, Template};
use crate::check::Input;
use crate::cluster::{Api, Resource, list_neighbours};
use crate::report::Notice;
use crate::text::printable;

const REQUESTS_AT_ONCE: usize = 8;

#[derive(Debug, clap::Args)]
pub struct ClusterArgs {
    /// Get the templates, Services, routes and namespace labels that the files lack from the cluster
    #[arg(long)]
    cluster: bool,

    /// The kubeconfig file [default: KUBECONFIG, ~/.kube/config, or the pod's account]
    #[arg(long, value_name = "FILE", requires = "cluster")]
    kubeconfig: Option<PathBuf>,

    /// The kubeconfig context [default: the current one]
    #[arg(long, value_name = "NAME", requires = "cluster")]
    context: Option<String>,
}

impl ClusterArgs {
    /// Namespaces are left alone unless the run `needs_labels`: many accounts may not get them.
    pub fn complete(&self, input: &mut Input, needs_labels: bool) -> Result<(), Notice> {
        if !self.cluster {
            return Ok(());
        }
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime.map_err(explained)?.block_on(async {
            let api = Api::connect(self.kubeconfig.as_deref(), self.context.as_deref());
            let api = api.await.map_err(explained)?;
            add_templates(&api, input).await?;
            let (listing, unread) =
                list_neighbours(&api, &input.missing_neighbours(), &|_, _| {}).await;
            input.surroundings.fetched_neighbours = listing;
            input.notes.extend(unread.into_iter().map(Notice::new));
            if needs_labels { add_labels(&api, input).await } else { Ok(()) }
        })
    }
}

/// Each round can show more that are missing, nested in those that it got.
async fn add_templates(api: &Api, input: &mut Input) -> Result<(), Notice> {
    loop {
        let found = get_each(input.missing_templates(), async |id| get_template(api, id).await);
        let found = found.await?;
        if found.is_empty() {
            return Ok(());
        }
        let fetched = &mut input.surroundings.fetched_templates;
        for (id, template) in found {
            // Findings call it by its full name, even where the input names no namespace.
            fetched.extend(template.iter().map(|it| (it.id.clone(), Some(Arc::clone(it)))));
            fetched.insert(id, template);
        }
    }
}

async fn add_labels(api: &Api, input: &mut Input) -> Result<(), Notice> {
    let found = get_each(input.unknown_namespaces(), async |name| get_labels(api, name).await);
    for (name, labels) in found.await? {
        match labels {
            Some(labels) => drop(input.surroundings.fetched_labels.insert(name, labels)),
            None => {
                let name = printable(or_default(api, &name));
                input.notes.push(Notice::new(format!("the cluster has no namespace {name}")));
            }
        }
    }
    Ok(())
}

async fn get_each<K, V>(
    keys: impl IntoIterator<Item = K>,
    get: impl AsyncFn(&K) -> Result<V, Notice>,
) -> Result<Vec<(K, V)>, Notice> {
    let replies = stream::iter(keys).map(async |key| get(&key).await.map(|value| (key, value)));
    replies.buffered(REQUESTS_AT_ONCE).try_collect().await
}

async fn get_template(api: &Api, id: &ObjectRef) -> Result<Option<Arc<Template>>, Notice> {
    let id = ObjectRef::new(id.kind, or_default(api, &id.namespace), &id.name);
    let failed = |cause: &dyn ToString| cannot_read(&id.to_string(), cause);
    let json = api.get(id.kind.into(), &id.namespace, &id.name).await.map_err(|it| failed(&it))?;
    let object = json.map(|json| Object::from_json(id.kind, &id.namespace, &json));
    match object.transpose().map_err(|it| failed(&it))? {
        Some(Object::Template(template)) => Ok(Some(template)),
        _ => Ok(None),
    }
}

async fn get_labels(api: &Api, name: &str) -> Result<Option<Labels>, Notice> {
    let name = or_default(api, name);
    let failed = |cause: &dyn ToString| cannot_read(&format!("namespace {name}"), cause);
    let json = api.get(Resource::NAMESPACES, "", name).await.map_err(|it| failed(&it))?;
    let namespace = json.map(|json| serde_json::from_str::<Namespace>(&json));
    let namespace = namespace.transpose().map_err(|it| failed(&it))?;
    Ok(namespace.map(|it| it.metadata.labels.unwrap_or_default()))
}

/// kubectl puts an object that names no namespace into the context's.
fn or_default<'a>(api: &'a Api, namespace: &'a str) -> &'a str {
    if namespace.is_empty() { api.client().default_namespace() } else { namespace }
}

fn cannot_read(what: &str, cause: &dyn ToString) -> Notice {
    explained(format!("cannot read {what} from the cluster: {}", cause.to_string()))
}

fn explained(error: impl ToString) -> Notice {
    Notice::new(printable(&error.to_string()))
}
