apiVersion: v1
kind: Service
metadata:
  name: machine-controller-manager
  {{- include "mcm.metadata" . | nindent 2 }}
  annotations:
    networking.resources.gardener.cloud/from-all-scrape-targets-allowed-ports: {{ list (dict "port" (int .Values.manager.port) "protocol" "TCP") | toJson | quote }}
spec:
  clusterIP: None
  selector:
    {{- include "mcm.labels" . | nindent 4 }}
  ports:
    - name: metrics
      port: {{ int .Values.manager.port }}
      protocol: TCP
