package protobuf

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/lakesql/lakesql/formats/internal/option"
	"github.com/lakesql/lakesql/formats/internal/rows"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/sqlerr"
)

const textName = "schema"

// compileText resolves only the imports that are given or that come with protoc, so a schema cannot make us open a file.
func compileText(text string, imports []option.NamedText) ([]protoreflect.FileDescriptor, error) {
	texts := map[string]string{}
	for _, file := range append(imports, option.NamedText{Name: textName, Text: text}) {
		if texts[file.Name] = file.Text; bracketDepth(file.Text) > rows.MaxDepth {
			return nil, rows.ErrTooDeep
		}
	}
	resolve := protocompile.ResolverFunc(func(path string) (protocompile.SearchResult, error) {
		text, given := texts[path]
		if !given {
			return protocompile.SearchResult{}, fmt.Errorf("the import %q is not read: give descriptor_set_file what protoc --include_imports --descriptor_set_out writes", path)
		}
		return protocompile.SearchResult{Source: strings.NewReader(text)}, nil
	})
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(resolve), MaxParallelism: 1}
	files, err := compiler.Compile(context.Background(), textName)
	if err != nil {
		return nil, err
	}
	return []protoreflect.FileDescriptor{files[0]}, nil
}

// bracketDepth measures nesting before the compiler, which recurses without a bound, sees the text.
func bracketDepth(text string) (deepest int) {
	for depth, i := 0, 0; i < len(text); i++ {
		switch c, rest := text[i], text[i:]; {
		case c == '{' || c == '[' || c == '<':
			depth++
			deepest = max(deepest, depth)
		case c == '}' || c == ']' || c == '>':
			depth = max(0, depth-1)
		case c == '"' || c == '\'':
			for i++; i < len(text) && text[i] != c && text[i] != '\n'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case strings.HasPrefix(rest, "//"):
			comment, _, _ := strings.Cut(rest, "\n")
			i += len(comment)
		case strings.HasPrefix(rest, "/*"):
			comment, _, _ := strings.Cut(rest[2:], "*/")
			i += len(comment) + 3
		}
	}
	return deepest
}

func loadSet(data string) (files []protoreflect.FileDescriptor, _ error) {
	var set descriptorpb.FileDescriptorSet
	if err := proto.Unmarshal([]byte(data), &set); err != nil || len(set.GetFile()) == 0 {
		return nil, errors.New("the descriptor set is not what protoc --descriptor_set_out writes")
	}
	registry, err := protodesc.NewFiles(&set)
	if err != nil {
		return nil, fmt.Errorf("the descriptor set is not valid, or was written without --include_imports: %w", err)
	}
	for _, file := range set.GetFile() {
		found, err := registry.FindFileByPath(file.GetName())
		if err != nil {
			return nil, err
		}
		files = append(files, found)
	}
	return files, nil
}

// messageAt follows positions among a file's messages, and then among those nested in each.
func messageAt(file protoreflect.FileDescriptor, indexes []int64) (m protoreflect.MessageDescriptor, _ error) {
	messages := file.Messages()
	for _, at := range indexes {
		if at < 0 || at >= int64(messages.Len()) {
			return nil, sqlerr.New(sqlerr.Invalid, "the schema has no message at the index %v", indexes)
		}
		m = messages.Get(int(at))
		messages = m.Messages()
	}
	return m, nil
}

// findMessage takes a full name, a short one that only one message has, or none if there is only one message.
func findMessage(files []protoreflect.FileDescriptor, name string) (protoreflect.MessageDescriptor, error) {
	var all, matches []protoreflect.MessageDescriptor
	add := func(messages protoreflect.MessageDescriptors) {
		for i := range messages.Len() {
			if m := messages.Get(i); !m.IsMapEntry() {
				all = append(all, m)
			}
		}
	}
	for _, file := range files {
		add(file.Messages())
	}
	if name == "" {
		if len(all) != 1 {
			return nil, sqlerr.New(sqlerr.Invalid, "the schema has %d messages, so the option message must name one", len(all))
		}
		return all[0], nil
	}
	var names []string
	for i := 0; i < len(all); i++ {
		m := all[i]
		if string(m.FullName()) == strings.TrimPrefix(name, ".") {
			return m, nil
		} else if strings.HasSuffix(string(m.FullName()), "."+name) {
			matches = append(matches, m)
		}
		names = append(names, string(m.Name()), string(m.FullName()))
		add(m.Messages())
	}
	switch len(matches) {
	case 0:
		return nil, sqlerr.New(sqlerr.Invalid, "the schema has no message %q%s", name, suggest.Hint(name, names))
	case 1:
		return matches[0], nil
	}
	return nil, sqlerr.New(sqlerr.Invalid, "the message %q could be %s or %s", name, matches[0].FullName(), matches[1].FullName())
}
