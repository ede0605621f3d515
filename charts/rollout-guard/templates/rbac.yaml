{{- $name := include "rollout-guard.name" . }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "rollout-guard.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "rollout-guard.clusterMetadata" . | nindent 2 }}
rules:
  - apiGroups: [argoproj.io]
    resources: [analysistemplates, clusteranalysistemplates, rollouts]
    verbs: [get, list, watch]
  # The mode and the overrides follow a namespace's labels.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  # What a retry would do depends on the old run and the new ReplicaSet.
  - apiGroups: [argoproj.io]
    resources: [analysisruns]
    verbs: [get]
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [get]
  {{- if not .Values.argoVersion }}
  # Argo's version is its controller's image tag. Setting argoVersion removes this rule.
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list]
  {{- end }}
  {{- if eq .Values.certificates.source "selfManaged" }}
  # To keep caBundle right.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
    resourceNames: [{{ $name }}]
    verbs: [get, watch, patch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "rollout-guard.clusterMetadata" . | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ $name }}
    namespace: {{ .Release.Namespace | quote }}
