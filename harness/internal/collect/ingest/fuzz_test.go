package ingest

import (
	"strings"
	"testing"
)

func FuzzRead(f *testing.F) {
	for _, s := range samples(f) {
		for _, path := range s.files(f) {
			if text := contentOf(f, path); len(text) < 4096 {
				f.Add(text)
			}
		}
	}
	f.Fuzz(checkAnyInput)
}

// Byte by byte, a fuzzer seldom puts the lines of two formats together.
func TestSamplesSplicedAtRandom(t *testing.T) {
	var files [][]string
	for _, s := range samples(t) {
		for _, path := range s.files(t) {
			files = append(files, strings.SplitAfter(contentOf(t, path), "\n"))
		}
	}
	random := seededBy("splices")
	for range 1500 {
		var text string
		for range 1 + random.IntN(4) {
			lines := files[random.IntN(len(files))]
			from := random.IntN(2) * random.IntN(len(lines))
			for _, line := range lines[from:min(len(lines), from+1+random.IntN(80))] {
				cut := random.IntN(len(line) + 1)
				text += []string{"", line[:cut] + "\n", line[cut:], line}[min(3, random.IntN(30))]
			}
		}
		checkAnyInput(t, text)
		if t.Failed() {
			t.Fatalf("the input was:\n%s", text)
		}
	}
}

func checkAnyInput(t *testing.T, text string) {
	snapshot, err := readText(t, text, Options{})
	if err != nil && !strings.Contains(err.Error(), stdinName) {
		t.Errorf("the error does not name the input: %v", err)
	}
	for _, found := range snapshot.Findings() {
		if found.Next == "" || len(found.Evidence) == 0 {
			t.Errorf("a finding lacks its evidence or its next command: %+v", found)
		}
		for _, quote := range found.Evidence {
			if !strings.HasPrefix(quote.File, stdinName) || quote.Line < 1 {
				t.Errorf("a quotation has no place: %+v", found)
			}
		}
	}
}
