apiVersion: core.gardener.cloud/v1beta1
kind: Seed
spec:
  provider: {type: aws, region: eu-west-1}
  # Gardener moves a shoot only between seeds that have backups.
  backup:
    provider: aws
    credentialsRef: &credentials {apiVersion: v1, kind: Secret, name: aws, namespace: garden}
  dns:
    provider: {type: aws-route53, credentialsRef: *credentials}
    internal: {type: aws-route53, domain: internal.example.com, credentialsRef: *credentials}
  ingress:
    domain: ingress.example.com
    controller: {kind: nginx}
  networks: {nodes: 10.240.0.0/16, pods: 10.241.128.0/17, services: 10.241.0.0/17}
