{{- if (.Values.dashboard).enabled }}
{{- $metadata := include "rollout-guard.suffixedMetadata" (list . "-dashboard") | fromYaml }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- merge $metadata (pick .Values.dashboard "labels" "annotations") | toYaml | nindent 2 }}
data:
  rollout-guard.json: |
    {{- .Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}
