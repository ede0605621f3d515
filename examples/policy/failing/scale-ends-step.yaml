# One dash is missing, so the step ends as soon as the pods are up.
# expect: deny required-template production
# expect: deny step-skips-analysis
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
        - setWeight: 10
        - setCanaryScale: {matchTrafficWeight: true}
          analysis:
            templates:
              - {templateName: org-slo, clusterScope: true}
            args:
              - {name: service, value: shop}
              - {name: canary-hash, valueFrom: {podTemplateHashValue: Latest}}
        - setWeight: 50
        - pause: {duration: 5m}
