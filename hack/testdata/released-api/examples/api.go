// The declarations that release cb23608 exported, for hack/check-api.sh. They are never edited.
package examples

import (
	"embed"
)

var Starter embed.FS
