package images

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
)

// Workload makes an image that a scenario names as $(images.NAME), by adding to Debian's, whichever source that came from.
func (s *Store) Workload(ctx context.Context, wanted versions.ImageRelease) (Image, error) {
	w, _ := versions.WorkloadImageNamed(wanted.Name) // the scenario has been checked
	debian, err := s.get(ctx, s.debianRecipeWith(w))
	if err != nil {
		return Image{}, err
	}
	r := recipe{
		title: "the image of " + w.Title + " " + wanted.Release,
		built: builtName(w.Name, wanted.Release, append(inputsOf(w), docker.ImageID(ctx, debian.Name))...),
		build: func(ctx context.Context, name string) error {
			return s.inScratch(name, func(dir string) error {
				added, err := filesFor(ctx, w, wanted.Release, dir)
				if err != nil {
					return err
				}
				return extend(ctx, name, debian, w.Packages, added)
			})
		},
	}
	return Image{Name: r.built, Source: debian.Source}, s.once(ctx, r)
}

// debianRecipeWith prefers the Debian of the other images, whose layer a node has already.
func (s *Store) debianRecipeWith(w versions.WorkloadImage) recipe {
	inBase := strings.Split(baseRoot.packages, ",")
	missing := slices.DeleteFunc(slices.Clone(w.Packages), func(name string) bool { return slices.Contains(inBase, name) })
	if len(missing) == 0 {
		return s.debianRecipe("debian", baseRoot)
	}
	return s.debianRecipe("debian-"+w.Name, rootFS{w.Title, strings.Join(w.Packages, ",")})
}

func inputsOf(w versions.WorkloadImage) []string {
	inputs := []string{w.Module, w.Executable, strings.Join(w.Packages, ",")}
	for _, path := range slices.Sorted(maps.Keys(w.Files)) {
		inputs = append(inputs, path, fixture(w.Files[path]))
	}
	return inputs
}

// filesFor builds the image's program, if it has one, in the folder scratch.
func filesFor(ctx context.Context, w versions.WorkloadImage, release, scratch string) (files, error) {
	added := files{}
	for path, source := range w.Files {
		added[path] = file{text: fixture(source)}
	}
	if w.Module == "" {
		return added, nil
	}
	program := filepath.Join(scratch, "program")
	added[w.Executable] = file{program: program}
	return added, compileRelease(ctx, versions.Component{Module: w.Module}, release, scratch, program)
}

// extend makes the image name from base, with packages and files added.
func extend(ctx context.Context, name string, base Image, packages []string, added files) error {
	return derive(ctx, name, func(container string) error {
		if err := addPackages(ctx, container, base, packages...); err != nil {
			return err
		}
		copyIn := docker.Command("cp", "-", container+":/")
		copyIn.Stdin = stream(added.write)
		return copyIn.Do(ctx)
	}, `CMD ["bash"]`)
}
