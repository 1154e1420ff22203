package main

import (
	"encoding/json"
	"path"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wedge/wedge/harness/internal/report/runfolder"
	"github.com/wedge/wedge/harness/internal/verdict/history"
)

// detectionLags has, for each finding about a pod that waits on a threshold, the time from the threshold to its first report.
// The threshold is worked out from the pod's own time stamps. A finding that other evidence brought sooner is left out.
func detectionLags(dir string) (lags []time.Duration, err error) {
	type key struct{ scenario, arm, pod, finding string }
	thresholds, pods, reported := map[string]map[string]string{}, map[key]metav1.ObjectMeta{}, map[key]bool{}
	err = runfolder.Scan(dir, func(e history.Entry) {
		var pod metav1.PartialObjectMetadata
		switch {
		case e.Planned != nil:
			thresholds[e.Scenario] = e.Planned.Thresholds
		case e.Object != nil && e.Object.Kind == "Pod" && json.Unmarshal(e.Object.Content, &pod) == nil:
			pods[key{e.Scenario, e.Arm, pod.Name, ""}] = metav1.ObjectMeta{CreationTimestamp: pod.CreationTimestamp, DeletionTimestamp: pod.DeletionTimestamp}
		case e.Finding != nil:
			about := key{e.Scenario, e.Arm, path.Base(e.Finding.Subject), ""}
			stamps, known := pods[about]
			since, name := &stamps.CreationTimestamp, "pending"
			if e.Finding.ID == "pod-stuck-terminating" {
				since, name = stamps.DeletionTimestamp, "overdue"
			} else if e.Finding.ID != "volume-mount-failed" {
				return
			}
			threshold, err := time.ParseDuration(thresholds[e.Scenario][name])
			about.finding = e.Finding.ID
			if !known || since == nil || err != nil || reported[about] {
				return
			}
			reported[about] = true
			if lag := e.Time.Sub(since.Add(threshold)); lag >= 0 {
				lags = append(lags, lag.Round(10*time.Millisecond))
			}
		}
	})
	return lags, err
}
