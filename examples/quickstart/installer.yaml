# A small platform with the parts that make an install order-sensitive.
# `make demo` installs it into a test cluster, which has its images.
apiVersion: installer/v1
kind: Installation
name: quickstart
version: 1.0.0
namespace: quickstart

values:
  replicas: 2 # try --set replicas=3

components:
  - name: base
    manifests: [base/]
    certificates:
      - {name: root-ca, ca: true}

  # A CRD, a fail-closed webhook that guards it, and a Widget that must pass it.
  - name: widgets
    needs: [base]
    manifests: [widgets/]
    certificates:
      - {name: widget-webhook-tls, issuer: root-ca, services: [widget-webhook]}

  # An aggregated API: kubectl get greetings
  - name: greetings
    needs: [base]
    manifests: [greetings/]
    certificates:
      - {name: greetings-tls, issuer: root-ca, services: [greetings]}

  - name: database
    needs: [base]
    manifests: [database/]
    secrets:
      - name: database
        data:
          password: {random: 32} # made once, then kept

  - name: web
    needs: [database]
    manifests: [web/]
    overrides:
      - match: {kind: Deployment, name: web}
        patch: {spec: {replicas: "${values.replicas}"}}
