package kind

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/wedge/wedge/fixtures"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/util/home"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

const (
	patchFolder = "/kind/wedge-patches"
	// runtimeRequestTimeout is kubelet's default.
	runtimeRequestTimeout = 2 * time.Minute
)

// bePatient lifts the limits of kind's and kubeadm's that a slow host would overrun.
func (l *Lab) bePatient(config *v1alpha4.Cluster) (err error) {
	if timescale.Factor() == 1 {
		return nil
	}
	// Kubelet would kill a component that answers late, and each probe costs a TLS handshake.
	patches := filepath.Join(l.Dir(), "patches")
	err = os.Mkdir(patches, 0o755)
	for _, component := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
		patch := fmt.Sprintf("spec: {containers: [{name: %s, startupProbe: null, livenessProbe: null, readinessProbe: null}]}", component)
		err = errors.Join(err, os.WriteFile(filepath.Join(patches, component+".yaml"), []byte(patch), 0o644))
	}
	config.Nodes[0].ExtraMounts = append(config.Nodes[0].ExtraMounts, v1alpha4.Mount{HostPath: patches, ContainerPath: patchFolder, Readonly: true})
	config.KubeadmConfigPatches = append(config.KubeadmConfigPatches, "kind: InitConfiguration\npatches: {directory: "+patchFolder+"}\n",
		fmt.Sprintf("kind: ClusterConfiguration\napiServer: {timeoutForControlPlane: %s}\n", timescale.Of(startTime)))
	// Kubelet would give up on an image that takes longer to unpack, and begin again for ever.
	config.KubeadmConfigPatches = append(config.KubeadmConfigPatches,
		fmt.Sprintf("kind: KubeletConfiguration\nruntimeRequestTimeout: %s\n", timescale.Of(runtimeRequestTimeout)))
	return errors.Join(err, putScriptOnPath())
}

// putScriptOnPath stretches kind's wait for a node to boot, which has no setting.
var putScriptOnPath = sync.OnceValue(func() error {
	dir, dirErr := home.Dir("patient")
	docker, pathErr := exec.LookPath("docker")
	script, scriptErr := fs.ReadFile(fixtures.Files, "lab/patient-docker.sh")
	// A wedge that another has started has the script already.
	if err := errors.Join(dirErr, pathErr, scriptErr); err != nil || filepath.Dir(docker) == dir {
		return err
	}
	// Another run may be using it, so it is replaced whole.
	draft := filepath.Join(dir, lab.RandomName("draft-"))
	if err := errors.Join(os.WriteFile(draft, script, 0o755), os.Rename(draft, filepath.Join(dir, "docker"))); err != nil {
		return err
	}
	return errors.Join(os.Setenv("WEDGE_DOCKER", docker), os.Setenv("PATH", dir+":"+os.Getenv("PATH")))
})
