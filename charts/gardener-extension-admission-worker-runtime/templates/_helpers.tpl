{{- define "admission.name" -}}
gardener-extension-admission-worker
{{- end }}

{{- define "admission.labels" -}}
app.kubernetes.io/name: {{ include "admission.name" . }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "admission.port" -}}
10250
{{- end }}
