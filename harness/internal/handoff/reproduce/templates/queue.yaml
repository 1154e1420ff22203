{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: $(arm.id)}}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: $(arm.id)}
spec:
  namespaceSelector: {}
  resourceGroups:
    - coveredResources: [nvidia.com/gpu, cpu, memory]
      flavors:
        - name: $(arm.id)
          resources: [{name: nvidia.com/gpu, nominalQuota: 64}, {name: cpu, nominalQuota: 8}, {name: memory, nominalQuota: 8Gi}]
---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: queue}, spec: {clusterQueue: $(arm.id)}}
