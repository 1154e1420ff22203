// Package yamlfile reads YAML that people wrote, in whatever encoding their
// editor chose, and keeps each value's place for error messages.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the largest file that is read.
const MaxBytes = 4 << 20

// A Place is a line in a file. Line 0 is the file as a whole.
type Place struct {
	File string
	Line int
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// An Error is a problem at a place.
type Error struct {
	Place
	Err error
}

func (e *Error) Error() string { return e.String() + ": " + e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

func errorAt(file string, line int, message string) error {
	return &Error{Place{file, line}, errors.New(message)}
}

// Read returns a file's documents that are not empty, with aliases expanded.
// name is how errors call the file.
func Read(file fs.File, name string) ([]*yaml.Node, error) {
	text, err := ReadText(file, name)
	if err != nil {
		return nil, err
	}
	return Parse([]byte(text), name)
}

// ReadText returns any text file as UTF-8, with plain line ends.
func ReadText(file fs.File, name string) (string, error) {
	raw, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return "", &Error{Place{File: name}, err}
	}
	text, err := Decode(raw, name)
	return string(text), err
}

// Parse is Read for a file in memory.
func Parse(raw []byte, name string) ([]*yaml.Node, error) {
	text, err := Decode(raw, name)
	if err != nil {
		return nil, err
	}
	var documents []*yaml.Node
	aliases := expander{file: name}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, syntaxError(name, text, err)
		}
		root, err := aliases.expand(document.Content[0], 0)
		if err != nil {
			return nil, err
		}
		if !IsNull(root) {
			documents = append(documents, root)
		}
	}
}

// Decode returns text as UTF-8, with plain line ends.
func Decode(raw []byte, name string) ([]byte, error) {
	if len(raw) > MaxBytes {
		return nil, errorAt(name, 0, "the file is over the limit of 4 MiB; move large data into an image or a volume")
	}
	var fallback transform.Transformer = transform.Nop
	// YAML starts with an ASCII character, which gives away UTF-16 that has no BOM.
	if len(raw) >= 2 && raw[0] != 0 && raw[1] == 0 {
		fallback = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	} else if len(raw) >= 2 && raw[0] == 0 && raw[1] != 0 {
		fallback = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(fallback), raw)
	if err != nil {
		return nil, &Error{Place{File: name}, err}
	}
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if !utf8.Valid(line) || bytes.ContainsFunc(line, func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' }) {
			return nil, errorAt(name, number, "this line is not plain text in UTF-8 or UTF-16; remove any control character and save the file as UTF-8")
		}
	}
	return text, nil
}

var (
	lineInError = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
	// What copying from a page or a chat leaves, and YAML's own message does not name.
	pasteMarks = []struct {
		pattern *regexp.Regexp
		fix     string
	}{
		{regexp.MustCompile("(?m)^```"), "is a Markdown fence; remove it"},
		{regexp.MustCompile(`(?m)^ *\t`), "is indented with a tab; use spaces"},
		{regexp.MustCompile(`(?m)(^ *|[:-])\x{A0}`), "has a no-break space; use a plain one"},
	}
)

func syntaxError(name string, text []byte, err error) error {
	match := lineInError.FindStringSubmatch(err.Error())
	if match == nil {
		return &Error{Place{File: name}, err}
	}
	line, _ := strconv.Atoi(match[1])
	hint := "check the indentation, and quote any value that holds `: ` or starts with punctuation"
	for _, mark := range pasteMarks {
		if at := mark.pattern.FindIndex(text); at != nil {
			hint = fmt.Sprintf("line %d %s", 1+bytes.Count(text[:at[0]], []byte("\n")), mark.fix)
			break
		}
	}
	return errorAt(name, max(line, 1), "not valid YAML: "+strings.TrimSpace(match[2])+"; "+hint)
}

// IsNull tells whether a node has no value.
func IsNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

// Entry returns the key and value at a path of keys, or nils.
func Entry(node *yaml.Node, path ...string) (key, value *yaml.Node) {
	for _, name := range path {
		if node == nil || node.Kind != yaml.MappingNode {
			return nil, nil
		}
		parent := node
		key, node = nil, nil
		for k, v := range Pairs(parent) {
			if k.Value == name {
				key, node = k, v
			}
		}
	}
	return key, node
}

// Pairs ranges over a mapping's keys and values.
func Pairs(mapping *yaml.Node) func(yield func(key, value *yaml.Node) bool) {
	return func(yield func(key, value *yaml.Node) bool) {
		for i := 0; i+1 < len(mapping.Content); i += 2 {
			if !yield(mapping.Content[i], mapping.Content[i+1]) {
				return
			}
		}
	}
}
