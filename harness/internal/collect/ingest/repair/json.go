// Package repair makes valid JSON of JSON and YAML that people have cut, redacted or wrapped.
package repair

import (
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// MostDepth is how deep pasted values may nest.
const MostDepth = 100

// Such as [REDACTED], which is no list.
var placeholder = regexp.MustCompile(`^\[(?:[A-Z*]|redact|remov)[^\]",]*\]?`)

// JSON takes a value line by line, and keeps what makes sense of it on the line where it stood.
type JSON struct {
	out  []byte
	open []container
	// key is the name that waits for its value, and named is set once its colon has come.
	key   []byte
	named bool
	// text is a string that has not ended yet, and owed counts the lines that it has run over.
	text     []byte
	inString bool
	owed     int
	started  bool
}

type container struct {
	closer byte
	filled bool
}

// Done tells whether the value has ended.
func (j *JSON) Done() bool { return j.started && len(j.open) == 0 }

// TooDeep tells whether it nests past MostDepth.
func (j *JSON) TooDeep() bool { return len(j.open) > MostDepth }

// Add takes the next line.
func (j *JSON) Add(line string) {
	if j.started {
		j.owed++
	}
	// A wrapped string goes on at the margin; one whose end was cut is followed by an indented member.
	if rest := strings.TrimLeft(line, " "); j.inString && rest != line && strings.IndexAny(rest, `"]}`) == 0 {
		j.endString()
	} else if j.inString {
		j.text = append(j.text, ' ')
	}
	for i := 0; i < len(line) && !j.Done() && !j.TooDeep(); i++ {
		switch c := line[i]; {
		case j.inString && c == '\\' && i+1 < len(line):
			j.text = append(j.text, c, line[i+1])
			i++
		case j.inString && c == '"':
			j.endString()
		case j.inString:
			j.text = append(j.text, c)
		case c == '"':
			j.inString, j.text = true, j.text[:0]
		case c == '[' && placeholder.MatchString(line[i:]):
			j.value([]byte("null"))
			i += len(placeholder.FindString(line[i:])) - 1
		case c == '{' || c == '[':
			j.begin(c)
		case c == '}' || c == ']':
			j.end(c)
		case c == ':':
			j.named = j.key != nil
		case c == ',':
			j.key, j.named = nil, false
		case c == '#' || strings.HasPrefix(line[i:], "//"):
			return
		case c != ' ' && c != '\t':
			length := strings.IndexAny(line[i:], `,]}"[{: `)
			if length < 0 {
				length = len(line) - i
			}
			if word := jsontext.Value(line[i : i+length]); word.IsValid() {
				j.value(word)
			} else if j.named {
				j.value([]byte("null"))
			}
			i += length - 1
		}
	}
}

func (j *JSON) inObject() bool { return len(j.open) > 0 && j.open[len(j.open)-1].closer == '}' }

func (j *JSON) endString() {
	quoted := jsontext.Value(`"` + string(j.text) + `"`)
	if !quoted.IsValid() {
		quoted, _ = jsontext.AppendQuote(nil, j.text) // it replaces what is not UTF-8
	}
	j.inString = false
	if j.inObject() && !j.named {
		j.key = quoted
	} else {
		j.value(quoted)
	}
}

func (j *JSON) value(text []byte) {
	if j.started && (j.Done() || j.inObject() && !j.named) {
		return
	}
	if last := len(j.open) - 1; last >= 0 {
		if j.open[last].filled {
			j.out = append(j.out, ',')
		}
		j.open[last].filled = true
	}
	j.out = append(j.out, strings.Repeat("\n", j.owed)...)
	j.owed = 0
	if j.inObject() {
		j.out = append(append(j.out, j.key...), ':')
	}
	j.out = append(j.out, text...)
	j.key = nil
	j.named = false
	j.started = true
}

func (j *JSON) begin(opener byte) {
	if j.inObject() && !j.named {
		j.key = []byte(`""`)
		j.named = true
	}
	j.value([]byte{opener})
	j.open = append(j.open, container{closer: opener + 2}) // in ASCII each closer is two after its opener
}

// end also closes what was left open inside.
func (j *JSON) end(closer byte) {
	j.key, j.named = nil, false
	for i := len(j.open) - 1; i >= 0; i-- {
		if j.open[i].closer == closer {
			j.closeTo(i)
			return
		}
	}
}

func (j *JSON) closeTo(depth int) {
	for len(j.open) > depth {
		j.out = append(j.out, j.open[len(j.open)-1].closer)
		j.open = j.open[:len(j.open)-1]
	}
}

// Close ends whatever is still open, and returns the value.
func (j *JSON) Close() []byte {
	if j.inString {
		j.endString()
	}
	j.closeTo(0)
	return j.out
}
