package paste

import (
	"html"
	"regexp"
	"strings"
	"unicode/utf8"
)

// A Line is plain text, with no quote marks before it and no space after it.
type Line struct {
	Text   string
	Number int
	// Bulk stands for a large JSON value, which is to be taken with Read.
	Bulk bool
}

// Trimmed is the text without its indentation.
func (l Line) Trimmed() string { return strings.TrimLeft(l.Text, " ") }

// Indent counts the spaces before the text.
func (l Line) Indent() int { return len(l.Text) - len(l.Trimmed()) }

// Blank tells whether it has no text.
func (l Line) Blank() bool { return l.Text == "" }

var elision = regexp.MustCompile(`^(?:- )?[\[<(]? ?(?:\.{3,}|…|(?i:snip\w*|redacted|removed|omitted|truncated|cut))[^:]{0,60}$`)

// Elision tells whether the line stands for lines that someone cut out.
func (l Line) Elision() bool { return len(l.Trimmed()) < 80 && elision.MatchString(l.Trimmed()) }

// No mail client wraps narrower than this.
const narrowestWrap = 58

// MayContinue tells whether the line's first word could have been pushed off the end of the one before.
func (l Line) MayContinue(before Line) bool {
	word, _, _ := strings.Cut(l.Trimmed(), " ")
	return !l.Blank() && len(before.Text)+len(word) >= narrowestWrap
}

var (
	escapeCode = regexp.MustCompile(`(?:\x1b|\^\[|\\u001b|\\x1b|\\033|#033|␛|\x{fffd})\[[0-9;?]*[A-Za-z]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)`)
	quoteMarks = regexp.MustCompile(`^ {0,8}>(?: ?>)* ?`)
	entity     = regexp.MustCompile(`&(?:quot|lt|gt|nbsp|#3[49]|#x27);`)
	oddSpaces  = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "\ufeff", "", "\u200b", "", "\x00", "")
)

func clean(text string) string {
	if !plain(text) {
		text = oddSpaces.Replace(strings.ToValidUTF8(strings.ReplaceAll(text, "\xa0\xa0", "  "), "\ufffd"))
		text = escapeCode.ReplaceAllString(text, "")
	} else if strings.Contains(text, "^[[") || strings.Contains(text, "033[") || strings.Contains(text, "1b[") {
		text = escapeCode.ReplaceAllString(text, "")
	}
	if strings.Contains(text, "&") && entity.MatchString(text) {
		text = oddSpaces.Replace(html.UnescapeString(text))
	}
	if strings.HasPrefix(strings.TrimLeft(text, " "), ">") {
		text = quoteMarks.ReplaceAllString(text, "")
	}
	return strings.TrimRight(strings.ReplaceAll(text, "\t", "  "), " \r")
}

func plain(text string) bool {
	for i := range len(text) {
		if c := text[i]; c >= utf8.RuneSelf || c == 0x1b || c == 0 {
			return false
		}
	}
	return true
}
