// Typecheck checks that the module and all that it imports would compile without cgo for other systems.
// It makes no machine code, which is most of the time of a build that starts with an empty cache.
//
//	go run ./scripts/typecheck windows/amd64 darwin/arm64
package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// listed is a package as go list describes it.
type listed struct {
	ImportPath, Dir string
	GoFiles, SFiles []string
	ImportMap       map[string]string
	DepOnly         bool
}

type importer func(path string) *types.Package

func (i importer) Import(path string) (*types.Package, error) { return i(path), nil }

func main() {
	log.SetFlags(0)
	for _, target := range os.Args[1:] {
		if err := checkTarget(target); err != nil {
			log.Fatalf("%s: %v", target, err)
		}
	}
}

func checkTarget(target string) error {
	system, processor, _ := strings.Cut(target, "/")
	list := exec.Command("go", "list", "-deps", "-json=ImportPath,Dir,GoFiles,SFiles,ImportMap,DepOnly", "./...")
	list.Env, list.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+processor), os.Stderr
	output, err := list.Output()
	if err != nil {
		return err
	}
	positions, checked := token.NewFileSet(), map[string]*types.Package{"unsafe": types.Unsafe}
	for packages := json.NewDecoder(bytes.NewReader(output)); packages.More(); { // each comes after its imports
		var p listed
		if err := packages.Decode(&p); err != nil {
			return err
		} else if p.ImportPath == "unsafe" {
			continue
		}
		files, err := p.parse(positions)
		if err != nil {
			return err
		}
		config := types.Config{
			Sizes:    types.SizesFor("gc", processor),
			Importer: importer(func(path string) *types.Package { return checked[cmp.Or(p.ImportMap[path], path)] }),
		}
		if checked[p.ImportPath], err = config.Check(p.ImportPath, positions, files, nil); err != nil {
			return err
		}
	}
	fmt.Printf("%s: %d packages\n", target, len(checked))
	return nil
}

// parse also refuses a function of ours whose assembly the target lacks, which go/types lets pass.
func (p listed) parse(positions *token.FileSet) (files []*ast.File, _ error) {
	for _, name := range p.GoFiles {
		file, err := parser.ParseFile(positions, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		for _, declaration := range file.Decls {
			if f, ok := declaration.(*ast.FuncDecl); ok && f.Body == nil && !p.DepOnly && len(p.SFiles) == 0 {
				return nil, fmt.Errorf("%s: %s has no body", positions.Position(f.Pos()), f.Name)
			}
		}
		files = append(files, file)
	}
	return files, nil
}
