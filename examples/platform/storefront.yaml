apiVersion: example.com/v1
kind: Bundle
metadata:
  name: storefront
spec:
  serviceAccountName: installer
