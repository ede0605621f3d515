# The Experiment ended at its duration. A Job that was still running then failed its run.
apiVersion: argoproj.io/v1alpha1
kind: Experiment
metadata: {name: trial, uid: trial}
spec:
  duration: 1m
  templates:
  - name: canary
    selector: {matchLabels: {app: shop}}
    template:
      metadata: {labels: {app: shop}}
      spec: {containers: [{name: app, image: registry.example.test/shop:2}]}
  analyses: [{name: gate, templateName: smoke}]
status:
  phase: Successful
  analysisRuns: [{name: gate, analysisRun: trial-gate, phase: Running}]
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisRun
metadata:
  name: trial-gate
  ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: Experiment, name: trial, uid: trial, controller: true}]
spec:
  terminate: true
  metrics:
  - name: smoke
    provider:
      job:
        spec:
          template:
            spec: {restartPolicy: Never, containers: [{name: test, image: registry.example.test/smoke:1}]}
status:
  phase: Failed
  metricResults: [{name: smoke, phase: Failed, count: 1, failed: 1}]
