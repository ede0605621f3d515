# Without requiredForCompletion, the experiment ends at its duration and the gate counts as passed.
# expect: deny required-template production
# expect: deny experiment-outruns-analysis
# expect: deny exposed-before-analysis production
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: shop
  namespace: shop
spec:
  replicas: 10
  workloadRef: {apiVersion: apps/v1, kind: Deployment, name: shop}
  progressDeadlineAbort: true
  strategy:
    canary:
      canaryService: shop-canary
      stableService: shop
      trafficRouting: {nginx: {stableIngress: shop}}
      steps:
        - experiment:
            duration: 90s
            templates:
              - {name: canary, specRef: canary}
            analyses:
              - name: slo
                templateName: org-slo
                clusterScope: true
                args:
                  - {name: service, value: shop}
                  - {name: canary-hash, value: "{{templates.canary.podTemplateHash}}"}
        - setWeight: 50
        - pause: {duration: 5m}
