apiVersion: v1
kind: Service
metadata:
  name: {{ include "admission.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "admission.labels" . | nindent 4 }}
  annotations:
    # Lets the garden's API servers in.
    networking.resources.gardener.cloud/from-all-webhook-targets-allowed-ports: '[{"protocol":"TCP","port":{{ include "admission.port" . }}}]'
spec:
  selector:
    {{- include "admission.labels" . | nindent 4 }}
  ports:
    - name: webhook
      port: 443
      targetPort: {{ include "admission.port" . }}
