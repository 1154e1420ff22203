package scrub

import (
	"slices"
	"strings"
	"sync"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/remedy"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
	"github.com/wedge/wedge/scenarios"
)

// commonWords tell nothing of their user, and a lab, a condition or a result would break without them.
const commonWords = `
active admitted age agent all alive app apply batch bash bin bindfs bucket bucketfs buckets cluster condor config configmap
confirmed container containers control controller count cpu data dead default deleting deployment dev device echo etc event
events exec exists failed failing fakegpu false fault filter finding finished fuse gpu gpus has host hung id inconclusive
index invalid job jobs jobset jobsets kube-system kubelet kubernetes kueue-system lab labels lib local localhost log logs
main manager map memory message mnt mount mounts name namespace next node-pool nodes nvidia object opt owner params pass
phase plugin pod pods prevention proc queue ready reason remedy restarts root run running secret service shared size sleep
slurm stale state succeeded suspended sys team test text tmp tools train true uid usr var volume wedge worker working
workload workloads`

// vocabulary has commonWords and the terms of the scenario format, one to a line. No scenario adds to it.
var vocabulary = sync.OnceValue(func() string {
	terms := slices.Concat(strings.Fields(commonWords), remedy.IDs())
	for _, id := range detect.IDs() {
		terms = append(terms, id)
		terms = append(terms, detect.Causes(id)...)
	}
	for node := range yamlfile.All(parseJSON(scenarios.Schema).root) {
		if _, values := yamlfile.Entry(node, "enum"); values != nil {
			for _, value := range values.Content {
				terms = append(terms, value.Value)
			}
		}
	}
	return strings.ToLower(strings.Join(terms, "\n"))
})
