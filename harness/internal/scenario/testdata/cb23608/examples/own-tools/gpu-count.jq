# Reads the evidence on standard input. A program could also ask the cluster, through $KUBECONFIG.
{findings: [
  .nodes[]
  | (.status.capacity["nvidia.com/gpu"] | tonumber) as $fitted
  | (.status.allocatable["nvidia.com/gpu"] | tonumber) as $usable
  | select($usable > 0 and $usable < $fitted)
  | {cause: "fewer-than-fitted", subject: "node/\(.metadata.name)", summary: "\($usable) of \($fitted) GPUs can be used"}
]}
