{{- range $name, $files := .Values.fileProviders }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: provider-{{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "worker.labels" $ | nindent 4 }}
data:
  {{- range $path, $text := $files }}
  {{ include "worker.fileKey" $path | quote }}: {{ toJson $text }}
  {{- end }}
{{- end }}
