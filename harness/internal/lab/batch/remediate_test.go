package batch

import "testing"

func TestOnlyARebootExplainsACommandThatWasCutOff(t *testing.T) {
	const release, reboot = `{"remedy":"release-mount"}` + "\n", `{"remedy":"reboot-node"}` + "\n"
	for progress, want := range map[string]int{release + reboot: 2, reboot + "{\n": 1, release: 0, "killed\n": 0} {
		if got := upToReboot(progress); len(got) != want {
			t.Errorf("%q: got %d steps, want %d", progress, len(got), want)
		}
	}
}
