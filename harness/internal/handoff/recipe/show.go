package recipe

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/jsonpath"
)

// A table is a command, and what it prints in a state.
type table struct {
	command string
	output  func(*State) string
}

// columns are HEADER:PATH, as kubectl's custom-columns takes them.
var columns = map[string][]string{
	"Pod": {"NAME:.metadata.name", "PHASE:.status.phase", "NODE:.spec.nodeName", "WAITING:.status.containerStatuses[*].state.waiting.reason",
		"DELETED:.metadata.deletionTimestamp", "FINALIZERS:.metadata.finalizers[*]"},
	"Job":      {"JOB:.metadata.name", "ACTIVE:.status.active", "SUCCEEDED:.status.succeeded", "FAILED:.status.failed"},
	"JobSet":   {"JOBSET:.metadata.name", "RESTARTS:.status.restarts", "STATE:.status.terminalState"},
	"Workload": {"WORKLOAD:.metadata.name", "ADMITTED_BY:.status.admission.clusterQueue", "RECLAIMABLE_PODS:.status.reclaimablePods[*].count"},
	"Node":     {"NODE:.metadata.name", `READY:.status.conditions[?(@.type=="Ready")].status`, `GPUS:.status.allocatable.nvidia\.com/gpu`},
}

// addShow prints the kinds that the symptom reads.
func (w *writer) addShow(lastStep time.Time) {
	read := w.mentionsOf(w.symptom())
	outcome := w.recording.Outcome()
	switch scheduler, _ := w.arm.Lab.Batch(); scheduler {
	case "slurm":
		w.tables = []table{{"sinfo -h -N -o '%N: %E'", slurmReasons}}
		if read["slurmJobs"] {
			w.tables = append(w.tables, table{"squeue -h -t all -S i -o '%j %T'", slurmJobs})
		}
	case "condor":
		w.tables = []table{{"condor_q -allusers -af JobBatchName JobStatus NumJobStarts", condorJobs}}
	default:
		w.tables = []table{podTable(outcome)}
		for _, kind := range []string{"Job", "JobSet", "Workload"} {
			if read[strings.ToLower(kind)+"s"] {
				w.tables = append(w.tables, kubectlTable(kind, ""))
			}
		}
		if read["nodes"] && read.has(".ready", ".allocatableGPUs") {
			w.tables = append(w.tables, kubectlTable("Node", " -l "+poolLabel))
		}
		w.readings = readings(w.expand(w.symptom()), outcome)
		for _, r := range w.readings {
			w.tables = append(w.tables, r.table())
		}
	}
	seconds := generously(outcome.Time.Sub(lastStep))
	lines := []string{fmt.Sprintf("sleep %d", seconds)}
	for _, t := range w.tables {
		lines = append(lines, t.command)
	}
	w.Show = Step{Sentence: fmt.Sprintf("Wait for %d seconds, and look at the result.", seconds), Script: strings.Join(lines, "\n")}
	w.Output = w.OutputIn(outcome)
}

// podTable also shows where pods are pinned, as by Kueue's topology-aware scheduling, if one of those finds no node.
func podTable(outcome *State) table {
	for _, pod := range outcome.Pods {
		if pod.Spec.NodeName == "" && pod.Spec.NodeSelector[corev1.LabelHostname] != "" {
			return tableWith("Pod", "pods", append(slices.Clone(columns["Pod"]), `PINNED_TO:.spec.nodeSelector.kubernetes\.io/hostname`))
		}
	}
	return kubectlTable("Pod", "")
}

func kubectlTable(kind, selector string) table {
	return tableWith(kind, strings.ToLower(kind)+"s"+selector, columns[kind])
}

// tableWith takes what follows `kubectl get`, to list that kind.
func tableWith(kind, listing string, columns []string) table {
	command := fmt.Sprintf("%s get %s -o %s", kubectl, listing, quote("custom-columns="+strings.Join(columns, ",")))
	return table{command, func(s *State) string {
		var text strings.Builder
		aligned := tabwriter.NewWriter(&text, 6, 4, 3, ' ', 0)
		var headers, paths []string
		for _, column := range columns {
			header, path, _ := strings.Cut(column, ":")
			headers = append(headers, header)
			paths = append(paths, path)
		}
		fmt.Fprintln(aligned, strings.Join(headers, "\t"))
		for _, object := range s.Objects(kind) {
			fmt.Fprintln(aligned, strings.Join(cells(object, paths), "\t"))
		}
		_ = aligned.Flush() // to memory
		return text.String()
	}}
}

const noValue = "<none>"

// cells evaluates the paths with the library that kubectl uses.
func cells(object json.RawMessage, paths []string) (row []string) {
	var fields any
	_ = json.Unmarshal(object, &fields) // it was read as JSON
	for _, path := range paths {
		query := jsonpath.New("").AllowMissingKeys(true)
		_ = query.Parse("{" + path + "}")       // a plain path
		results, _ := query.FindResults(fields) // what has no such field shows <none>
		var values []string
		for _, result := range results {
			for _, value := range result {
				values = append(values, fmt.Sprint(value.Interface()))
			}
		}
		if values == nil {
			values = []string{noValue}
		}
		row = append(row, strings.Join(values, ","))
	}
	return row
}

func slurmReasons(s *State) (text string) {
	if s.Slurm == nil {
		return ""
	}
	for _, node := range s.Slurm.Nodes {
		reason := node.Reason
		if reason == "" {
			reason = "none"
		}
		text += node.Name + ": " + reason + "\n"
	}
	return text
}

func slurmJobs(s *State) (text string) {
	if s.Slurm == nil {
		return ""
	}
	for _, job := range s.Slurm.Jobs {
		text += job.Name + " " + job.State + "\n"
	}
	return text
}

func condorJobs(s *State) (text string) {
	for _, job := range s.CondorJobs {
		text += fmt.Sprintf("%s %d %d\n", job.Name, condorStatus(job.State), job.Starts)
	}
	return text
}
