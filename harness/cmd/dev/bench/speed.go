package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/command"
)

const fuseScenario = "fuse-stuck-terminating"

// lab starts each kind of lab in turn, so that a change in the host's speed touches both.
func (b *bench) lab(ctx context.Context) error {
	docs, err := b.cacheImages(ctx, fuseScenario)
	if err != nil {
		return err
	}
	set, setErr := b.store.Get(ctx, docs[0].Spec.Lab.Kind.Versions)
	manifests, manifestErr := b.store.Manifests(ctx, docs[0].Spec.Lab.Kind.Versions)
	const script = "hack/bench-plain-lab.sh"
	removePlain := command.New(script, "down", b.home)
	if err := errors.Join(setErr, manifestErr, command.New("go", "build", "-o", b.home, "sigs.k8s.io/kind").Do(ctx), removePlain.Do(ctx),
		os.WriteFile(filepath.Join(b.home, "kueue.yaml"), manifests["kueue"], 0o644),
		os.WriteFile(filepath.Join(b.home, "jobset.yaml"), manifests["jobset"], 0o644)); err != nil {
		return err
	}
	if err := os.RemoveAll(filepath.Join(b.home, "saved")); err != nil {
		return err
	}
	first, err := timed(ctx, b.labUp("--workers", "2"))
	if err := errors.Join(err, b.wedge("lab", "down").Do(ctx)); err != nil {
		return err
	}
	fmt.Printf("a lab of three nodes, the first time: %s\n", first)
	var ours, plain []time.Duration
	for range cmp.Or(b.times, 3) {
		our, err := timed(ctx, b.labUp("--workers", "2"))
		if err := errors.Join(err, b.wedge("lab", "down").Do(ctx)); err != nil {
			return err
		}
		their, err := timed(ctx, command.New(script, "up", b.home, set.Node.Name, set.Components["kueue"].Name, set.Components["jobset"].Name))
		if err := errors.Join(err, removePlain.Do(context.WithoutCancel(ctx))); err != nil {
			return err
		}
		ours = append(ours, our)
		plain = append(plain, their)
	}
	printRatio(fmt.Sprintf("a lab of three nodes, from the second time on (medians of %s and %s)", ours, plain), median(ours), median(plain), 0.45)
	return nil
}

func (b *bench) fuse(ctx context.Context) error {
	docs, err := b.cacheImages(ctx, fuseScenario)
	if err != nil {
		return err
	}
	if err := b.labUp().Do(ctx); err != nil {
		return err
	}
	measured, err := timed(ctx, b.run("fuse", fuseScenario))
	if err := errors.Join(err, b.wedge("lab", "down").Do(ctx)); err != nil {
		return err
	}
	docs[0].Arms = slices.DeleteFunc(docs[0].Arms, func(arm scenario.Arm) bool { return arm.OnRequest }) // as the measured run does
	baseline, err := timed(ctx, b.armByArm("fuse-baseline", docs[0])...)
	if err == nil {
		printRatio(fuseScenario+" on a warm lab", measured, baseline, 0.25)
	}
	return err
}

// armByArm gives a command for each arm. With no warm lab, each starts its own.
func (b *bench) armByArm(folder string, doc *scenario.Document) (commands []command.Command) {
	name := string(doc.Metadata.Name)
	for _, arm := range doc.Arms {
		commands = append(commands, b.run(filepath.Join(folder, name, arm.Name), name, "--arm", arm.Name))
	}
	return commands
}

func (b *bench) catalogue(ctx context.Context) error {
	docs, err := b.cacheImages(ctx, scenario.Catalogue()...)
	if err != nil {
		return err
	}
	measured, err := b.wholeCatalogue(ctx, "catalogue", false)
	if err != nil {
		return err
	}
	var commands []command.Command
	for _, doc := range docs {
		if kind := doc.Spec.Lab.Kind; kind != nil {
			commands = append(commands, b.labUp(string(doc.Metadata.Name), "--workers", strconv.Itoa(int(kind.Workers))))
		}
		commands = append(append(commands, b.armByArm("catalogue-baseline", doc)...), b.wedge("lab", "down"))
	}
	baseline, err := timed(ctx, commands...)
	if err == nil {
		printRatio("the catalogue", measured, baseline, 0.5)
	}
	return err
}
