package images

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/util/command"
)

const defaultPath = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// A file in a layer has one of a program on disk, a text, or a link's target.
type file struct {
	program string
	text    string
	link    string
}

// files maps absolute paths to what is there.
type files map[string]file

func (f files) write(out io.Writer) error {
	archive := tar.NewWriter(out)
	for _, path := range slices.Sorted(maps.Keys(f)) {
		if err := f[path].write(archive, strings.TrimPrefix(path, "/")); err != nil {
			return err
		}
	}
	return archive.Close()
}

func (f file) write(archive *tar.Writer, path string) error {
	header := &tar.Header{Name: path, Mode: 0o644, Size: int64(len(f.text))}
	var content io.Reader = strings.NewReader(f.text)
	switch {
	case f.link != "":
		header.Typeflag, header.Linkname = tar.TypeSymlink, f.link
	case strings.HasPrefix(f.text, "#!"):
		header.Mode = 0o755
	case f.program != "":
		program, err := os.Open(f.program)
		if err != nil {
			return err
		}
		defer program.Close()
		info, err := program.Stat()
		if err != nil {
			return err
		}
		header.Mode = 0o755
		header.Size = info.Size()
		content = program
	}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err := io.Copy(archive, content)
	return err
}

// stream lets a writer's output be read, without a copy on disk or in memory.
func stream(write func(io.Writer) error) *io.PipeReader {
	reader, writer := io.Pipe()
	go func() { writer.CloseWithError(write(writer)) }()
	return reader
}

// Layers never leave the machine, so compressing them would only cost time.
var uncompressed = tarball.WithCompressionLevel(gzip.NoCompression)

// assemble makes an image of added files, over the root file system in the tar file root, if any.
func assemble(root string, added files, config v1.Config) (v1.Image, error) {
	var layers []v1.Layer
	if root != "" {
		layer, err := tarball.LayerFromFile(root, uncompressed)
		if err != nil {
			return nil, err
		}
		layers = append(layers, layer)
	}
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return stream(added.write), nil }, uncompressed)
	if err != nil {
		return nil, err
	}
	config.Env = append(config.Env, defaultPath)
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: runtime.GOARCH, Config: config, RootFS: v1.RootFS{Type: "layers"},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, append(layers, layer)...)
}

// feed runs a command with an archive of the images on its standard input.
func feed(ctx context.Context, cmd command.Command, images map[string]v1.Image) error {
	byTag := map[name.Reference]v1.Image{}
	for text, image := range images {
		tag, err := name.NewTag(text)
		if err != nil {
			return err
		}
		byTag[tag] = image
	}
	archive := stream(func(out io.Writer) error { return tarball.MultiRefWrite(byTag, out) })
	cmd.Stdin = archive
	return errors.Join(cmd.Do(ctx), archive.Close())
}

// load assembles an image and gives it to the engine.
func load(ctx context.Context, name, root string, added files, config v1.Config) error {
	image, err := assemble(root, added, config)
	if err != nil {
		return err
	}
	return feed(ctx, docker.Command("load"), map[string]v1.Image{name: image})
}

// derive makes the image name from what change does to a container, given the container's name.
func derive(ctx context.Context, name string, change func(container string) error, instructions ...string) (err error) {
	container := buildPrefix + digest(name)
	remove := docker.Command("rm", "--force", "--volumes", container)
	_ = remove.Do(ctx) // one that a killed run left, if any
	defer func() { err = cmp.Or(err, remove.Do(context.WithoutCancel(ctx))) }()
	if err := change(container); err != nil {
		return err
	}
	commit := []string{"commit"}
	for _, instruction := range instructions {
		commit = append(commit, "--change", instruction)
	}
	return docker.Command(append(commit, container, name)...).Do(ctx)
}
