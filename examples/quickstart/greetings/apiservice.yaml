apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1.greetings.example.com
spec:
  group: greetings.example.com
  version: v1
  groupPriorityMinimum: 1000
  versionPriority: 10
  # No caBundle: the installer adds the CA of the certificate that names this Service.
  service:
    namespace: quickstart
    name: greetings
