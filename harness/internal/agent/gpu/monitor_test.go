//go:build linux && cgo

package gpu_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/wedge/wedge/fakegpu"
	"github.com/wedge/wedge/harness/internal/agent/cuda"
	"github.com/wedge/wedge/harness/internal/agent/gpu"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

// The loader reads LD_LIBRARY_PATH when a process starts, so the tests run in a second one.
func TestMain(m *testing.M) {
	switch {
	case os.Getenv("HOLD_GPUS") != "":
		_, err := cuda.UseVisible()
		fmt.Println(err)
		_, _ = os.Stdin.Read(make([]byte, 1))
	case os.Getenv("SLOW_GPU") != "":
		release, err := fakegpu.Local().Hold(fakegpu.Fault{GPU: 1, SpeedPercent: 50})
		fmt.Println(err)
		_, _ = os.Stdin.Read(make([]byte, 1))
		fmt.Println(release())
	case os.Getenv("FAKEGPU_DIR") != "":
		m.Run()
	default:
		if err := runWithLibrary(); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
	}
}

func runWithLibrary() error {
	dir, err := os.MkdirTemp("", "fakegpu")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := fakegpu.BuildLibrary(context.Background(), dir); err != nil {
		return err
	}
	cmd := exec.Command(os.Args[0], os.Args[1:]...)
	cmd.Env = append(os.Environ(), "LD_LIBRARY_PATH="+dir, "FAKEGPU_DIR="+dir)
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	return cmd.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// monitor returns a function that reads the GPUs, and has been called once.
func monitor(t *testing.T) func() []nodefacts.GPU {
	m, err := gpu.Open()
	check(t, err)
	read := func() []nodefacts.GPU {
		gpus, err := m.Read()
		check(t, err)
		return gpus
	}
	read()
	return read
}

func TestProfiles(t *testing.T) {
	uuids := map[string]bool{}
	for model, want := range map[string]string{
		"H200": "NVIDIA H200, 143771 MiB, 9.0, NVIDIA-H200",
		"H100": "NVIDIA H100 80GB HBM3, 81559 MiB, 9.0, NVIDIA-H100-80GB-HBM3",
		"A100": "NVIDIA A100-SXM4-80GB, 81920 MiB, 8.0, NVIDIA-A100-SXM4-80GB",
	} {
		for node, count := range map[string]int{"a": 8, "b": 3} {
			check(t, fakegpu.Local().Install(node, model, count))
			for _, g := range monitor(t)() {
				device, _ := nvml.DeviceGetHandleByUUID(g.UUID)
				major, minor, _ := device.GetCudaComputeCapability()
				if got := fmt.Sprintf("%s, %d MiB, %d.%d, %s", g.Name, g.MemoryMiB, major, minor, fakegpu.Product(model)); got != want {
					t.Errorf("got %s, want %s", got, want)
				}
				uuids[g.UUID] = true
			}
		}
	}
	if len(uuids) != 3*(8+3) {
		t.Errorf("%d distinct UUIDs, want 33", len(uuids))
	}
}

// NVIDIA's DRA driver does not start unless each of these calls answers.
func TestWhatTheDRADriverAsks(t *testing.T) {
	for model, want := range map[string]nvml.DeviceArchitecture{"H200": nvml.DEVICE_ARCH_HOPPER, "A100": nvml.DEVICE_ARCH_AMPERE} {
		check(t, fakegpu.Local().Install("a", model, 1))
		device, _ := nvml.DeviceGetHandleByUUID(monitor(t)()[0].UUID)
		if got, answer := device.GetArchitecture(); got != want {
			t.Errorf("%s: architecture %d (%v), want %d", model, got, answer, want)
		}
		if got, answer := device.GetBrand(); got != nvml.BRAND_NVIDIA {
			t.Errorf("%s: brand %d (%v)", model, got, answer)
		}
		if _, answer := device.GetGpuInstanceProfileInfo(0); answer != nvml.ERROR_NOT_SUPPORTED {
			t.Errorf("%s: with MIG off, the answer about a profile is %v", model, answer)
		}
	}
}

func TestXIDs(t *testing.T) {
	bank := fakegpu.Local()
	check(t, bank.Install("a", "H200", 4))
	early := monitor(t)
	check(t, bank.RaiseXID(0, 13))
	late := monitor(t)
	check(t, bank.RaiseXID(1, 48))
	check(t, bank.RaiseXID(2, 79))
	describe := func(gpus []nodefacts.GPU) (text string) {
		for _, g := range gpus {
			text += fmt.Sprintf("%v %q ecc=%d lost=%t; ", g.XIDs, g.Recovery, g.ECCErrors, g.Lost)
		}
		return text
	}
	const rest = `[48] "reset" ecc=1 lost=false; [79] "reboot" ecc=0 lost=true; [] "" ecc=0 lost=false; `
	// Each waiter sees every event raised after it registered, and none from before.
	for got, want := range map[string]string{describe(early()): `[13] "" ecc=0 lost=false; ` + rest, describe(late()): `[] "" ecc=0 lost=false; ` + rest} {
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	check(t, bank.Reset(1))
	if g := early()[1]; g.Broken() || len(g.XIDs) > 0 || g.ECCErrors > 0 {
		t.Errorf("after a reset: %+v", g)
	}
	if bank.Reset(2) == nil || bank.RaiseXID(4, 48) == nil {
		t.Error("a lost GPU was reset, or one that does not exist raised an XID")
	}
}

func TestOneGPUsErrorHidesNoOther(t *testing.T) {
	bank := fakegpu.Local()
	check(t, bank.Install("a", "H200", 4))
	check(t, bank.FailWith(0, int(nvml.ERROR_RESET_REQUIRED)))
	check(t, bank.FailWith(1, int(nvml.ERROR_UNKNOWN)))
	check(t, bank.FailWith(2, int(nvml.ERROR_NO_PERMISSION)))
	read := monitor(t)
	var got []string
	for _, g := range read() {
		got = append(got, fmt.Sprintf("%q lost=%t error=%t", g.Recovery, g.Lost, g.Error != ""))
	}
	want := []string{`"reset" lost=false error=true`, `"reboot" lost=true error=true`, `"" lost=false error=true`, `"" lost=false error=false`}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	check(t, bank.Reset(0))
	if g := read()[0]; g.Broken() || g.Error != "" || g.UUID == "" {
		t.Errorf("after a reset: %+v", g)
	}
	if bank.Reset(1) == nil {
		t.Error("a GPU that does not answer was reset")
	}
}

func TestTheProcessListFollowsRealProcesses(t *testing.T) {
	check(t, fakegpu.Local().Install("a", "H200", 2))
	read := monitor(t)
	uuid := read()[1].UUID
	t.Setenv("NVIDIA_VISIBLE_DEVICES", uuid)
	holder := exec.CommandContext(t.Context(), os.Args[0])
	holder.Env = append(os.Environ(), "HOLD_GPUS=1")
	_, _ = holder.StdinPipe()
	replies, _ := holder.StdoutPipe()
	check(t, holder.Start())
	if reply, _ := bufio.NewReader(replies).ReadString('\n'); reply != "<nil>\n" {
		t.Fatal(reply)
	}
	if gpus := read(); len(gpus[0].Processes) > 0 || !slices.Equal(gpus[1].Processes, []nodefacts.GPUProcess{{PID: holder.Process.Pid}}) {
		t.Errorf("got %+v", gpus)
	}
	if err := fakegpu.Local().Reset(1); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("resetting a GPU in use: %v", err)
	}
	check(t, holder.Process.Kill())
	_ = holder.Wait()
	if left := read()[1].Processes; len(left) > 0 {
		t.Errorf("after the process died: %v", left)
	}
	var list bytes.Buffer
	check(t, cuda.SMI(&list, true))
	if list.String() != "GPU 0: NVIDIA H200 (UUID: "+uuid+")\n" {
		t.Errorf("nvidia-smi -L: %s", &list)
	}
}
