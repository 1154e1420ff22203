// Package hostlist reads Slurm's host ranges, such as gpu[01-04,09],login1.
package hostlist

import (
	"fmt"
	"strconv"
	"strings"
)

const mostHosts = 1 << 17

// Expand lists the hosts in order.
func Expand(list string) (hosts []string, err error) {
	depth, start := 0, 0
	for i, c := range list + "," {
		switch {
		case c == '[':
			depth++
		case c == ']':
			depth--
		case c == ',' && depth == 0:
			if i > start && err == nil {
				hosts, err = expand(hosts, "", list[start:i])
			}
			start = i + 1
		}
		if depth < 0 || depth > 1 {
			break
		}
	}
	if err == nil && depth != 0 {
		err = fmt.Errorf("its brackets do not match")
	}
	if err != nil {
		return nil, fmt.Errorf("%q is not a host list such as gpu[01-04,09]: %w", list, err)
	}
	return hosts, nil
}

func expand(hosts []string, done, rest string) (_ []string, err error) {
	prefix, rest, hasRange := strings.Cut(rest, "[")
	if !hasRange {
		if len(hosts) >= mostHosts {
			return nil, fmt.Errorf("it has over %d hosts", mostHosts)
		}
		return append(hosts, done+prefix), nil
	}
	ranges, rest, _ := strings.Cut(rest, "]")
	for span := range strings.SplitSeq(ranges, ",") {
		first, last, isSpan := strings.Cut(span, "-")
		if !isSpan {
			last = first
		}
		from, fromErr := strconv.ParseUint(first, 10, 32)
		to, toErr := strconv.ParseUint(last, 10, 32)
		if fromErr != nil || toErr != nil || from > to {
			return nil, fmt.Errorf("%q is not a rising range of numbers", span)
		}
		for n := from; n <= to; n++ {
			hosts, err = expand(hosts, fmt.Sprintf("%s%s%0*d", done, prefix, len(first), n), rest)
			if err != nil {
				return nil, err
			}
		}
	}
	return hosts, nil
}
