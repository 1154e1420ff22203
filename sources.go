// Package wedge carries the source of the programs that run in labs, which are
// compiled when they are first needed. It is no interface for other programs.
package wedge

import "embed"

// AgentSources is the part of this module from which wedge-agent is built.
//
//go:embed go.mod go.sum fakegpu harness/cmd/wedge-agent
//go:embed harness/internal/agent harness/internal/nodefacts harness/internal/nodeops harness/internal/timescale
var AgentSources embed.FS

// AwaitSources is the same for wedge-await.
//
//go:embed go.mod go.sum harness/cmd/wedge-await harness/internal/command/*.go harness/internal/condition/*.go
//go:embed harness/internal/condor/*.go harness/internal/evidence/*.go harness/internal/hostlist/*.go
//go:embed harness/internal/nodefacts/*.go harness/internal/slurm/*.go harness/internal/suggest/*.go harness/internal/timescale/*.go
var AwaitSources embed.FS
