# The experiment waits for the gate.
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
            templates:
              - {name: canary, specRef: canary}
            analyses:
              - name: slo
                templateName: org-slo
                clusterScope: true
                requiredForCompletion: true
                args:
                  - {name: service, value: shop}
                  - {name: canary-hash, value: "{{templates.canary.podTemplateHash}}"}
        - setWeight: 50
        - pause: {duration: 5m}
