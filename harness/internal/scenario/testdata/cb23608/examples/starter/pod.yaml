apiVersion: v1
kind: Pod
metadata: {name: reader}
spec:
  terminationGracePeriodSeconds: 1
  containers:
    - name: main
      image: $(images.tools)
      command: [wedge-agent, train, --data, /secret/token]
      volumeMounts: [{name: token, mountPath: /secret}]
  volumes: [{name: token, secret: {secretName: token}}]
