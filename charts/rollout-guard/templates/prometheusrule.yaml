{{- if (.Values.prometheusRule).enabled }}
{{- $metadata := include "rollout-guard.metadata" . | fromYaml }}
{{- $rules := .Files.Get "files/alerts.yaml" | replace `job="rollout-guard"` (printf "job=%q" (.Values.prometheusRule.job | default $metadata.name)) }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- merge $metadata (pick .Values.prometheusRule "labels") | toYaml | nindent 2 }}
spec:
  {{- $rules | fromYaml | toYaml | nindent 2 }}
{{- end }}
