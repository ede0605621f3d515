{{- if eq .Values.certificates.source "certManager" }}
{{- $name := include "rollout-guard.name" . }}
{{- $issuerRef := (.Values.certificates.certManager).issuerRef }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "rollout-guard.metadata" . | nindent 2 }}
spec:
  secretName: {{ include "rollout-guard.tlsSecret" . }}
  dnsNames: [{{ $name }}.{{ .Release.Namespace }}.svc]
  usages: [digital signature, server auth]
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef:
    {{- $issuerRef | default (dict "kind" "Issuer" "name" (printf "%s-root" $name)) | toYaml | nindent 4 }}
{{- if not $issuerRef }}
---
# A CA stands between the self-signed issuer and the leaf, so that renewing the leaf leaves
# caBundle as it is. The CA keeps its key when renewed, so that leaves stay valid.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "rollout-guard.suffixedMetadata" (list . "-selfsigned") | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "rollout-guard.suffixedMetadata" (list . "-root") | nindent 2 }}
spec:
  isCA: true
  commonName: rollout-guard CA
  secretName: {{ $name }}-root
  duration: 43800h0m0s
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: {{ $name }}-selfsigned}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "rollout-guard.suffixedMetadata" (list . "-root") | nindent 2 }}
spec:
  ca:
    secretName: {{ $name }}-root
{{- end }}
{{- end }}
