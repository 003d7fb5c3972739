apiVersion: v1
kind: Service
metadata:
  name: widget-webhook
spec:
  selector:
    app: widget-webhook
  ports:
    - {port: 443, targetPort: https}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: widget-webhook
spec:
  selector:
    matchLabels:
      app: widget-webhook
  template:
    metadata:
      labels:
        app: widget-webhook
    spec:
      containers:
        - name: widget-webhook
          image: installer.test/app:1
          args: [webhook]
          ports:
            - {name: https, containerPort: 8443}
          readinessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 2
          volumeMounts:
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
        - name: tls
          secret:
            secretName: widget-webhook-tls
