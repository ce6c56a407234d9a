package function

import (
	"strings"
	"testing"
	"unicode"
)

func TestEveryCharacterChangesCaseAsUnicodeSays(t *testing.T) {
	var text strings.Builder
	for c := range rune(0x1f000) {
		text.WriteRune(c)
		text.WriteString(strings.Repeat("aZ@[`{", int(c)%7*int(c%97/96)*5))
	}
	text.WriteString("\xff\xc3 End")
	for to, want := range map[int]string{unicode.UpperCase: strings.ToUpper(text.String()), unicode.LowerCase: strings.ToLower(text.String())} {
		if got := string(appendCased([]byte("kEpt"), text.String(), to)); got != "kEpt"+want {
			t.Errorf("case %d differs from package strings", to)
		}
	}
}
