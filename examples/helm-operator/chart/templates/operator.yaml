apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  operator.sh: |
    {{- .Files.Get "operator.sh" | nindent 4 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels:
      app: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      terminationGracePeriodSeconds: 1
      containers:
        - name: operator
          image: {{ required "give an image that has bash" .Values.image | quote }}
          command: [bash, /operator/operator.sh]
          env:
            - name: IMAGE
              value: {{ .Values.image | quote }}
            - name: REPLACE_LOST_PODS
              value: {{ .Values.replaceLostPods | quote }}
          volumeMounts:
            - {name: script, mountPath: /operator}
            - {name: kubectl, mountPath: /usr/bin/kubectl, readOnly: true}
      volumes:
        - name: script
          configMap:
            name: {{ .Release.Name }}
        # A real operator would have its own image, listed under lab.kind.images.
        - name: kubectl
          hostPath: {path: /usr/bin/kubectl, type: File}
