// The declarations that release cb23608 exported, for hack/check-api.sh. They are never edited.
package scenarios

import (
	"embed"
)

var Files embed.FS

var Schema []byte
