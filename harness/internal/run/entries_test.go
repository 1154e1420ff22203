package run

import (
	"slices"
	"testing"

	"github.com/wedge/wedge/harness/internal/scenario"
)

func TestShardsShareOutEveryEntryOnceAndEvenly(t *testing.T) {
	var entries []Entry
	for name, arms := range map[scenario.Name]int{"a": 9, "b": 2, "c": 2, "d": 5} {
		doc := &scenario.Document{Arms: make([]scenario.Arm, arms)}
		doc.Metadata.Name = name
		entries = append(entries, Entry{Document: doc})
	}
	entries = Repeated(entries, 3)
	for count := 1; count <= len(entries); count++ {
		var folders []string
		loads := make([]int, count)
		for i := range count {
			for _, entry := range Shard(entries, i+1, count) {
				folders, loads[i] = append(folders, entry.Folder()), loads[i]+len(entry.Arms)
			}
		}
		slices.Sort(folders)
		if len(folders) != 12 || len(slices.Compact(folders)) != 12 || slices.Min(loads) == 0 || slices.Max(loads)-slices.Min(loads) > 9 {
			t.Errorf("%d shards have %v arms, of %v", count, loads, folders)
		}
	}
}
