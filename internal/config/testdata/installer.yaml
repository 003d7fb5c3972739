apiVersion: installer/v1
kind: Installation
name: platform
version: 1.10
requires: {kubernetes: ">=1.30", upgradeFrom: ">=1.2"}
namespace: platform
values:
  replicas: 2
  tag: 1.10
  ingress: true
  hosts: [a.example, "*.b.example"]
  owner: Zoë
images:
  replace: [{name: example.com/api, with: "registry.example/api:${values.tag}"}]
components:
  - name: ingress
    enabled: "${values.ingress}"
    namespace: "${namespace}-edge"
    manifests: [ingress/]
    wait:
      - {pods: "app=worker", count: "${values.replicas}"}
      - {object: apiservice/v1beta1.metrics.k8s.io, timeout: 30s}
  - name: core
    needs: [ingress]
    timeout: 10m
    manifests:
      - core/
      - url: https://example.com/operator.yaml
        sha256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855
    certificates:
      - {name: root-ca, ca: true}
      - {name: hook.tls, issuer: root-ca, services: [hook], dnsNames: "${values.hosts}", duration: 8760h, renewBefore: 720h}
      - {name: admin, issuer: root-ca, commonName: admin, organizations: ["system:masters"]}
    secrets:
      - name: db
        labels: {version: 1.10}
        data:
          password: {env: DB_PASSWORD, random: 32}
          url: {value: "postgres://app:${secrets.db.password}@db/app"}
          licence: {file: licence.txt}
          ca.crt: {from: root-ca/tls.crt}
          sa.key: {privateKey: rsa-2048}
          kubeconfig: {kubeconfig: {server: "https://apiserver.platform.svc:6443", certificate: admin}}
    overrides:
      - {match: {group: "", kind: ConfigMap}, keep: false, ignore: [/data/cacheSize]}
      - match: {kind: Deployment, name: api}
        patch: {spec: {replicas: "${values.replicas}", ca: "${secrets.hook.tls.ca.crt}", gone: null}}
      - {match: {kind: APIService}, caBundle: root-ca}
