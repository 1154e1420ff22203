// Package wedge carries the source of the programs that run in labs, which are
// compiled when they are first needed. It is no interface for other programs.
package wedge

import "embed"

// AgentSources is the part of this module from which the agents and wedge-unpack are built.
//
//go:embed go.mod go.sum fakegpu harness/cmd/wedge-agent harness/cmd/wedge-node-agent harness/cmd/wedge-unpack
//go:embed harness/internal/agent harness/internal/evidence/nodefacts harness/internal/util/timescale
var AgentSources embed.FS

// AwaitSources is empty.
//
// Deprecated: a bundle carries Wedge itself, and no other program judges conditions.
var AwaitSources embed.FS
