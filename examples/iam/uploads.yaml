# The manifests are the same everywhere; the link to cloud IAM is given at deploy time, once.
#
#   davit deploy -a uploads -f examples/iam \
#     --sa-annotation uploads:eks.amazonaws.com/role-arn=arn:aws:iam::111122223333:role/uploads
apiVersion: v1
kind: ServiceAccount
metadata: {name: uploads}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: uploader}
spec:
  selector:
    matchLabels: {app: uploader}
  template:
    metadata:
      labels: {app: uploader}
    spec:
      serviceAccountName: uploads
      containers:
      - {name: uploader, image: "uploader:2.0"}
