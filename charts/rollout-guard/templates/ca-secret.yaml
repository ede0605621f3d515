{{- if eq .Values.certificates.source "selfManaged" }}
{{- $name := include "rollout-guard.name" . }}
# The pods fill this in. The chart creates it because RBAC cannot limit `create` to one name, and
# gives it no `data` so that an upgrade, a rollback or a sync leaves the CA alone.
apiVersion: v1
kind: Secret
metadata:
  {{- include "rollout-guard.suffixedMetadata" (list . "-ca") | nindent 2 }}
type: Opaque
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "rollout-guard.suffixedMetadata" (list . "-ca") | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ $name }}-ca]
    verbs: [get, watch, patch]
---
{{ include "rollout-guard.roleBinding" (list . "-ca") }}
{{- end }}
