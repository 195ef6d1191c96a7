apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: gardener-extension-admission-worker
  labels:
    app.kubernetes.io/name: gardener-extension-admission-worker
    app.kubernetes.io/instance: {{ .Release.Name | quote }}
webhooks:
  - name: warnings.gardener-worker.extensions.gardener.cloud
    admissionReviewVersions: [v1]
    # It only warns, so no edit may fail for want of it.
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: {{ .Values.webhook.timeoutSeconds | int }}
    rules:
      - apiGroups: [core.gardener.cloud]
        apiVersions: [v1beta1]
        resources: [shoots]
        operations: [UPDATE]
    namespaceSelector:
      {{- toYaml .Values.webhook.namespaceSelector | nindent 6 }}
    objectSelector:
      {{- toYaml .Values.webhook.objectSelector | nindent 6 }}
    clientConfig:
      url: {{ .Values.webhook.url | quote }}
      {{- with .Values.webhook.caBundle }}
      {{- if not (contains "-----BEGIN CERTIFICATE-----" .) }}
      {{- fail "webhook.caBundle holds no certificate in PEM; paste the authority's file as it is, not in base64" }}
      {{- end }}
      caBundle: {{ b64enc . | quote }}
      {{- end }}
