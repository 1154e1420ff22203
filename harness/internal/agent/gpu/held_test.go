//go:build linux && cgo

package gpu_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/wedge/wedge/fakegpu"
	"github.com/wedge/wedge/harness/internal/agent/gpu"
)

func hold(t *testing.T, fault fakegpu.Fault) (release func()) {
	t.Helper()
	end, err := fakegpu.Local().Hold(fault)
	check(t, err)
	return func() { check(t, end()) }
}

func TestAnXIDThatClears(t *testing.T) {
	check(t, fakegpu.Local().Install("a", "H200", 2))
	read := monitor(t)
	first := hold(t, fakegpu.Fault{GPU: 1, XID: 119})
	second := hold(t, fakegpu.Fault{GPU: 1, XID: 120})
	first()
	if gpus := read(); gpus[0].Broken() || !gpus[1].Broken() || !slices.Equal(gpus[1].XIDs, []int{119, 120}) {
		t.Errorf("while one is held: %+v", gpus)
	}
	second()
	if cleared := read()[1]; cleared.Broken() || len(cleared.XIDs) > 0 {
		t.Errorf("afterwards: %+v", cleared)
	}
	for _, fault := range []fakegpu.Fault{{}, {XID: 79}, {XID: 13}, {GPU: 2, XID: 119}, {SpeedPercent: 100}, {Error: "SUCCESS"}} {
		if _, err := fakegpu.Local().Hold(fault); err == nil {
			t.Errorf("%+v was held", fault)
		}
	}
}

func TestASlowGPU(t *testing.T) {
	check(t, fakegpu.Local().Install("a", "H200", 2))
	gpus := monitor(t)()
	expect := func(index int, want string) {
		t.Helper()
		device, _ := nvml.DeviceGetHandleByIndex(index)
		clock, _ := device.GetClockInfo(nvml.CLOCK_SM)
		fastest, _ := device.GetMaxClockInfo(nvml.CLOCK_SM)
		reasons, _ := device.GetCurrentClocksEventReasons()
		hot := reasons&nvml.ClocksThrottleReasonHwThermalSlowdown != 0
		speed := fakegpu.Local().Speed([]string{gpus[index].UUID})
		if got := fmt.Sprintf("%d of %d MHz, hot %t, speed %g", clock, fastest, hot, speed); got != want {
			t.Errorf("GPU %d: got %s, want %s", index, got, want)
		}
	}
	release := hold(t, fakegpu.Fault{GPU: 1, SpeedPercent: 50})
	holder := exec.CommandContext(t.Context(), os.Args[0])
	holder.Env = append(os.Environ(), "SLOW_GPU=1")
	_, _ = holder.StdinPipe()
	replies, _ := holder.StdoutPipe()
	check(t, holder.Start())
	if reply, _ := bufio.NewReader(replies).ReadString('\n'); reply != "<nil>\n" {
		t.Fatal(reply)
	}
	expect(0, "1980 of 1980 MHz, hot false, speed 1")
	expect(1, "495 of 1980 MHz, hot true, speed 0.25")
	check(t, holder.Process.Kill())
	_ = holder.Wait()
	expect(1, "990 of 1980 MHz, hot true, speed 0.5")
	release()
	expect(1, "1980 of 1980 MHz, hot false, speed 1")
}

func TestNVMLErrors(t *testing.T) {
	check(t, fakegpu.Local().Install("a", "H200", 1))
	running, err := gpu.Open()
	check(t, err)
	for name, want := range map[string]struct{ init, later nvml.Return }{
		"UNKNOWN":                 {nvml.ERROR_UNKNOWN, nvml.ERROR_UNKNOWN},
		"NO_PERMISSION":           {nvml.ERROR_NO_PERMISSION, nvml.SUCCESS},
		"DRIVER_NOT_LOADED":       {nvml.ERROR_DRIVER_NOT_LOADED, nvml.SUCCESS},
		"LIB_RM_VERSION_MISMATCH": {nvml.ERROR_LIB_RM_VERSION_MISMATCH, nvml.SUCCESS},
	} {
		release := hold(t, fakegpu.Fault{Error: name})
		started := nvml.Init()
		_, later := nvml.DeviceGetHandleByIndex(0)
		if started != want.init || later != want.later {
			t.Errorf("%s: nvmlInit gave %d and a later call %d, want %+v", name, started, later, want)
		}
		release()
		_, err := running.Read()
		check(t, err)
	}
}

func TestNVMLHangsUntilReleased(t *testing.T) {
	check(t, fakegpu.Local().Install("a", "H200", 1))
	monitor(t)
	release := hold(t, fakegpu.Fault{Hang: true})
	answered := make(chan nvml.Return)
	go func() {
		_, code := nvml.DeviceGetCount()
		answered <- code
	}()
	select {
	case code := <-answered:
		t.Fatalf("it answered %v", code)
	case <-time.After(250 * time.Millisecond):
	}
	release()
	if code := <-answered; code != nvml.SUCCESS {
		t.Errorf("once released: %v", code)
	}
}
