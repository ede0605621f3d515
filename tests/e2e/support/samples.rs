//! The smallest useful manifests, for tests that are not about their contents.

/// Limits for `template` that `cannot-fail` denies.
pub const CANNOT_FAIL: &str = "count: 1, failureLimit: 1";
/// Limits for `template` with no finding, to which `failureLimit: 0` is added.
pub const SOUND: &str = "count: 1";

/// An AnalysisTemplate with one metric, which has these fields in flow style.
pub fn template(name: &str, limits: &str) -> String {
    format!(
        "
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {{name: {name}}}
spec:
  metrics:
    - {{name: healthy, {limits}, successCondition: result == true,
       provider: {{web: {{url: 'http://shop.example.test/health', jsonPath: '{{$.ok}}'}}}}}}
"
    )
}

/// A Rollout with this strategy in flow style.
pub fn rollout(name: &str, strategy: &str) -> String {
    format!(
        "
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {{name: {name}}}
spec:
  replicas: 2
  progressDeadlineAbort: true
  selector: {{matchLabels: {{app: {name}}}}}
  template:
    metadata: {{labels: {{app: {name}}}}}
    spec: {{containers: [{{name: app, image: 'registry.example.test/shop:1'}}]}}
  strategy: {strategy}
"
    )
}
