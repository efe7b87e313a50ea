// Typecheck reports whether the packages below the working directory would
// compile for the platform in GOOS and GOARCH.
//
// `go build` and `go vet` compile every dependency first, which takes minutes
// for each platform. This reads only their declarations, and takes seconds.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
)

// A listed package is one record of `go list -json`.
type listed struct {
	ImportPath string
	Dir        string
	GoFiles    []string
	ImportMap  map[string]string
	DepOnly    bool
}

type importer func(path string) (*types.Package, error)

func (f importer) Import(path string) (*types.Package, error) { return f(path) }

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run() error {
	list := exec.Command("go", "list", "-deps", "-json=ImportPath,Dir,GoFiles,ImportMap,DepOnly", "./...")
	list.Stderr = os.Stderr
	out, err := list.Output()
	if err != nil {
		return fmt.Errorf("go list: %w", err)
	}
	checked := map[string]*types.Package{"unsafe": types.Unsafe}
	fset := token.NewFileSet()
	// A package is listed after those that it imports.
	for records := json.NewDecoder(bytes.NewReader(out)); records.More(); {
		var p listed
		if err := records.Decode(&p); err != nil {
			return fmt.Errorf("go list: %w", err)
		}
		if checked[p.ImportPath] != nil {
			continue
		}
		if checked[p.ImportPath], err = check(fset, p, checked); err != nil {
			return err
		}
	}
	return nil
}

func check(fset *token.FileSet, p listed, checked map[string]*types.Package) (*types.Package, error) {
	var files []*ast.File
	for _, name := range p.GoFiles {
		file, err := parser.ParseFile(fset, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	var problems []error
	config := types.Config{
		IgnoreFuncBodies: p.DepOnly,
		Sizes:            types.SizesFor("gc", build.Default.GOARCH),
		Error:            func(err error) { problems = append(problems, err) },
		Importer: importer(func(path string) (*types.Package, error) {
			if vendored, ok := p.ImportMap[path]; ok {
				path = vendored
			}
			return checked[path], nil
		}),
	}
	pkg, _ := config.Check(p.ImportPath, fset, files, nil) // its error is the first of the problems
	return pkg, errors.Join(problems...)
}
