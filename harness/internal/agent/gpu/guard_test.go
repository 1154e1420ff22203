//go:build linux

package gpu

import (
	"errors"
	"testing"
	"testing/synctest"

	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

func TestABrokenNVMLIsAFactLikeAnyOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		results := make(chan error, 1)
		guard := Guard{Ask: func() ([]nodefacts.GPU, error) {
			if err := <-results; err != nil {
				return nil, err
			}
			return []nodefacts.GPU{{UUID: "GPU-1"}}, nil
		}}
		expect := func(want string) {
			t.Helper()
			gpus, err := guard.Read()
			if err != nil || len(gpus) != 1 || gpus[0].UUID != "GPU-1" || gpus[0].Error != want {
				t.Fatalf("got %+v, %v; want the error %q", gpus, err, want)
			}
		}
		results <- errors.New("Unknown Error")
		if _, err := guard.Read(); err == nil {
			t.Fatal("a node whose GPUs were never read seems to have none")
		}
		results <- nil
		expect("")
		results <- errors.New("Unknown Error")
		expect("Unknown Error")
		expect("NVML does not answer")
		expect("NVML does not answer")
		results <- nil
		expect("")
	})
}
