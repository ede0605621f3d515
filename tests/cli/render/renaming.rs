//! The transformer configuration that a finding gives, tried on kustomize itself.

use super::NONE;
use crate::workspace::Workspace;

const APP: &str = "
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: shop}
spec:
  progressDeadlineAbort: true
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec:
      containers: [{name: shop, image: shop, envFrom: [{configMapRef: {name: settings}}]}]
  strategy:
    blueGreen:
      activeService: live
      prePromotionAnalysis: {templates: [{templateName: smoke}]}
---
apiVersion: v1
kind: Service
metadata: {name: live}
spec: {selector: {app: shop}, ports: [{port: 80}]}
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: smoke}
spec:
  args: [{name: token, valueFrom: {secretKeyRef: {name: api, key: token}}}]
  metrics:
  - name: up
    successCondition: result == true
    provider: {web: {url: 'http://shop/{{args.token}}', jsonPath: '{$.ok}'}}
";

const KUSTOMIZATION: &str = "
resources: [app.yaml]
namePrefix: eu-
nameSuffix: -v2
configMapGenerator: [{name: settings, literals: [MODE=fast]}]
secretGenerator: [{name: api, literals: [token=example]}]
";

#[test]
fn the_configuration_in_each_fix_mends_its_reference() {
    let files = Workspace::new().with("app.yaml", APP).with("kustomization.yaml", KUSTOMIZATION);
    let found = files.judge("");
    let mut rules = found.columns(&["rule"]);
    rules.sort();
    let config = "config-not-found";
    assert_eq!(rules, [config, config, "neighbour-not-found", "template-not-found"], "{found}");

    let mut names = Vec::new();
    for (index, fix) in found.columns(&["fix"]).iter().enumerate() {
        let entry = &fix[fix.find("nameReference").unwrap()..fix.find(';').unwrap()];
        files.write(names.push_mut(format!("names-{index}.yaml")).as_str(), entry);
    }
    files.write("kustomization.yaml", format!("{KUSTOMIZATION}configurations: {names:?}\n"));
    assert_eq!(files.judge("").findings(), NONE);
}

#[test]
fn labels_that_reach_only_the_service_get_their_configuration_too() {
    let labelled = "resources: [app.yaml]\nlabels: [{pairs: {team: a}, includeSelectors: true}]\n";
    let files = Workspace::new().with("app.yaml", APP).with("kustomization.yaml", labelled);
    let found = files.judge("");
    assert_eq!(found.columns(&["level", "rule"]), ["deny service-mismatch"]);

    let fix = found.columns(&["fix"]).remove(0);
    files.write("labels.yaml", &fix[fix.find("commonLabels").unwrap()..]);
    files.write("kustomization.yaml", format!("{labelled}configurations: [labels.yaml]\n"));
    assert_eq!(files.judge("").findings(), NONE);
}
