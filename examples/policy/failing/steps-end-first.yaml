# Nothing waits for background analysis, and the steps end before it can fail.
# expect: deny required-template production
# expect: deny background-too-short production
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
      analysis:
        startingStep: 1
        templates:
          - {templateName: org-slo, clusterScope: true}
        args:
          - {name: service, value: shop}
          - {name: canary-hash, valueFrom: {podTemplateHashValue: Latest}}
      steps:
        - setWeight: 10
        - pause: {duration: 90s}
