apiVersion: v2
name: rollout-guard
description: Rejects Argo Rollouts analysis settings that would promote a broken release or abort a good one
type: application
version: 0.1.0
appVersion: 0.1.0
# matchConditions are stable from 1.30.
kubeVersion: ">=1.30.0-0"
keywords: [argo-rollouts, admission-webhook, progressive-delivery]
