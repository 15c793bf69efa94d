apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-cache
stringData:
  password: {{ randAlphaNum 16 | quote }}
