# Alibaba Cloud, for the driver github.com/gardener/machine-controller-manager-provider-alicloud.
type: alicloud
machineClass:
  provider: Alicloud
  labels:
    gardener.cloud/purpose: machineclass
    operatingSystemName: "{{pool.machineImage.name}}"
    operatingSystemVersion: '{{replace pool.machineImage.version "+" "_"}}'

# The names and the hash that gardener-extension-provider-alicloud gives, so that its machines are kept.
deploymentName: "{{technicalID}}-{{pool.name}}-{{zone}}"
hashInputs:
  - pool.volume.encrypted
  - each: pool.dataVolumes
    inputs: [size, type, encrypted]

nodeLabels:
  topology.diskplugin.csi.alibabacloud.com/zone: "{{zone}}"
images:
  # An entry has no architecture unless it is one of several capabilityFlavors.
  multiArch: true

errorCodes:
  - code: ERR_INFRA_RATE_LIMITS_EXCEEDED
    pattern: Throttling
  - code: ERR_INFRA_RESOURCES_DEPLETED
    pattern: 'Zone\.NotOnSale|out of stock'
  - code: ERR_INFRA_QUOTA_EXCEEDED
    pattern: QuotaExceed
  - code: ERR_INFRA_UNAUTHENTICATED
    pattern: InvalidAccessKeyId
  - code: ERR_INFRA_UNAUTHORIZED
    pattern: SignatureDoesNotMatch

mcm:
  sidecar:
    image: europe-docker.pkg.dev/gardener-project/releases/gardener/machine-controller-manager-provider-alicloud:v0.15.1
