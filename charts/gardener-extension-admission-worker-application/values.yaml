webhook:
  # Where gardener-apiserver finds the Service of the runtime chart.
  url: https://gardener-extension-admission-worker.garden/webhooks/shoots
  # The authority of the webhook's certificate, in PEM. Empty means those of the API server's system.
  caBundle: ""
  # The longest that an edit of a Shoot waits if the webhook is down.
  timeoutSeconds: 2
  # To try it on some projects or Shoots first.
  namespaceSelector: {}
  objectSelector: {}
