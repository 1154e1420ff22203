package hostload

import (
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	const stat = "cpu  10 1 5 20 2 0 1 1 7 0\ncpu0 1 1\ncpu1 1 1\nprocs_running 7\nprocs_blocked 40\n"
	if got, want := parse(stat), (sample{queue: 3, idleTicks: 22, ticks: 40, cores: 2}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestABurstTakesTheRoomAndOnlyALongOneIsAnOverload(t *testing.T) {
	var m Meter
	var s sample
	start := time.Unix(1000, 0)
	now := start
	for _, step := range []struct {
		queue, idle      float64
		lasts            time.Duration
		room, overloaded bool
	}{
		{1.5, 0, time.Minute, true, false},
		{12, 0, 3 * time.Second, false, false},
		{20, 0.4, 20 * time.Second, true, false},
		{13, 0, 25 * time.Second, false, true},
		{0, 1, 10 * time.Second, true, true},
	} {
		for end := now.Add(step.lasts); now.Before(end); now = now.Add(sampleEvery) {
			s = sample{queue: step.queue, idleTicks: s.idleTicks + step.idle, ticks: s.ticks + 1}
			m.add(s, now)
		}
		if overload := m.OverloadSince(start); m.hasRoom() != step.room || (overload != "") != step.overloaded {
			t.Errorf("after %+v: room %t, overload %q", step, m.hasRoom(), overload)
		}
	}
	if overload := m.OverloadSince(now); overload != "" {
		t.Errorf("what began afterwards is told %q", overload)
	}
}

func TestIntendedLoadTakesTheRoomButIsNoOverload(t *testing.T) {
	var m Meter
	start := time.Unix(1000, 0)
	now := start
	ticks := 0.0
	keepBusy := func() {
		for end := now.Add(time.Minute); now.Before(end); now = now.Add(sampleEvery) {
			ticks++
			m.add(sample{queue: 20, ticks: ticks, cores: 2}, now)
		}
	}
	done := m.IntendLoad(32)
	keepBusy()
	if overload := m.OverloadSince(start); overload != "" || m.hasRoom() {
		t.Errorf("with 32 of 40 threads intended: room %t, overload %q", m.hasRoom(), overload)
	}
	done()
	keepBusy()
	if m.OverloadSince(start) == "" {
		t.Error("the same load is no overload once the fault has ended")
	}
}
