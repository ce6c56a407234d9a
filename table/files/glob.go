package files

import (
	"path"
	"slices"
	"strings"
)

const (
	wildcards = "*?["
	anyDepth  = "**"
)

// glob is a pattern's segments. A walk tracks, for each folder, the positions
// of the segments that its entries may match: after ** there can be several.
type glob []string

// splitGlob parts a URI into the folder before its first wildcard and a glob, which
// is nil if there is no wildcard. The first literal bytes are never a pattern.
func splitGlob(uri string, literal int) (folder string, g glob) {
	at := strings.IndexAny(uri[literal:], wildcards)
	if at < 0 {
		return uri, nil
	}
	slash := strings.LastIndexByte(uri[:literal+at], '/')
	if slash < 0 {
		return uri, nil
	}
	if folder = uri[:slash]; folder == "" || strings.HasSuffix(folder, ":") {
		folder += "/" // a root
	}
	return folder, strings.Split(uri[slash+1:], "/")
}

// reach adds a position, and those that follow if ** matches no folder.
func (g glob) reach(positions []int, i int) []int {
	for ; i < len(g) && !slices.Contains(positions, i); i++ {
		if positions = append(positions, i); g[i] != anyDepth {
			break
		}
	}
	return positions
}

// enter returns the positions that apply inside a subfolder.
func (g glob) enter(positions []int, name string) []int {
	var inside []int
	for _, i := range positions {
		if matchSegment(g[i], name, true) {
			if g[i] != anyDepth {
				i++
			}
			inside = g.reach(inside, i)
		}
	}
	return inside
}

// entersAny reports whether a subfolder is entered whatever its name, unless that hides it.
func (g glob) entersAny(positions []int) bool {
	return slices.ContainsFunc(positions, func(i int) bool { return g[i] == anyDepth || g[i] == "*" && i < len(g)-1 })
}

func (g glob) matchesFile(positions []int, name string) bool {
	last := len(g) - 1
	if !slices.Contains(positions, last) || !matchSegment(g[last], name, false) {
		return false
	}
	return !strings.HasSuffix(g[last], "*") || !isStray(name)
}

// prefix returns what every name that matches at the positions starts with.
func (g glob) prefix(positions []int) string {
	if len(positions) != 1 {
		return ""
	}
	segment := g[positions[0]]
	if at := strings.IndexAny(segment, wildcards); at >= 0 {
		return segment[:at]
	}
	return segment
}

// takesAllBelow reports whether most that lies under the matching subfolders is wanted, so that one deep listing is best.
func (g glob) takesAllBelow(positions []int) bool {
	if len(positions) != 1 || g[positions[0]] == anyDepth {
		return true
	}
	folders := g[positions[0] : len(g)-1]
	return len(folders) > 0 && !slices.ContainsFunc(folders, func(segment string) bool { return !strings.HasSuffix(segment, "*") })
}

var matchSyntax = strings.NewReplacer(`\`, `\\`, "[!", "[^")

// matchSegment matches a hidden name only by a pattern that spells out its first character.
func matchSegment(pattern, name string, folder bool) bool {
	if name == "." || name == ".." {
		return false // an object's key can hold these, and a server may follow them
	}
	if pattern == name {
		return true
	}
	if isHidden(name, folder) && (name == "" || !strings.HasPrefix(pattern, name[:1])) {
		return false
	}
	if pattern == "*" || pattern == anyDepth {
		return true
	}
	matched, _ := path.Match(matchSyntax.Replace(pattern), name) // a malformed pattern matches only itself
	return matched
}
