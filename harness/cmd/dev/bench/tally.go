package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/report/runfolder"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/command"
	"github.com/wedge/wedge/reports"
)

const (
	mostMiB     = 300
	longestLag  = 2 * time.Second
	sampleEvery = 100 * time.Millisecond
)

func shuffled(times int) []string {
	return []string{"--repeat", strconv.Itoa(times), "--shuffle", strconv.Itoa(1 + rand.IntN(1_000_000))}
}

func (b *bench) repeats(ctx context.Context) error {
	_, err := b.cacheImages(ctx, scenario.Catalogue()...)
	if err == nil {
		_, err = b.wholeCatalogue(ctx, "repeats", false, shuffled(cmp.Or(b.times, 10))...)
	}
	return err
}

func (b *bench) busy(ctx context.Context) error {
	if _, err := b.cacheImages(ctx, scenario.Catalogue()...); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	for range runtime.NumCPU() {
		go func() {
			for ctx.Err() == nil {
				continue
			}
		}()
	}
	_, err := b.wholeCatalogue(ctx, "busy", true, shuffled(cmp.Or(b.times, 3))...)
	return err
}

// wholeCatalogue runs it from no lab, and prints the verdicts, the detectors' lag and Wedge's memory.
func (b *bench) wholeCatalogue(ctx context.Context, folder string, mayBeInconclusive bool, flags ...string) (time.Duration, error) {
	run := b.run(folder, append([]string{"--all"}, flags...)...)
	fmt.Fprintln(os.Stderr, "bench:", command.Quote(run.Args))
	process := run.Prepare(ctx)
	start := time.Now()
	process.Stderr, process.WaitDelay = os.Stderr, 0 // after Ctrl-C it must have time to remove its lab
	if err := process.Start(); err != nil {
		return 0, err
	}
	resident, peak := followMemory(process.Process.Pid)
	err := process.Wait()
	elapsed := time.Since(start).Round(time.Second)
	dir := filepath.Join(outFolder, folder)
	if status, ended := command.ExitCode(err); !ended || status == 2 {
		return 0, err
	}
	result, err := runfolder.Result(dir)
	if err != nil {
		return 0, err
	}
	count := map[reports.Verdict]int{}
	for _, s := range result.Scenarios {
		for _, arm := range s.Arms {
			count[arm.Verdict]++
		}
	}
	fmt.Printf("%s, in %s: %d arms passed, %d failed, %d inconclusive\n", folder, elapsed, count[reports.Pass], count[reports.Fail], count[reports.Inconclusive])
	fmt.Printf("memory: peak %d MiB, and by tenths of the run %d; target %d %s\n", peak, tenths(resident), mostMiB, standing(peak < mostMiB))
	lags, err := detectionLags(dir)
	if len(lags) > 0 {
		fmt.Printf("from a threshold to its finding: median %s of %d; target %s %s\n", median(lags), len(lags), longestLag, standing(median(lags) <= longestLag))
	}
	if result.Verdict == reports.Fail || result.Verdict == reports.Inconclusive && !mayBeInconclusive {
		err = fmt.Errorf("the verdict is %s; see %s", result.Verdict, filepath.Join(dir, runfolder.ReportFile))
	}
	return elapsed, err
}

// followMemory samples one process in MiB until it exits. Its rusage would count the programs that it ran.
func followMemory(pid int) (resident []int, peak int) {
	for range time.Tick(sampleEvery) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		_, fields, _ := strings.Cut(string(status), "VmHWM:")
		var highest, now int
		if _, err := fmt.Sscanf(fields, "%d kB\nVmRSS: %d", &highest, &now); err != nil {
			break
		}
		resident = append(resident, now>>10)
		peak = highest >> 10
	}
	return resident, peak
}

func tenths(samples []int) (medians []int) {
	for i := range 10 {
		if part := samples[i*len(samples)/10 : (i+1)*len(samples)/10]; len(part) > 0 {
			medians = append(medians, median(part))
		}
	}
	return medians
}
