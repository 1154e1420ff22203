# For `wedge diagnose --kubeconfig`, and for the plans of `wedge remediate`. It reads no Secret, and changes nothing.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: wedge-diagnose}
rules:
  - {apiGroups: [""], resources: [pods, nodes, events], verbs: [list]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  - {apiGroups: [batch], resources: [jobs], verbs: [list]}
  - {apiGroups: [jobset.x-k8s.io], resources: [jobsets], verbs: [list]}
  - {apiGroups: [kueue.x-k8s.io], resources: [workloads, localqueues], verbs: [list]}
  # A plan that drains a node needs to know who cordoned it, and which of its pods may go.
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
  - {apiGroups: [apps], resources: [daemonsets], verbs: [get]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list]}
---
# For --node-agent. Its pods are privileged, so this is root on every node.
# Bind it with a RoleBinding, in the namespace of the kubeconfig's context.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: wedge-node-agent}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [create, get, delete]}
  - {apiGroups: [""], resources: [pods/exec], verbs: [create]}
---
# For `wedge remediate --apply`, beside the two above.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: wedge-remediate}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [delete]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [""], resources: [nodes], verbs: [patch]}
