// The declarations that release cb23608 exported, for hack/check-api.sh. They are never edited.
package wedge

import (
	"embed"
)

var AgentSources embed.FS

var AwaitSources embed.FS
