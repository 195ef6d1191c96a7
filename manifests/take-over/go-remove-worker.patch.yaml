# A JSON patch that takes Workers out of the Go provider's ControllerRegistration or Extension.
# Set both indexes to that of its Worker entry, counted from 0. A wrong one changes nothing.
- {op: test, path: /spec/resources/6/kind, value: Worker}
- {op: remove, path: /spec/resources/6}
