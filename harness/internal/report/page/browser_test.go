//go:build live

package page

import (
	"context"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wedge/wedge/harness/internal/report/runfolder"
)

// probe measures pages in frames, since a report runs no script of its own. A frame's color-scheme is its page's preference.
const probe = `<!doctype html><link rel="icon" href="data:,">
<iframe id="wide" src="run/report.html" width="1300" style="color-scheme: light"></iframe>
<iframe id="narrow" src="run/report.html" width="360" style="color-scheme: dark"></iframe>
<iframe id="index" src="index.html" width="360"></iframe>
<iframe id="unescaped" src="unescaped.html"></iframe>
<iframe id="unguarded" src="unguarded.html"></iframe>
<output></output>
<script>
onload = () => {
  const seen = {};
  for (const frame of document.querySelectorAll("iframe")) {
    const page = frame.contentDocument;
    page.querySelectorAll("details").forEach(d => d.open = true);
    const [control, fault] = [...page.querySelectorAll(".pair figure")].map(f => f.getBoundingClientRect());
    seen[frame.id] = {
      planted: page.querySelectorAll("#planted, script, img, [onmouseover]").length,
      ran: frame.contentWindow.ran === true,
      text: page.body.innerText,
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      background: frame.contentWindow.getComputedStyle(page.body).backgroundColor,
      beside: !!fault && control.top === fault.top && control.right <= fault.left,
    };
  }
  document.querySelector("output").textContent = JSON.stringify(seen);
};
</script>`

type sight struct {
	Planted, Overflow int
	Ran, Beside       bool
	Text, Background  string
}

func look(t *testing.T, url string) (seen map[string]sight) {
	t.Helper()
	browser, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal("this test needs chromium on PATH; `make test` installs it")
	}
	args := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(), "--dump-dom"}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	var complaints strings.Builder
	command := exec.CommandContext(ctx, browser, append(args, url)...)
	command.Stderr = &complaints
	command.WaitDelay = time.Minute
	dom, err := command.Output()
	output := regexp.MustCompile(`(?s)<output>(.+)</output>`).FindSubmatch(dom)
	if err != nil || output == nil {
		t.Fatalf("chromium: %v\n%s\n%s", err, dom, &complaints)
	}
	must(t, json.Unmarshal([]byte(html.UnescapeString(string(output[1]))), &seen))
	return seen
}

func TestInChromium(t *testing.T) {
	markup := func(bait string) string {
		return fmt.Sprintf(`<img id=planted src=/bait/%s><script>window.ran=true</script>`, bait)
	}
	hostile := `</title></style></pre></code>"' onmouseover=x>` + markup("report") + strings.Repeat("W", 300)
	site := t.TempDir()
	must(t, os.Rename(runWith(t, hostile), filepath.Join(site, "run")))
	report := written(t, filepath.Join(site, "run"))
	runs, err := runfolder.ReadAll(site)
	must(t, err)
	merged, err := runs.Merge(site)
	must(t, err)
	must(t, WriteIndex(site, merged))
	put(t, site, "probe.html", probe)
	// One shows that the policy would hold if escaping failed, and the other that this test can see a breach.
	put(t, site, "unescaped.html", strings.Replace(report, "<main>", "<main>"+markup("unescaped"), 1))
	put(t, site, "unguarded.html", markup("unguarded"))

	var mu sync.Mutex
	var taken []string
	routes := http.NewServeMux()
	routes.Handle("/", http.FileServer(http.Dir(site)))
	routes.HandleFunc("/index.html", func(w http.ResponseWriter, _ *http.Request) {
		index, _ := os.ReadFile(filepath.Join(site, IndexFile)) // the file server would redirect
		_, _ = w.Write(index)
	})
	routes.HandleFunc("/bait/{name}", func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		taken = append(taken, r.PathValue("name"))
	})
	server := httptest.NewServer(routes)
	defer server.Close()

	seen := look(t, server.URL+"/probe.html")
	server.Close()
	if !slices.Equal(taken, []string{"unguarded"}) || !seen["unguarded"].Ran || seen["unescaped"].Ran || seen["unescaped"].Planted == 0 {
		t.Errorf("only the page without a policy may fetch or run anything; fetched %v, ran without it %t, and with it %t", taken, seen["unguarded"].Ran, seen["unescaped"].Ran)
	}
	for _, name := range []string{"wide", "narrow", "index"} {
		if s := seen[name]; s.Planted > 0 || s.Ran || s.Overflow > 0 || !strings.Contains(s.Text, hostile) {
			t.Errorf("%s: %d planted elements, ran %t, %d pixels too wide, shows the text %t", name, s.Planted, s.Ran, s.Overflow, strings.Contains(s.Text, hostile))
		}
	}
	if !seen["wide"].Beside || seen["narrow"].Beside {
		t.Error("the control arm belongs beside the fault arm on a wide page, and above it on a narrow one")
	}
	if light, dark := seen["wide"].Background, seen["narrow"].Background; light != "rgb(255, 255, 255)" || dark != "rgb(15, 19, 24)" {
		t.Errorf("the background is %s in light and %s in dark", light, dark)
	}
}
