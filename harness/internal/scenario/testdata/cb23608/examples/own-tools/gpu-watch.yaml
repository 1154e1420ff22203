# A small controller, which stands for your own. It gives a node that lacks a GPU a condition and an event.
# It borrows the node's kubectl; a real one would have its own image, listed under lab.kind.images.
apiVersion: v1
kind: Namespace
metadata: {name: gpu-watch}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: gpu-watch}
rules:
  - {apiGroups: [""], resources: [nodes, nodes/status, events], verbs: [get, list, watch, patch, create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: gpu-watch}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gpu-watch}
subjects: [{kind: ServiceAccount, name: default, namespace: gpu-watch}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gpu-watch, namespace: gpu-watch}
spec:
  selector: {matchLabels: {app: gpu-watch}}
  template:
    metadata: {labels: {app: gpu-watch}}
    spec:
      volumes: [{name: kubectl, hostPath: {path: /usr/bin/kubectl, type: File}}]
      containers:
        - name: watch
          image: $(images.tools)
          volumeMounts: [{name: kubectl, mountPath: /usr/bin/kubectl, readOnly: true}]
          command:
            - bash
            - -c
            - |
              declare -A said
              kubectl get nodes --watch -o jsonpath='{.metadata.name} {.status.capacity.nvidia\.com/gpu} {.status.allocatable.nvidia\.com/gpu}{"\n"}' |
                while read -r node fitted usable; do
                  status=False
                  if ((usable > 0 && usable < fitted)); then status=True; fi
                  [ "${said[$node]:-False}" = $status ] && continue
                  said[$node]=$status message="$usable of $fitted GPUs can be used"
                  kubectl patch node "$node" --subresource status --patch "status: {conditions: [{type: GPUMissing, status: '$status',
                    reason: FewerThanFitted, message: $message, lastTransitionTime: '$(date -u +%FT%TZ)'}]}"
                  [ $status = False ] || kubectl create --validate=false -f - <<END
              apiVersion: v1
              kind: Event
              metadata: {generateName: $node., namespace: default}
              involvedObject: {kind: Node, name: $node}
              reason: GPUMissing
              type: Warning
              message: $message
              END
                done
