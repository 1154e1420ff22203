apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: replica}
spec:
  selector:
    matchLabels: {app: replica}
  template:
    metadata:
      labels: {app: replica}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - {name: main, image: $(images.tools), command: [sleep, infinity]}
