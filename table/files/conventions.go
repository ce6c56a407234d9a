package files

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lakesql/lakesql/formats"
)

// Conventions implements table.Divisible. The files that were inspected hold every clue that the deferred ones do.
func (t *fileTable) Conventions() string {
	t.listConventions.Do(func() {
		lines := map[string]bool{}
		for i := range t.members {
			if layout, ok := t.members[i].layout.(formats.Conventional); ok {
				for _, line := range layout.Conventions() {
					lines[line] = true
				}
			}
		}
		t.conventions = strings.Join(slices.Sorted(maps.Keys(lines)), "\n")
	})
	return t.conventions
}

// fullVersion adds the file's partition values, which depend on the folder from which it was listed, or its deletes.
func (f *file) fullVersion() string {
	version := []byte(f.Version)
	if f.logged != nil && f.Version != "" {
		version = append(version, "/"+f.logged.Version...)
	}
	for _, p := range f.partitions {
		if f.Version != "" && f.tagged { // a tag may hold any text
			version = appendText(append(version, "/"+p.key+"="...), strconv.FormatBool(p.null)+p.text)
		} else if f.Version != "" {
			version = append(version, "/"+p.key+"="+p.text...)
		}
	}
	return string(version)
}
