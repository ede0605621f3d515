# An arg lets all measurements but one fail.
# expect: deny required-template production
# expect: deny failure-limit-too-high production  # success-rate
# expect: deny failure-limit-too-high production  # latency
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
        - analysis:
            templates:
              - {templateName: org-slo, clusterScope: true}
            args:
              - {name: service, value: shop}
              - {name: canary-hash, valueFrom: {podTemplateHashValue: Latest}}
              - {name: failures-allowed, value: "10"}
        - setWeight: 50
        - pause: {duration: 5m}
