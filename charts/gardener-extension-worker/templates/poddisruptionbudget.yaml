apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "worker.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "worker.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  {{- if semverCompare ">= 1.27-0" .Capabilities.KubeVersion.GitVersion }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  {{- end }}
  selector:
    matchLabels:
      {{- include "worker.labels" . | nindent 6 }}
