#!/usr/bin/env bash
# The baseline of `make bench`: three nodes with Kueue and JobSet, as one would start them by hand. It has no GPUs, and waits for no DNS.
# It departs from the defaults only where the images or the engine need it.
#
#   hack/bench-plain-lab.sh up DIR NODE_IMAGE KUEUE_IMAGE JOBSET_IMAGE   DIR has kind, kueue.yaml and jobset.yaml
#   hack/bench-plain-lab.sh down DIR
set -euo pipefail
cd "$(dirname "$0")/.."
dir=$2
name=wedge-bench-$(id -u)
export KUBECONFIG=$dir/kubeconfig KIND_EXPERIMENTAL_DOCKER_NETWORK=$name

if [ "$1" = down ]; then
  "$dir/kind" delete cluster --quiet --name "$name"
  docker network rm --force "$name"
  exit
fi
node_image=$3 kueue_image=$4 jobset_image=$5

kubectl() { docker exec --interactive "$name-control-plane" kubectl --kubeconfig /etc/kubernetes/admin.conf "$@"; }

kind_config() {
  local etcd capabilities
  etcd=$(docker image inspect --format '{{with .Config.Labels}}{{index . "etcd-tag"}}{{end}}' "$node_image")
  capabilities=$(docker run --rm --privileged --network none --entrypoint grep "$node_image" CapEff /proc/self/status)
  echo "kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
nodes: [{role: control-plane}, {role: worker}, {role: worker}]
networking: {disableDefaultCNI: true, apiServerPort: -1}
kubeadmConfigPatches:"
  [ -z "$etcd" ] || echo "- '{kind: ClusterConfiguration, etcd: {local: {imageTag: $etcd}}}'"
  ((16#${capabilities##*[[:space:]]} >> 24 & 1)) || cat <<'END'
- '{kind: KubeletConfiguration, featureGates: {KubeletInUserNamespace: true}}'
containerdConfigPatches: ["[plugins.\"io.containerd.grpc.v1.cri\"]\nrestrict_oom_score_adj = true"]
END
}

connect_pods() {
  local nodes node range other other_range address
  nodes=$(kubectl get nodes --output jsonpath='{range .items[*]}{.metadata.name} {.spec.podCIDR} {.status.addresses[0].address}{"\n"}{end}' </dev/null)
  while read -r node range _; do
    {
      echo "mkdir -p /etc/cni/net.d && echo '{\"cniVersion\": \"0.3.1\", \"name\": \"pods\", \"plugins\": [{\"type\": \"ptp\",
        \"ipam\": {\"type\": \"host-local\", \"subnet\": \"$range\", \"routes\": [{\"dst\": \"0.0.0.0/0\"}]}}]}' >/etc/cni/net.d/10-pods.conflist"
      while read -r other other_range address; do
        [ "$other" = "$node" ] || echo "ip route add $other_range via $address"
      done <<<"$nodes"
    } | docker exec --interactive "$node" sh -e
  done <<<"$nodes"
}

install() {
  sed -E "s|^( +image: ).*/$1(:.*)?$|\1$2|; s|imagePullPolicy: Always|imagePullPolicy: Never|" "$dir/$1.yaml" | kubectl apply --server-side --filename -
}

docker network create "$name"
kind_config | "$dir/kind" create cluster --quiet --name "$name" --image "$node_image" --config -
connect_pods
"$dir/kind" load docker-image --name "$name" "$kueue_image" "$jobset_image"
install jobset "$jobset_image"
install kueue "$kueue_image"
for namespace in jobset-system kueue-system; do
  kubectl wait --namespace $namespace --all deployments --for condition=Available --timeout 3m </dev/null
done
until kubectl create --dry-run=server --filename - <hack/probe.yaml; do
  ((SECONDS < 600)) || exit 3
  sleep 0.5
done
