#!/bin/bash
# Keeps one pod running for each Notebook, and reports on it in the Notebook's status.

start_pod() {
  local namespace=$1 pod=$2
  kubectl apply --server-side --validate=false --filename - <<END
apiVersion: v1
kind: Pod
metadata: {name: $pod, namespace: $namespace, labels: {app: notebook}}
spec:
  terminationGracePeriodSeconds: 1
  containers: [{name: notebook, image: "$IMAGE", command: [sleep, infinity]}]
END
}

reconcile() {
  local namespace=$1 name=$2 starts=$3 reported=$4 phase
  phase=$(kubectl get pod "$name-$starts" --namespace "$namespace" --ignore-not-found --output 'jsonpath={.status.phase}') || return
  if [ -z "$phase" ] && { [ "$starts" = 0 ] || [ "$REPLACE_LOST_PODS" = true ]; }; then
    starts=$((starts + 1))
    start_pod "$namespace" "$name-$starts" || return
    phase=Pending
  elif [ "${phase:=Lost}" = "$reported" ]; then
    return
  fi
  kubectl patch notebook "$name" --namespace "$namespace" --subresource status --type merge \
    --patch "{\"status\": {\"phase\": \"$phase\", \"pod\": \"$name-$starts\", \"starts\": $starts}}"
}

fields='{range .items[*]}{.metadata.namespace} {.metadata.name} {.status.starts} {.status.phase}{"\n"}{end}'
while sleep 1; do
  kubectl get notebooks --all-namespaces --output "jsonpath=$fields" |
    while read -r namespace name starts phase; do
      reconcile "$namespace" "$name" "${starts:-0}" "$phase"
    done
done
