package condition

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/traits"
)

const mostShown = 8

// Show prints a value briefly.
func Show(value Value) string {
	if name, isObject := objectName(value); isObject {
		return name
	}
	list, ok := value.(traits.Lister)
	if !ok {
		if value.Type() == types.StringType {
			return fmt.Sprintf("%.200q", value.Value())
		}
		return fmt.Sprintf("%.200s", fmt.Sprint(value.Value()))
	}
	var items []string
	for it := list.Iterator(); it.HasNext() == types.True; {
		if len(items) == mostShown {
			items = append(items, fmt.Sprintf("... %v in all", list.Size()))
			break
		}
		items = append(items, Show(it.Next()))
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// ShowWhole prints a value with nothing left out: a list one item to a line, and a mapping as JSON.
func ShowWhole(value Value) string {
	if list, isList := value.(traits.Lister); isList && list.Size() != types.IntZero {
		var lines []string
		for it := list.Iterator(); it.HasNext() == types.True; {
			item := it.Next()
			name, isObject := objectName(item)
			if !isObject {
				name = ShowWhole(item)
			}
			lines = append(lines, name)
		}
		return strings.Join(lines, "\n")
	}
	if _, isMap := value.(traits.Mapper); isMap {
		if text, err := json.MarshalIndent(value.Value(), "", "  "); err == nil {
			return string(text)
		}
	}
	if text, isText := value.(types.String); isText {
		return string(text)
	}
	return Show(value)
}
