apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "worker.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "worker.labels" . | nindent 4 }}
    high-availability-config.resources.gardener.cloud/type: controller
spec:
  replicas: {{ .Values.replicaCount | int }}
  revisionHistoryLimit: 2
  selector:
    matchLabels:
      {{- include "worker.labels" . | nindent 6 }}
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  template:
    metadata:
      {{- $annotations := dict }}
      {{- if .Values.metrics.enableScraping }}
      {{- $_ := set $annotations "prometheus.io/scrape" "true" }}
      {{- $_ := set $annotations "prometheus.io/name" .Release.Name }}
      {{- $_ := set $annotations "prometheus.io/port" (include "worker.metricsPort" .) }}
      {{- end }}
      {{- with .Values.fileProviders }}
      {{- $_ := set $annotations "checksum/file-providers" (toJson . | sha256sum) }}
      {{- end }}
      {{- with merge $annotations .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      labels:
        {{- include "worker.labels" . | nindent 8 }}
        networking.gardener.cloud/to-dns: allowed
        networking.gardener.cloud/to-runtime-apiserver: allowed
        {{- if include "worker.storage" . }}
        networking.resources.gardener.cloud/to-all-shoots-kube-apiserver-tcp-443: allowed
        networking.resources.gardener.cloud/to-all-istio-ingresses-istio-ingressgateway-tcp-9443: allowed
        {{- end }}
        {{- /* The garden's API server is outside the seed, and so is a shoot's behind Istio's TLS termination. */}}
        {{- $types := include "worker.types" . | fromJsonArray }}
        {{- if or .Values.cloudAccess (include "worker.storage" .) (has "azure" $types) (has "openstack" $types) (.Values.gardener.garden | default (dict)).genericKubeconfigSecretName }}
        networking.gardener.cloud/to-private-networks: allowed
        networking.gardener.cloud/to-public-networks: allowed
        {{- end }}
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "worker.name" . }}
      automountServiceAccountToken: true
      {{- with include "worker.priorityClassName" . }}
      priorityClassName: {{ quote . }}
      {{- end }}
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    {{- include "worker.labels" . | nindent 20 }}
      {{- range $field, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" }}
      {{- with $value }}
      {{ $field }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      containers:
        - name: {{ include "worker.name" . }}
          image: {{ include "worker.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - run
            - --mcm={{ include "worker.mcmMode" . }}
            {{- range .Values.providers }}
            - {{ print "--provider=" . | quote }}
            {{- end }}
            {{- range $name, $_ := .Values.fileProviders }}
            - --provider-dir=/etc/gardener-worker/providers/{{ $name }}
            {{- end }}
            {{- range $name, $reference := include "worker.images" . | fromYaml }}
            - {{ print "--image=" $name "=" $reference | quote }}
            {{- end }}
            {{- with .Values.controllers.worker.concurrentSyncs }}
            - --max-concurrent-reconciles={{ int . }}
            {{- end }}
            {{- with .Values.config.clientConnection.qps }}
            - --kube-api-qps={{ . }}
            {{- end }}
            {{- with .Values.config.clientConnection.burst }}
            - --kube-api-burst={{ int . }}
            {{- end }}
            {{- if .Values.controllers.ignoreOperationAnnotation }}
            - --ignore-operation-annotation
            {{- end }}
            {{- if .Values.observeOnly }}
            - --observe-only
            {{- end }}
            {{- if include "worker.storage" . }}
            - --storage
            {{- range $driver, $reference := .Values.storage.images }}
            - {{ print "--storage-image=" $driver "=" $reference | quote }}
            {{- end }}
            {{- end }}
            - --heartbeat-renew-interval-seconds={{ .Values.controllers.heartbeat.renewIntervalSeconds | int }}
            - --metrics-bind-address=:{{ include "worker.metricsPort" . }}
            - --health-bind-address=:{{ include "worker.healthPort" . }}
            - --log-level={{ .Values.logging.level }}
            - --log-format={{ .Values.logging.format }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: LEADER_ELECTION_NAMESPACE
              value: {{ .Release.Namespace | quote }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: metrics
              containerPort: {{ include "worker.metricsPort" . }}
            - name: health
              containerPort: {{ include "worker.healthPort" . }}
          livenessProbe:
            httpGet:
              path: /healthz
              port: health
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: health
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          {{- if or .Values.fileProviders .Values.extraVolumeMounts }}
          volumeMounts:
            {{- range $name, $_ := .Values.fileProviders }}
            - name: provider-{{ $name }}
              mountPath: /etc/gardener-worker/providers/{{ $name }}
              readOnly: true
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- end }}
      {{- if or .Values.fileProviders .Values.extraVolumes }}
      volumes:
        {{- range $name, $files := .Values.fileProviders }}
        - name: provider-{{ $name }}
          configMap:
            name: provider-{{ $name }}
            items:
              {{- range $path, $_ := $files }}
              - key: {{ include "worker.fileKey" $path | quote }}
                path: {{ quote $path }}
              {{- end }}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- end }}
