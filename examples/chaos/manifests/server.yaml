# Kueue does not manage this, but its webhook is asked about every pod.
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: server}
spec:
  selector:
    matchLabels: {app: server}
  template:
    metadata:
      labels: {app: server}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - {name: main, image: $(images.tools), command: [sleep, infinity]}
