// The declarations that release cb23608 exported, for hack/check-api.sh. They are never edited.
package fakegpu

import (
	"context"
	"io"
)

const DefaultDir = "/var/lib/fakegpu"

type Bank string

func Local() Bank { panic("a declaration only") }

func (b Bank) Install(node, model string, count int) error { panic("a declaration only") }

func (b Bank) RaiseXID(index, xid int) error { panic("a declaration only") }

func (b Bank) Reset(index int) error { panic("a declaration only") }

const LibraryName = "libnvidia-ml.so.1"

func BuildLibrary(ctx context.Context, dir string) error { panic("a declaration only") }

func (b Bank) Use(uuid string) (io.Closer, error) { panic("a declaration only") }

const MaxCount = 64

func Models() []string { panic("a declaration only") }

func Product(model string) string { panic("a declaration only") }
