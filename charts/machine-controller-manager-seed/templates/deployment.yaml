{{- $sidecar := printf "machine-controller-manager-%s" .Values.providerName }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: machine-controller-manager
  {{- include "mcm.metadata" . | nindent 2 }}
    high-availability-config.resources.gardener.cloud/type: controller
spec:
  replicas: {{ int .Values.replicas }}
  revisionHistoryLimit: 1
  selector:
    matchLabels:
      {{- include "mcm.labels" . | nindent 6 }}
  template:
    metadata:
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      labels:
        {{- include "mcm.labels" . | nindent 8 }}
        gardener.cloud/role: controlplane
        maintenance.gardener.cloud/restart: "true"
        {{- range list "dns" "public-networks" "private-networks" "runtime-apiserver" }}
        networking.gardener.cloud/to-{{ . }}: allowed
        {{- end }}
        networking.resources.gardener.cloud/to-kube-apiserver-tcp-443: allowed
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ . | quote }}
      {{- end }}
      serviceAccountName: machine-controller-manager
      terminationGracePeriodSeconds: 5
      {{- /* Containers merge by name, so these names are those of the Go extensions. */}}
      containers:
        - name: {{ $sidecar | quote }}
          image: {{ index .Values.images $sidecar | default .Values.sidecar.image | quote }}
          # Always set, or the command of an earlier owner of this Deployment would stay.
          command: {{ toJson (default (list) .Values.sidecar.command) }}
          {{- with .Values.sidecar.env }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- $args := list "--machine-creation-timeout=20m" "--machine-drain-timeout=2h" "--machine-health-timeout=10m" "--machine-safety-apiserver-statuscheck-timeout=30s" "--machine-safety-apiserver-statuscheck-period=1m" "--machine-safety-orphan-vms-period=30m" }}
          {{- include "mcm.container" (dict "root" . "settings" .Values.sidecar "portName" "providermetrics" "args" $args) | nindent 10 }}
        - name: {{ printf "%s-machine-controller-manager" (trimPrefix "provider-" .Values.providerName) | quote }}
          image: {{ index .Values.images "machine-controller-manager" | quote }}
          command: [./machine-controller-manager]
          {{- $args = list "--machine-safety-overshooting-period=1m" "--safety-up=2" "--safety-down=1" }}
          {{- include "mcm.container" (dict "root" . "settings" .Values.manager "portName" "metrics" "args" $args) | nindent 10 }}
      volumes:
        - name: kubeconfig
          projected:
            sources:
              - secret:
                  name: {{ .Values.genericTokenKubeconfigSecretName | quote }}
                  items: [{key: kubeconfig, path: kubeconfig}]
              - secret:
                  name: shoot-access-machine-controller-manager
                  items: [{key: token, path: token}]
        {{- with .Values.sidecar.workloadIdentitySecret }}
        - name: workload-identity
          projected:
            sources:
              - secret:
                  name: {{ . | quote }}
                  items: [{key: token, path: token}]
        {{- end }}
