{{/* Short enough to take a suffix within 63 characters. */}}
{{- define "rollout-guard.name" -}}
{{- $derived := ternary .Release.Name (printf "%s-rollout-guard" .Release.Name) (contains "rollout-guard" .Release.Name) -}}
{{- .Values.fullnameOverride | default $derived | replace "." "-" | trunc 52 | trimSuffix "-" -}}
{{- end -}}

{{- define "rollout-guard.selectorLabels" -}}
app.kubernetes.io/name: rollout-guard
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "rollout-guard.labels" -}}
{{- $labels := include "rollout-guard.selectorLabels" . | fromYaml -}}
{{- $_ := set $labels "app.kubernetes.io/version" .Chart.AppVersion -}}
{{- merge $labels .Values.commonLabels | toYaml -}}
{{- end -}}

{{/* The metadata of a namespaced object that bears the release's name. */}}
{{- define "rollout-guard.metadata" -}}
{{ include "rollout-guard.suffixedMetadata" (list . "") }}
{{- end -}}

{{/* Takes the root and a suffix for the name. */}}
{{- define "rollout-guard.suffixedMetadata" -}}
{{- $root := first . -}}
name: {{ include "rollout-guard.name" $root }}{{ last . }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "rollout-guard.labels" $root | nindent 2 }}
{{- end -}}

{{- define "rollout-guard.clusterMetadata" -}}
name: {{ include "rollout-guard.name" . }}
labels:
  {{- include "rollout-guard.labels" . | nindent 2 }}
{{- end -}}

{{/* The config file. Helm reads a bare `off` as false, so that is turned back. */}}
{{- define "rollout-guard.config" -}}
{{- $config := deepCopy .Values.config -}}
{{- if kindIs "bool" $config.mode }}{{ $_ := set $config "mode" "off" }}{{ end -}}
{{- range $holder := prepend ($config.overrides | default list) $config -}}
  {{- range $id, $level := $holder.rules -}}
    {{- if kindIs "bool" $level }}{{ $_ := set $holder.rules $id "off" }}{{ end -}}
  {{- end -}}
{{- end -}}
{{- toYaml $config -}}
{{- end -}}

{{- define "rollout-guard.mode" -}}
{{- (include "rollout-guard.config" . | fromYaml).mode | default "enforce" -}}
{{- end -}}

{{/* The Secret that holds tls.crt and tls.key; empty when the pods make their own. */}}
{{- define "rollout-guard.tlsSecret" -}}
{{- if eq .Values.certificates.source "certManager" -}}
{{ include "rollout-guard.name" . }}-tls
{{- else if eq .Values.certificates.source "secret" -}}
{{ required "certificates.source is secret, so certificates.secret.name must name it" .Values.certificates.secret.name }}
{{- end -}}
{{- end -}}

{{/* Takes the root and a port. */}}
{{- define "rollout-guard.address" -}}
{{- $host := (first .).Values.listenAddress -}}
{{ ternary (printf "[%s]" $host) $host (contains ":" $host) }}:{{ last . | int }}
{{- end -}}
