package main

import (
	"log"
	"os"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	if err := os.Chdir("../.."); err != nil { // where the README's reader stands
		log.Fatal(err)
	}
	m.Run()
}

func Example() {
	main()
	// Output: 3 requests failed
}

func TestTheREADMEShowsThisProgram(t *testing.T) {
	source, err := os.ReadFile("examples/first/main.go")
	if err != nil {
		t.Fatal(err)
	}
	_, body, _ := strings.Cut(string(source), "func main() {")
	block := "```go" + strings.ReplaceAll(strings.TrimSuffix(body, "}\n"), "\n\t", "\n") + "```\n"
	if readme, err := os.ReadFile("README.md"); err != nil || !strings.Contains(string(readme), block) {
		t.Errorf("README.md lacks this block (%v):\n%s", err, block)
	}
}
