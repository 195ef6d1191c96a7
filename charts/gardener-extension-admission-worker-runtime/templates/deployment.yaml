apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "admission.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "admission.labels" . | nindent 4 }}
    high-availability-config.resources.gardener.cloud/type: server
spec:
  replicas: {{ .Values.replicaCount | int }}
  revisionHistoryLimit: 2
  selector:
    matchLabels:
      {{- include "admission.labels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "admission.labels" . | nindent 8 }}
    spec:
      # It calls nobody, so it has no token and no label that opens a network policy.
      automountServiceAccountToken: false
      {{- with .Values.gardener.runtimeCluster.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: {{ include "admission.name" . }}
          {{- $tag := .Values.image.tag | default .Chart.AppVersion | toString }}
          image: {{ print .Values.image.repository (ternary "@" ":" (hasPrefix "sha256:" $tag)) $tag | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy | quote }}
          args:
            - webhook
            - --bind-address=:{{ include "admission.port" . }}
            - --tls-cert-file=/etc/gardener-worker/tls/tls.crt
            - --tls-private-key-file=/etc/gardener-worker/tls/tls.key
            - {{ print "--log-level=" .Values.logging.level | quote }}
            - {{ print "--log-format=" .Values.logging.format | quote }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - name: webhook
              containerPort: {{ include "admission.port" . }}
          livenessProbe:
            httpGet: {path: /healthz, port: webhook, scheme: HTTPS}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: webhook, scheme: HTTPS}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: tls
              mountPath: /etc/gardener-worker/tls
              readOnly: true
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: tls
          secret:
            secretName: {{ .Values.tls.secretName | quote }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
