//! The servers that a metric calls and the images that it runs. A review seldom asks, so what the
//! views lack is read from the metric's text then.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;

use super::pod::PodLabels;
use super::{FieldPath, Metric};

impl Metric {
    /// By their paths in the metric. An empty address is the controller's own default, and left out.
    pub(crate) fn addresses(&self) -> Vec<(&'static str, Cow<'_, str>)> {
        let provider = &self.provider;
        let in_views = [
            ("provider.prometheus.address", provider.prometheus.as_ref().map(|it| &it.address)),
            ("provider.web.url", provider.web.as_ref().map(|it| &it.url)),
            ("provider.graphite.address", provider.graphite.as_ref().map(|it| &it.address)),
            ("provider.wavefront.address", provider.wavefront.as_ref().map(|it| &it.address)),
            ("provider.skywalking.address", provider.skywalking.as_ref().map(|it| &it.address)),
        ];
        let kayenta = provider.kayenta.as_ref().map(|_| {
            ("provider.kayenta.address", text_at(&self.whole(), "/provider/kayenta/address").into())
        });
        let set = in_views.into_iter().filter_map(|(path, it)| Some((path, Cow::from(it?))));
        set.chain(kayenta).filter(|(_, address)| !address.is_empty()).collect()
    }

    /// Of its Job's containers and init containers, by their paths in the metric.
    pub(crate) fn job_images(&self) -> Vec<(FieldPath, String)> {
        let Some(whole) = self.provider.job.as_ref().map(|_| self.whole()) else {
            return Vec::new();
        };
        let pod = &whole["provider"]["job"]["spec"]["template"]["spec"];
        let mut images = Vec::new();
        for list in ["initContainers", "containers"] {
            for (index, container) in pod[list].as_array().into_iter().flatten().enumerate() {
                let path = FieldPath::of("provider.job.spec.template.spec").at(list).index(index);
                images.push((path.at("image"), text_at(container, "/image")));
            }
        }
        images
    }

    /// Of its Job's pod, if that has any.
    pub(crate) fn job_pod_labels(&self) -> Option<PodLabels> {
        let whole = self.source().contains("\"labels\"").then(|| self.whole())?;
        PodLabels::deserialize(whole.pointer("/provider/job/spec/template/metadata/labels")?).ok()
    }

    fn whole(&self) -> Value {
        serde_json::from_str(self.source()).unwrap_or_default()
    }
}

fn text_at(value: &Value, pointer: &str) -> String {
    value.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned()
}
