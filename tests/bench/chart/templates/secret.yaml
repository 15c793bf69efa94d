{{- $live := lookup "v1" "Secret" .Release.Namespace (include "service.name" .) }}
{{- $certificate := genSelfSignedCert (include "service.name" .) nil nil 365 }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "service.name" . }}
  labels: {{- include "service.labels" . | nindent 4 }}
data:
  password: {{ dig "data" "password" (randAlphaNum 20 | b64enc) $live }}
  tls.crt: {{ $certificate.Cert | b64enc }}
  tls.key: {{ $certificate.Key | b64enc }}
