package record

import "strconv"

// Clues implements formats.Conventional.
func (l *Flat) Clues() (lines []string) {
	for i := range l.evidence {
		lines = append(lines, l.Names[i]+" "+l.evidence[i].Clue())
	}
	return lines
}

// Conventions implements formats.Conventional.
func (l *Flat) Conventions() (lines []string) {
	if l.ofMessages { // the first of them chose it for all
		lines = append(lines, "width "+strconv.Itoa(l.Width))
	}
	for i := range l.readings {
		if convention := l.readings[i].Convention(); convention != "" {
			lines = append(lines, l.Names[i]+" "+convention)
		}
	}
	return lines
}
