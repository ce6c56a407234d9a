package files

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lakesql/lakesql/predicate"
	"github.com/lakesql/lakesql/vector"
)

// maxSpellings bounds the names that are worked out for one level of folders.
const maxSpellings = 512

// route says which of a template's folders a statement needs.
//
// admits alone decides that. Spelling out names only saves asking for them: every folder that it would admit has one of them.
type route struct {
	*template
	options *options
	hints   []Hint // on the template's fields
	// filed holds the times at which a wanted row can have been filed.
	filed windows
	// days and years enclose what the hints allow of {date} and {year}.
	days, years windows
}

func newRoute(o *options, hints []Hint, zone *time.Location) *route {
	r := &route{template: o.template, options: o, filed: unbounded, days: unbounded, years: unbounded}
	r.hints = slices.DeleteFunc(slices.Clone(hints), func(h Hint) bool { return !r.has(strings.ToLower(h.Column)) })
	if o.kindOf("date") == vector.Date {
		r.days = windowsOf(r.hints, "date", placeNearDay)
	}
	if o.kindOf("year") == vector.Int64 {
		r.years = windowsOf(r.hints, "year", placeInteger)
	}
	if o.timeColumn == "" {
		return r
	}
	kind := vector.Null
	if at := vector.FindField(o.declared, o.timeColumn); at >= 0 {
		kind = o.declared[at].Type.Kind
	}
	r.filed = slices.Clone(windowsOf(hints, o.timeColumn, placeInTime(kind, zone)))
	for i := range r.filed {
		r.filed[i].high = min(r.filed[i].high+o.lateness.Microseconds(), farthest)
	}
	r.filed = merged(r.filed)
	return r
}

// admits reports whether wanted rows may lie below a folder with these fields.
func (r *route) admits(partitions []partition) bool {
	for i := range partitions {
		if !r.allows(&partitions[i]) {
			return false
		}
	}
	return r.filed.touch(periodOf(partitions))
}

// allows judges one field. Its type is known, unlike that of a key=value folder without a template.
func (r *route) allows(p *partition) bool {
	kind, typed := r.options.kindOf(p.key), readValue(p.text)
	if p.null || p.text == spelledNull && kind != vector.Varchar {
		// Only rows that have no time are filed under a NULL time.
		return (!isTimeField(p.key) || r.filed.cover(unbounded[0])) && !slices.ContainsFunc(r.hints, func(h Hint) bool { return h.rulesOut(p) })
	}
	if p.key == "year" && !r.years.touch(window{typed.Int, typed.Int}) || p.key == "date" && !r.days.touch(periodOf([]partition{*p})) {
		return false
	}
	value, err := p.value(kind) // one that is not of its type is kept, to be reported
	return err != nil || !slices.ContainsFunc(r.hints, func(h Hint) bool { return strings.EqualFold(h.Column, p.name) && fails(&h.Predicate, value, typed) })
}

// takesAllBelow reports whether no hint can rule out a folder below one that is admitted.
func (r *route) takesAllBelow(partitions []partition) bool {
	isOpen := func(name string) bool { return findPartition(partitions, strings.ToLower(name)) == nil }
	return !slices.ContainsFunc(r.hints, func(h Hint) bool { return isOpen(h.Column) }) &&
		(r.filed.cover(periodOf(partitions)) || !slices.ContainsFunc(r.fields, func(name string) bool { return isOpen(name) && isTimeField(strings.ToLower(name)) }))
}

// spell returns the names that the admitted subfolders may have if whole, and otherwise what their names may start with.
func (r *route) spell(s *segment, parent []partition) (names []string, whole bool) {
	names, fields := []string{""}, [][]partition{parent}
	for _, p := range s.parts {
		if p.name == "" {
			for i := range names {
				names[i] += p.literal
			}
			continue
		}
		texts, known := r.textsOf(s, p, parent)
		if !known {
			return names, false
		}
		var longer []string
		var longerFields [][]partition
		for i, name := range names {
			for _, text := range texts {
				if with := append(slices.Clip(fields[i]), partition{name: p.name, key: p.key, text: text, null: s.hive && text == hiveNull}); r.admits(with) {
					longer, longerFields = append(longer, name+text), append(longerFields, with)
				}
			}
			if len(longer) > maxSpellings {
				return names, false
			}
		}
		names, fields = longer, longerFields
	}
	slices.Sort(names)
	return slices.Compact(names), true
}

// textsOf returns, if they are few, all the ways in which a folder's name can give a field a wanted value.
func (r *route) textsOf(s *segment, p part, parent []partition) (texts []string, known bool) {
	kind := r.options.kindOf(p.key)
	if !isTimeField(p.key) {
		for i := 0; kind == vector.Varchar && !known && i < len(r.hints); i++ {
			if strings.EqualFold(r.hints[i].Column, p.name) {
				texts, known = equalTexts(&r.hints[i].Predicate)
			}
		}
		// Other text may be escaped, or stand for bytes that are no UTF-8.
		return texts, known && !slices.ContainsFunc(texts, func(text string) bool { return !plainText.MatchString(text) })
	}
	if s.hive {
		texts = append(texts, hiveNull)
	}
	switch p.key {
	case "date":
		for _, w := range r.filed.intersect(windows{periodOf(parent)}).intersect(r.days) {
			for day := time.UnixMicro(w.low).UTC().Truncate(24 * time.Hour); day.UnixMicro() <= w.high && len(texts) <= maxSpellings; day = day.AddDate(0, 0, 1) {
				texts = append(texts, day.Format(time.DateOnly))
			}
		}
	case "year":
		var years windows
		for _, w := range r.filed {
			years = append(years, window{int64(time.UnixMicro(w.low).UTC().Year()), int64(time.UnixMicro(w.high).UTC().Year())})
		}
		for _, w := range merged(years).intersect(windows{{0, 9999}}).intersect(r.years) {
			for year := w.low; year <= w.high && len(texts) <= maxSpellings; year++ {
				texts = append(texts, fmt.Sprintf("%04d", year))
			}
		}
	default:
		for n := timeFields[p.key].first; n <= timeFields[p.key].last; n++ {
			if texts = append(texts, fmt.Sprintf("%02d", n)); n < 10 && !p.padded {
				texts = append(texts, strconv.FormatInt(n, 10))
			}
		}
	}
	return texts, len(texts) <= maxSpellings
}

// equalTexts returns the values that a text column must be among to pass e.
func equalTexts(e *predicate.Expr) (texts []string, known bool) {
	switch e.Op {
	case predicate.Equal, predicate.In:
		for _, v := range e.Values {
			if texts = append(texts, v.Str); v.Type.Kind != vector.Varchar {
				return nil, false
			}
		}
	case predicate.Or:
		for i := range e.Args {
			more, known := equalTexts(&e.Args[i])
			if texts = append(texts, more...); !known {
				return nil, false
			}
		}
	default:
		return nil, false
	}
	return texts, true
}
