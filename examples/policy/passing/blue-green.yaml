# The gate passes on the preview before any traffic is switched.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: shop
  namespace: shop
spec:
  replicas: 10
  workloadRef: {apiVersion: apps/v1, kind: Deployment, name: shop}
  progressDeadlineAbort: true
  progressDeadlineSeconds: 1200
  strategy:
    blueGreen:
      activeService: shop
      previewService: shop-preview
      prePromotionAnalysis:
        templates:
          - {templateName: org-slo, clusterScope: true}
        args:
          - {name: service, value: shop}
          - {name: canary-hash, valueFrom: {podTemplateHashValue: Latest}}
