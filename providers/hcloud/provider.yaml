# Hetzner Cloud, for the driver github.com/opendefensecloud/machine-controller-manager-provider-hcloud.
type: hcloud
kubernetesVersions: ">=1.27"

machineClass:
  provider: hclouddriver//127.0.0.1:8080
  providerSpec: providerSpec.yaml.hbs

# The names that gardener-extension-provider-hcloud gives, so that its machines are kept.
deploymentName: "{{namespace}}-{{pool.name}}-{{zone}}"
zonesFromRegion: true
# Hetzner takes 32 KiB, and the driver sends base64.
maxUserDataBytes: 24576
images:
  # Hetzner's images have one name for all architectures.
  multiArch: true
  default:
    imageName: "{{pool.machineImage.name}}-{{pool.machineImage.version}}"

poolConfigFields: [placementGroupType, nodeTemplate]

# The driver reads `token`. A shoot may have a token for machines alone.
credentials:
  token: [hcloudTokenMCM, hcloudToken]

# Hetzner's client ends a message with the API's code in parentheses.
errorCodes:
  - code: ERR_INFRA_RATE_LIMITS_EXCEEDED
    pattern: '\(rate_limit_exceeded\b'
  - code: ERR_INFRA_RESOURCES_DEPLETED
    pattern: '\(resource_unavailable\b'
  - code: ERR_INFRA_QUOTA_EXCEEDED
    pattern: '\(resource_limit_exceeded\b'
  - code: ERR_INFRA_UNAUTHENTICATED
    pattern: '\(unauthorized\b'
  - code: ERR_INFRA_UNAUTHORIZED
    pattern: '\((forbidden|token_readonly)\b'

mcm:
  sidecar:
    image: ghcr.io/opendefensecloud/machine-controller-manager-provider-hcloud:v0.4.1
