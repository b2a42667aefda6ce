package main

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// printers are the functions through which commands print JSON, with the place of the argument that holds it.
var printers = map[string]int{"PrintJSON": 1, "PrintResult": 1, "show": 1, "conclude": 1, "Encode": 0}

// TestEveryJSONFieldIsDocumented wants, for each type that a command prints, one section of scripting.md with all its fields.
func TestEveryJSONFieldIsDocumented(t *testing.T) {
	sections := strings.Split(read(t, docs+"scripting.md"), "\n#")
	seen := map[string]bool{}
	for place, printed := range printedTypes(t) {
		fields := map[string]bool{}
		addFields(fields, printed)
		maps.Copy(seen, fields)
		missing := slices.Sorted(maps.Keys(fields))
		for _, section := range sections {
			lacking := slices.DeleteFunc(slices.Sorted(maps.Keys(fields)), func(f string) bool { return strings.Contains(section, "`"+f+"`") })
			if len(lacking) < len(missing) {
				missing = lacking
			}
		}
		if len(missing) > 0 {
			t.Errorf("%s prints %s, and scripting.md lacks its %q", place, printed, missing)
		}
	}
	// One field for each way of printing, lest a renamed function empty this test.
	for _, field := range []string{"timed_out", "per_hour", "paused_jobs", "agrees", "working_directories"} {
		if !seen[field] {
			t.Errorf("no command was seen to print %s; bring printers up to date", field)
		}
	}
}

func addFields(fields map[string]bool, t types.Type) {
	if types.NewMethodSet(t).Lookup(nil, "MarshalJSON") != nil {
		return
	}
	switch t := t.Underlying().(type) {
	case interface{ Elem() types.Type }:
		addFields(fields, t.Elem())
	case *types.Struct:
		for i := range t.NumFields() {
			field := t.Field(i)
			name, _, _ := strings.Cut(reflect.StructTag(t.Tag(i)).Get("json"), ",")
			switch {
			case name == "-", !field.Exported() && !field.Embedded():
				continue
			case name != "":
				fields[name] = true
			case !field.Embedded():
				fields[field.Name()] = true
			}
			addFields(fields, field.Type())
		}
	}
}

// printedTypes type-checks the commands, and returns what they give to printers and lists, by place in the source.
func printedTypes(t *testing.T) map[string]types.Type {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	listing, err := exec.Command("go", "list", "-trimpath", "-export", "-deps", "-json=ImportPath,Dir,GoFiles,Export", "..", "../crsctl", "../crsprod").Output()
	must(err)
	files, exports, printed := token.NewFileSet(), map[string]string{}, map[string]types.Type{}
	checker := types.Config{Importer: importer.ForCompiler(files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })}
	for list := json.NewDecoder(bytes.NewReader(listing)); list.More(); { // a package comes after those that it imports
		var pkg struct {
			ImportPath, Dir, Export string
			GoFiles                 []string
		}
		must(list.Decode(&pkg))
		if exports[pkg.ImportPath] = pkg.Export; !strings.HasPrefix(pkg.ImportPath, "crs/internal/cli") {
			continue
		}
		var sources []*ast.File
		for _, name := range pkg.GoFiles {
			source, err := parser.ParseFile(files, filepath.Join(pkg.Dir, name), nil, 0)
			must(err)
			sources = append(sources, source)
		}
		info := types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Instances: map[*ast.Ident]types.Instance{}}
		_, err := checker.Check(pkg.ImportPath, files, sources, &info)
		must(err)
		for name, instance := range info.Instances {
			if name.Name == "NewList" {
				printed[files.Position(name.Pos()).String()] = instance.TypeArgs.At(0)
			}
		}
		for expr := range info.Types {
			if call, ok := expr.(*ast.CallExpr); ok {
				name := types.ExprString(call.Fun)
				if i, ok := printers[name[strings.LastIndex(name, ".")+1:]]; ok && i < len(call.Args) {
					printed[files.Position(call.Pos()).String()] = info.TypeOf(call.Args[i])
				}
			}
		}
	}
	return printed
}
