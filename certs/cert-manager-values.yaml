# Chart values that have cert-manager issue the certificate and inject its CA:
#
#   helm install rollout-guard charts/rollout-guard -n rollout-guard --create-namespace \
#     -f certs/cert-manager-values.yaml --set image.repository=...
certificates:
  source: certManager
  # Without this, the chart has cert-manager make a CA for the release. Your own issuer must
  # write ca.crt into the Secret, as the CA and Vault issuers do and ACME does not.
  # certManager:
  #   issuerRef: {kind: ClusterIssuer, name: internal-ca}
