{{- if (.Values.serviceMonitor).enabled }}
{{- $metadata := include "rollout-guard.metadata" . | fromYaml }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- merge $metadata (pick .Values.serviceMonitor "labels") | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "rollout-guard.selectorLabels" . | nindent 6 }}
  endpoints:
    - port: admin
      path: /metrics
      # The namespace label of a finding is the object's, not ours.
      honorLabels: true
      interval: {{ .Values.serviceMonitor.interval }}
{{- end }}
