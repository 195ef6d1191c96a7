{{- if and .Values.storage.enabled .Values.storage.installCRD }}
{{ .Files.Get "files/storageclusters.yaml" }}
{{- end }}
