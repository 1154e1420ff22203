package suggest

import (
	"strings"
	"testing"
)

func TestOnlyACloseNameIsSuggested(t *testing.T) {
	valid := strings.Fields("apply cause delete eccError exec freeze if killNode name note patch repeat resume suspend wait")
	for name, want := range map[string]string{
		"suspned": "suspend", "nmae": "name", "KillNode": "killNode", "kill_node": "killNode", "iff": "if",
		"packetLoss": "", "do": "", "x": "", "sleep": "", "": "",
	} {
		message := Unknown("verb", name, valid).Error()
		hint := Hint(name, valid)
		if want == "" {
			if hint != "" || !strings.HasSuffix(message, `"; use one of: `+strings.Join(valid, ", ")) {
				t.Errorf("%q got %q and %q", name, message, hint)
			}
		} else if !strings.HasSuffix(message, `did you mean "`+want+`"?`) || !strings.Contains(hint, want) {
			t.Errorf("%q got %q and %q, want %s", name, message, hint, want)
		}
	}
}
