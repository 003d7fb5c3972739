apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: quickstart-widgets
webhooks:
  - name: widgets.quickstart.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    rules:
      - apiGroups: [quickstart.example.com]
        apiVersions: [v1]
        resources: [widgets]
        operations: [CREATE, UPDATE]
    # No caBundle: the installer adds the CA of the certificate that names this Service.
    clientConfig:
      service:
        namespace: quickstart
        name: widget-webhook
        path: /validate
