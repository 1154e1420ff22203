apiVersion: v1
kind: Secret
metadata: {name: token}
stringData: {token: not-a-real-one}
