apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "rollout-guard.metadata" . | nindent 2 }}
data:
  config.yaml: |
    {{- include "rollout-guard.config" . | nindent 4 }}
  {{- with .Values.certificates.clientCA }}
  client-ca.crt: {{ quote . }}
  {{- end }}
