package images

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/sync/errgroup"

	"github.com/wedge/wedge/fixtures"
	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/util/command"
)

const (
	// kubeadm chooses etcd's flags by the tag, and Debian 13 has etcd 3.5, which dies on those of 3.6.
	etcdTag        = "3.5.16-0"
	etcdTagLabel   = "etcd-tag"
	coreDNSPackage = "coredns=1.8.4"
)

// EtcdTag returns the tag of the etcd in a node image, or "" if it is the one that kubeadm expects.
func EtcdTag(ctx context.Context, node Image) (string, error) {
	return docker.Command("image", "inspect", "--format", `{{with .Config.Labels}}{{index . "`+etcdTagLabel+`"}}{{end}}`, node.Name).Run(ctx)
}

func fixture(path string) string {
	text, _ := fs.ReadFile(fixtures.Files, path) // embedded
	return string(text)
}

func (s *Store) nodeRecipe(version string) recipe {
	return recipe{
		title:    "the node image for Kubernetes " + version,
		official: "docker.io/kindest/node:" + version,
		built: builtName("node", version, nodeRoot.packages, baseRoot.packages, coreDNSPackage, etcdTag, libcFiles.String(),
			kindRelease, containerdRelease, containerdTags, contents(fixtures.Files, "images/node"), fixture("images/pause/pause.c")),
		build: func(ctx context.Context, name string) error {
			return s.inScratch(name, func(dir string) error { return s.buildNode(ctx, name, version, dir) })
		},
	}
}

// nodeParts are what a node image is made of, besides kind's files.
type nodeParts struct {
	// kubernetes and containerd are folders of programs.
	kubernetes, containerd string
	// The roots are tar files. kube-proxy lies over baseRoot, for its iptables, and the control plane over libcRoot.
	nodeRoot, baseRoot, libcRoot string
}

// gatherNodeParts works side by side, since all but containerd is mostly downloads.
func (s *Store) gatherNodeParts(ctx context.Context, version, scratch string) (nodeParts, error) {
	parts := nodeParts{libcRoot: filepath.Join(scratch, "libc.tar")}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		parts.kubernetes, err = fetchKubernetes(ctx, version, scratch)
		if err != nil {
			return err
		}
		return s.extractEtcd(ctx, parts.kubernetes)
	})
	group.Go(func() (err error) {
		parts.containerd, err = s.containerd(ctx)
		return err
	})
	group.Go(func() (err error) {
		parts.nodeRoot, err = s.root(ctx, nodeRoot)
		return err
	})
	group.Go(func() (err error) {
		parts.baseRoot, err = s.root(ctx, baseRoot)
		if err != nil {
			return err
		}
		return writeLibcRoot(parts.baseRoot, parts.libcRoot)
	})
	err := group.Wait()
	return parts, err
}

// buildNode makes a close replica of kind's node image: kind's own files over Debian, with guard-host ahead of its entrypoint.
func (s *Store) buildNode(ctx context.Context, name, version, scratch string) error {
	added, err := kindFiles(ctx)
	if err != nil {
		return err
	}
	pause, err := pauseImage(added)
	if err != nil {
		return err
	}
	parts, err := s.gatherNodeParts(ctx, version, scratch)
	if err != nil {
		return err
	}
	preloaded, err := controlPlaneImages(ctx, version, pause, parts)
	if err != nil {
		return err
	}
	added["/kind/version"] = file{text: version}
	added["/kind/manifests/default-storage.yaml"] = file{text: fixture("images/node/default-storage.yaml")}
	added["/usr/local/bin/guard-host"] = file{text: fixture("images/node/guard-host.sh")}
	for _, program := range containerdPrograms {
		added["/usr/local/bin/"+program] = file{program: filepath.Join(parts.containerd, program)}
	}
	for _, program := range []string{"kubeadm", "kubelet", "kubectl"} {
		added["/usr/bin/"+program] = file{program: filepath.Join(parts.kubernetes, program)}
	}
	unfinished := name + "-unfinished"
	config := v1.Config{Env: []string{"container=docker"}, StopSignal: "SIGRTMIN+3", Labels: map[string]string{etcdTagLabel: etcdTag}}
	if err := load(ctx, unfinished, parts.nodeRoot, added, config); err != nil {
		return err
	}
	err = derive(ctx, name, func(container string) error {
		return feed(ctx, docker.Command("run", "--interactive", "--privileged", "--network", "none", "--name", container,
			unfinished, "bash", "-c", fixture("images/node/finish.sh")), preloaded)
	}, `ENTRYPOINT ["/usr/local/bin/guard-host", "/usr/local/bin/entrypoint"]`, `CMD ["/sbin/init"]`)
	if err != nil {
		return err
	}
	return docker.Command("rmi", unfinished).Do(ctx)
}

// fetchKubernetes returns a folder with Kubernetes' programs, CoreDNS and pause.
func fetchKubernetes(ctx context.Context, version, scratch string) (string, error) {
	if err := need("micromamba", "https://mamba.readthedocs.io, or use --images pull"); err != nil {
		return "", err
	}
	prefix := filepath.Join(scratch, "conda")
	number := strings.TrimPrefix(version, "v")
	if err := command.New("micromamba", "create", "--yes", "--quiet", "--root-prefix", filepath.Join(scratch, "mamba"),
		"--prefix", prefix, "--override-channels", "--channel", "conda-forge",
		"kubernetes-server="+number, "kubernetes-node="+number, "kubernetes-client="+number, coreDNSPackage).Do(ctx); err != nil {
		return "", fmt.Errorf("fetching Kubernetes %s (`micromamba search -c conda-forge kubernetes-server` lists the releases): %w", version, err)
	}
	bin := filepath.Join(prefix, "bin")
	compile := command.New("cc", "-static", "-Os", "-s", "-o", filepath.Join(bin, "pause"), "-x", "c", "-")
	compile.Stdin = strings.NewReader(fixture("images/pause/pause.c"))
	return bin, compile.Do(ctx)
}

// controlPlaneImages makes each image that kubeadm asks for, under the name by which it will be looked for.
func controlPlaneImages(ctx context.Context, version, pause string, parts nodeParts) (map[string]v1.Image, error) {
	names, err := command.New(filepath.Join(parts.kubernetes, "kubeadm"), "config", "images", "list", "--kubernetes-version", version).Run(ctx)
	if err != nil {
		return nil, err
	}
	images := map[string]v1.Image{}
	for name := range strings.FieldsSeq(names) {
		repository, _, _ := strings.Cut(name, ":")
		program := filepath.Base(repository)
		root := parts.libcRoot
		switch program {
		case "kube-proxy":
			root = parts.baseRoot
		case "pause":
			name = pause
			root = ""
		case "etcd":
			name = repository + ":" + etcdTag
		}
		path := "/usr/local/bin/" + program
		images[name], err = assemble(root, files{path: {program: filepath.Join(parts.kubernetes, program)}}, v1.Config{Entrypoint: []string{path}})
		if err != nil {
			return nil, err
		}
	}
	return images, nil
}

func (s *Store) extractEtcd(ctx context.Context, bin string) error {
	root, err := s.root(ctx, etcdRoot)
	if err != nil {
		return err
	}
	return command.New("tar", "--extract", "--file", root, "--directory", bin, "--strip-components=3", "./usr/bin/etcd").Do(ctx)
}
