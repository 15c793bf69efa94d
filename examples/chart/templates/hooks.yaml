# A backup before the app is deleted, and a test for davit test.
{{- range $name, $event := dict "backup" "pre-delete" "ping" "test" }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $.Release.Name }}-{{ $name }}
  annotations:
    helm.sh/hook: {{ $event }}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: {{ $name }}
        image: {{ $.Values.image }}
        args: [{{ $name }}]
{{- end }}
