# The gardenlets that leave MCM to the extension read scrape jobs from ConfigMaps with this label.
apiVersion: v1
kind: ConfigMap
metadata:
  name: machine-controller-manager-monitoring-config
  {{- include "mcm.metadata" . | nindent 2 }}
    extensions.gardener.cloud/configuration: monitoring
data:
  scrape_config: |
    - job_name: machine-controller-manager
      kubernetes_sd_configs:
        - role: endpoints
          namespaces:
            names: [{{ .Release.Namespace | quote }}]
      relabel_configs:
        - source_labels: [__meta_kubernetes_service_name, __meta_kubernetes_endpoint_port_name]
          regex: machine-controller-manager;metrics
          action: keep
        - source_labels: [__meta_kubernetes_pod_name]
          target_label: pod
      metric_relabel_configs:
        - source_labels: [__name__]
          regex: (mcm|process)_.*
          action: keep
