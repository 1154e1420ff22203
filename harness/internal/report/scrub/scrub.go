// Package scrub takes secrets, and on request names, out of a run's files.
package scrub

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Redacted stands in for a secret. It is valid base64 too.
const Redacted = "REDACTED"

const (
	// A shorter value is removed only where it is declared: elsewhere it is more likely another word.
	shortestSecret = 6
	// A step's text is cut at this length in the history, perhaps in the middle of a secret.
	longestStep = 160
)

// A Scrubber surveys the scenario's files, learns from every file, and then cleans each.
type Scrubber struct {
	secrets map[string]bool
	// named has the names of the scenario's objects and images, which a replay needs.
	named map[string]bool
	// secretKeys and nameKeys are the parameters whose values end up in a secret's place, and in a name's.
	secretKeys, nameKeys map[string]bool
	// keywords are the keys and kinds in the scenario's files.
	keywords map[string]bool
	// removed has the origin of each value that was taken out.
	removed map[string]origin
	// aliases is nil unless names, hosts and addresses are replaced too.
	aliases *aliases

	// learning is set while a pass only takes note of what it would remove.
	learning bool
	// file is the name of the one in hand.
	file     string
	replacer *strings.Replacer
	// done has this pass's result for each short text, since a history repeats most.
	done map[string]string
}

// A File has a name that tells its format, and its content.
type File struct {
	Name string
	Text []byte
}

// New returns a scrubber that knows the names and the secrets in a scenario's files.
func New(scenario []File, anonymize bool) *Scrubber {
	s := &Scrubber{
		secrets: map[string]bool{}, named: map[string]bool{}, keywords: map[string]bool{}, removed: map[string]origin{},
		secretKeys: map[string]bool{}, nameKeys: map[string]bool{}, done: map[string]string{},
	}
	if anonymize {
		s.aliases = newAliases()
	}
	// A value can reach its place from `params`, through `with`, in a later file.
	const hops = 3
	for range hops {
		for _, file := range scenario {
			s.survey(file)
		}
	}
	for range hops {
		for _, file := range scenario {
			s.Learn(file)
		}
	}
	return s
}

// Learn notes a file's secrets, since another file may have them with no label.
func (s *Scrubber) Learn(file File) {
	s.beginPass(true)
	if IsCredentials(file) {
		s.file = file.Name
		s.noteRemoval(string(file.Text), "the whole file")
	}
	if credentialsName.MatchString(strings.ToLower(path.Base(file.Name))) && utf8.Valid(file.Text) {
		s.learnSecret(string(file.Text))
	}
	_, _ = s.rewrite(file) // Clean reports what goes wrong
}

// Clean returns a file without what was learnt, and without anything that looks like a secret. YAML and JSON stay valid.
func (s *Scrubber) Clean(file File) ([]byte, error) {
	s.beginPass(false)
	return s.rewrite(file)
}

// Text cleans a text that is no file, such as a file's name.
func (s *Scrubber) Text(text string) string {
	s.beginPass(false)
	return s.text(text)
}

// CleanValue returns a copy of a value that has a JSON form, cleaned as that form would be.
func CleanValue[T any](s *Scrubber, name string, value T) (clean T, err error) {
	text, err := json.Marshal(value)
	if err != nil {
		return clean, err
	}
	text, err = s.Clean(File{Name: name, Text: text})
	if err != nil {
		return clean, err
	}
	err = json.Unmarshal(text, &clean)
	return clean, err
}

// Holds tells whether a file that cannot be edited has a secret that was learnt.
func (s *Scrubber) Holds(file File) bool {
	return s.replaceKnown(string(file.Text)) != string(file.Text)
}

func (s *Scrubber) beginPass(learning bool) {
	if s.learning != learning {
		s.learning = learning
		clear(s.done)
	}
}

var (
	plainWords = regexp.MustCompile(`^[a-z][a-z.-]*$`)
	setting    = regexp.MustCompile(`^["']?[\w.-]+["']?\s*[:=]\s*["']?([^\s"']+?)["']?,?$`)
)

// learnSecret also knows the value line by line, in base64 either way, and as logs and URLs escape it.
func (s *Scrubber) learnSecret(value string) {
	forms := []string{value}
	if decoded, err := base64.StdEncoding.DecodeString(strings.TrimSpace(value)); err == nil && utf8.Valid(decoded) {
		forms = append(forms, string(decoded))
	}
	for _, form := range forms {
		if !s.know(form) {
			continue
		}
		for _, encoded := range []string{form, strings.TrimSpace(form), form + "\n"} {
			s.know(base64.StdEncoding.EncodeToString([]byte(encoded)))
		}
		quoted, _ := json.Marshal(form) // a string
		for _, escaped := range []string{string(quoted), strconv.Quote(form), url.QueryEscape(form), url.PathEscape(form)} {
			s.know(strings.Trim(escaped, `"`))
		}
		for line := range strings.Lines(form) {
			s.know(line)
			if match := setting.FindStringSubmatch(strings.TrimSpace(line)); match != nil && looksRandom(match[1]) {
				s.know(match[1])
			}
		}
	}
}

// know passes over what cannot be a secret, such as the user name `trainer` beside a Job of that name.
func (s *Scrubber) know(secret string) bool {
	secret = strings.TrimSpace(secret)
	if s.secrets[secret] {
		return true
	}
	if len(secret) < shortestSecret || strings.Contains(Redacted+"\n"+encodedRedacted+"\n", secret) || strings.Contains(vocabulary(), secret) || s.keywords[secret] {
		return false
	}
	if plainWords.MatchString(secret) {
		for name := range s.named {
			if strings.Contains(name, secret) {
				return false
			}
		}
	}
	s.secrets[secret] = true
	s.replacer = nil
	return true
}

func (s *Scrubber) replaceKnown(text string) string {
	if s.replacer == nil {
		var pairs []string
		for _, secret := range slices.SortedFunc(maps.Keys(s.secrets), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }) {
			pairs = append(pairs, secret, Redacted)
			for end := min(len(secret)-1, longestStep); end >= shortestSecret; end-- {
				pairs = append(pairs, secret[:end]+"}", Redacted+"}")
			}
		}
		s.replacer = strings.NewReplacer(pairs...)
	}
	return s.replacer.Replace(text)
}

func (s *Scrubber) text(text string) string {
	if clean, ok := s.done[text]; ok {
		return clean
	}
	clean := text
	if !s.learning {
		clean = s.replaceKnown(clean)
	}
	clean = s.replaceForms(clean)
	if isKubeconfig([]byte(clean)) {
		clean = Redacted
	}
	if s.aliases != nil && !s.learning {
		clean = s.aliases.replace(clean)
	}
	if len(text) < 4<<10 {
		s.done[text] = clean
	}
	return clean
}
