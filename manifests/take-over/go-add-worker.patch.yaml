# A JSON patch that puts Workers back into the Go provider's ControllerRegistration or Extension.
- {op: add, path: /spec/resources/-, value: {kind: Worker, type: aws, primary: true}}
