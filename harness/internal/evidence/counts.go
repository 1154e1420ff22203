package evidence

// Counts says how many the set has of each kind of thing.
func (s *Set) Counts() map[string]int {
	counts := map[string]int{}
	add := func(kind string, n int) {
		if n > 0 {
			counts[kind] += n
		}
	}
	add("pod", len(s.Pods))
	add("node", len(s.Nodes))
	add("Job", len(s.Jobs))
	add("JobSet", len(s.JobSets))
	add("Workload", len(s.Workloads))
	add("LocalQueue", len(s.LocalQueues))
	add("event", len(s.Events))
	add("other object", len(s.Others))
	add("node agent's report", len(s.Facts))
	add("HTCondor job", len(s.CondorJobs))
	for _, log := range s.Logs {
		add("log line", len(log.Lines))
	}
	for _, log := range s.DaemonLogs {
		add("log line", len(log.Lines))
	}
	if s.Slurm != nil {
		add("Slurm node", len(s.Slurm.Nodes))
		add("Slurm job", len(s.Slurm.Jobs))
	}
	return counts
}
