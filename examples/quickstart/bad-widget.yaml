# Not part of the installation. Apply it with kubectl to see the webhook refuse it.
apiVersion: quickstart.example.com/v1
kind: Widget
metadata:
  name: huge
  namespace: quickstart
spec:
  size: 1000
