package saved

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/wedge/wedge/harness/internal/lab/docker"
)

// A Node is how to make a container like the one that kind made.
type Node struct {
	Name    string `json:"name"`
	Address string `json:"address"`
	// Flags are for `docker create`.
	Flags []string `json:"flags"`
}

// inspected has the settings of a container that kind chooses by the host.
type inspected struct {
	Config struct {
		Env    []string
		Labels map[string]string
	}
	HostConfig struct {
		Binds, SecurityOpt       []string
		CgroupnsMode, UsernsMode string
		CPUShares                int
		Devices                  []struct{ PathOnHost string }
		PortBindings             map[string][]struct{ HostIP string }
	}
	NetworkSettings struct {
		Networks map[string]struct{ IPAddress string }
	}
}

// Inspect describes a running node.
func Inspect(ctx context.Context, name, network string) (Node, error) {
	text, err := docker.Command("container", "inspect", "--format", "{{json .}}", name).Run(ctx)
	if err != nil {
		return Node{}, err
	}
	return nodeOf(name, network, text)
}

func nodeOf(name, network, inspection string) (Node, error) {
	var c inspected
	if err := json.Unmarshal([]byte(inspection), &c); err != nil {
		return Node{}, fmt.Errorf("reading the settings of %s: %w", name, err)
	}
	n := Node{Name: name, Address: c.NetworkSettings.Networks[network].IPAddress}
	n.Flags = []string{"--tty", "--privileged", "--init=false", "--restart=on-failure:1", "--tmpfs=/tmp", "--tmpfs=/run", "--volume=/var"}
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				n.Flags = append(n.Flags, "--"+flag+"="+value)
			}
		}
	}
	add("name", name)
	add("hostname", name)
	add("network", network)
	add("ip", n.Address)
	add("env", c.Config.Env...)
	add("volume", c.HostConfig.Binds...)
	add("security-opt", c.HostConfig.SecurityOpt...)
	add("cgroupns", c.HostConfig.CgroupnsMode)
	add("userns", c.HostConfig.UsernsMode)
	add("cpu-shares", fmt.Sprint(c.HostConfig.CPUShares))
	for _, key := range slices.Sorted(maps.Keys(c.Config.Labels)) {
		add("label", key+"="+c.Config.Labels[key])
	}
	for _, device := range c.HostConfig.Devices {
		add("device", device.PathOnHost)
	}
	for port, bindings := range c.HostConfig.PortBindings {
		for _, binding := range bindings {
			add("publish", binding.HostIP+"::"+port)
		}
	}
	return n, nil
}
