# The controller sets this.
providerName: provider-local

# Further rules of the ClusterRole, for a driver that needs them.
extraRules: []
