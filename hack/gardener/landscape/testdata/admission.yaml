# A Shoot with this label gets a kubeReserved that follows each pool's machine type.
apiVersion: apiserver.config.k8s.io/v1
kind: AdmissionConfiguration
plugins:
  - name: ShootResourceReservation
    configuration:
      apiVersion: shootresourcereservation.admission.gardener.cloud/v1alpha1
      kind: Configuration
      useGKEFormula: true
      selector:
        matchLabels: {example.com/reserved: by-type}
