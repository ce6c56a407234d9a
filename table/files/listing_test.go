package files

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

func TestTableNames(t *testing.T) {
	files := contentsByName{
		"orders.fake.gz": numbered(1), "logs/a.fake": numbered(2), "Sales 2024.Q1.FAKE": numbered(3),
		"spark.parquet/part-0.snappy.parquet": parquetNumbers(4, 4), "twin.fake": numbered(5), "twin/a.fake": numbered(6),
		"README.md": []byte("FAKE"), "_state/a.fake": numbered(7), ".hidden.fake": numbered(8), "bare/_SUCCESS": {},
	}
	everywhere(t, files, func(t *testing.T, s *site) {
		names, err := s.lake.Tables(t.Context(), s.begin(), 0)
		must(t, err)
		same(t, "tables", strings.Join(names, "|"), "Sales 2024.Q1|bare|logs|orders|spark|twin")
		for name, want := range map[string]string{"orders": "1", "LOGS": "2", "sales 2024.q1": "3", "spark": "4", "twin.fake": "5"} {
			same(t, name, s.read(Ref{Name: name}, "n"), want)
		}
		_, err = s.tryRead(Ref{Name: "twin"}, "n")
		wantError(t, err, sqlerr.Invalid, `"twin.fake"`, `"twin/"`)
		_, err = s.tryRead(Ref{Name: "ordrs"}, "n")
		wantError(t, err, sqlerr.UnknownTable, `did you mean "orders"`)
		_, err = s.tryRead(Ref{Name: "bare"}, "n")
		wantError(t, err, sqlerr.NotFound, "lake/bare")
		for _, name := range []string{"_state", "../lake/logs", "logs/a"} {
			_, err = s.tryRead(Ref{Name: name}, "n")
			wantError(t, err, sqlerr.UnknownTable)
		}
	})
}

func TestPartitionedLocationIsOneTable(t *testing.T) {
	everywhere(t, contentsByName{"p=1/a.fake": numbered(1), "p=2/a.fake": numbered(2)}, func(t *testing.T, s *site) {
		names, err := s.lake.Tables(t.Context(), s.begin(), 0)
		must(t, err)
		same(t, "tables", fmt.Sprint(names), "[lake]")
		same(t, "rows", s.read(Ref{Name: "lake"}, "*"), "1,1 2,2")
	})
}

func TestLocationThatIsAFile(t *testing.T) {
	disk := onDisk(t, contentsByName{"one.fake": numbered(1)})
	s := newSite(t, Config{Location: disk.lake.root + "/one.fake"})
	same(t, "rows", s.read(Ref{Name: "one"}, "n"), "1")
}

func TestPaths(t *testing.T) {
	files := contentsByName{
		"d/a.fake": numbered(1), "d/b.fake": numbered(2), "d/x/c.fake": numbered(3), "d/x/y/d.fake": numbered(4), "d/z/e": numbered(5),
		"d/_SUCCESS": {}, "d/.a.fake.crc": numbered(90), "d/_temporary/0/f.fake": numbered(91), "d/g.fake.tmp": numbered(92),
		"d/x_$folder$": {}, "d/marker": {}, "d/notes.rst": []byte("some words"),
		"report [1].fake": numbered(6), "report 1.fake": numbered(7), "v[1]/a.fake": numbered(8), "v1/a.fake": numbered(9),
	}
	everywhere(t, files, func(t *testing.T, s *site) {
		for path, want := range map[string]string{
			"d/a.fake": "1", "./d/x/../b.fake": "2", s.lake.root + "/d/a.fake": "1",
			"d": "1 2 3 4 5", "d/": "1 2 3 4 5", "d/**": "1 2 3 4 5",
			"d/*": "1 2", "d/?.fake": "1 2", "d/[!a].fake": "2", "d/*/*.fake": "3", "*/x/c.fake": "3",
			"d/**/*.fake": "1 2 3 4", "**/y/*": "4", "d/**/**/d.fake": "4", "d/[xz]": "3 4 5",
			"d/_temporary/*/*.fake": "91", "d/_t*/*/*": "91", "d/*.tmp": "92",
			"report [1].fake": "6", "report [0-5].fake": "7", "v[1]/*.fake": "8", "v[1]": "8",
		} {
			same(t, path, s.read(paths(path), "n"), want)
		}
		same(t, "a list keeps its order", s.read(paths("d/b.fake", "d/x", "d/a.fake"), "n"), "2 3 4 1")
		s.read(paths("d"), "n")
		if warnings := s.meter.Warnings(); len(warnings) != 1 || !strings.Contains(warnings[0], "d/notes.rst") {
			t.Errorf("warnings: %q", warnings)
		}
		for _, path := range []string{"nothing.fake", "d/*.orc", "no/such/**", "d/a.fake/b", "d/[", "d/a"} {
			_, err := s.tryRead(paths("d/a.fake", path), "n")
			wantError(t, err, sqlerr.NotFound, path)
		}
		_, err := s.tryRead(paths("d/notes.rst"), "n")
		wantError(t, err, sqlerr.Unsupported, "d/notes.rst", "format")
	})
}

func TestFolderThatLooksLikeAnObject(t *testing.T) {
	s, store := onFakeStore(t, contentsByName{"marked": {}, "marked/a.fake": numbered(1), "guarded/a.fake": numbered(2)})
	same(t, "behind an empty marker", s.read(paths("marked"), "n"), "1")
	store.failAt, store.fault = store.calls+1, func() error { return sqlerr.New(sqlerr.Denied, "refused") }
	same(t, "where only keys below it are allowed", s.read(paths("guarded"), "n"), "2")
	store.failAt = store.calls + 1
	_, err := s.tryRead(paths("absent"), "n")
	wantError(t, err, sqlerr.Denied, "absent")
	same(t, "remote", s.open(paths("marked")).Remote(), true)
}

func TestAwkwardNames(t *testing.T) {
	names := []string{"a b", "a+b", "a%20b", "100%", "a&b=c#d", "日本語", "a'b"}
	if runtime.GOOS != "windows" {
		names = append(names, "12:30", "why?", "tab\there", `back\slash`)
	}
	files := contentsByName{}
	for i, name := range names {
		files["t/"+name+"/"+name+".fake"] = numbered(i)
	}
	everywhere(t, files, func(t *testing.T, s *site) {
		for i, name := range names {
			want := fmt.Sprintf("%d,%s/t/%s/%[3]s.fake", i, s.lake.root, name)
			for _, path := range []string{"t/" + name + "/" + name + ".fake", "t/" + name, "t/" + name + "/*.fake", "t/*/" + name + ".f*"} {
				same(t, path, s.read(paths(path), "n _file"), want)
			}
		}
	})
}

func TestOptions(t *testing.T) {
	s := onMount(t, contentsByName{"t/p=1/a.fake": numbered(1), "t/p=1/b.parquet": parquetNumbers(2, 2), "odd.parquet": numbered(3)})
	yes, no, text := vector.BoolValue(true), vector.BoolValue(false), vector.StringValue
	read := func(path string, options formats.Options) (string, error) {
		return s.tryRead(Ref{Paths: []string{path}, Options: options}, "*")
	}
	for _, c := range []struct {
		path    string
		options formats.Options
		want    string
	}{
		{"t", formats.Options{"union_by_name": yes, "hive_partitioning": vector.IntValue(1)}, "1,1 2,1"},
		{"t", formats.Options{"hive_partitioning": no}, "1 2"},
		{"t", formats.Options{"twice": yes, "binary_as_string": yes}, "1,1 1,1 2,1"},
		{"t", formats.Options{"format": text("Parquet")}, "2,1"},
		{"odd.parquet", formats.Options{"format": text("fake"), "filename": yes}, "3,mem://data/lake/odd.parquet"},
	} {
		got, err := read(c.path, c.options)
		must(t, err)
		same(t, fmt.Sprint(c.options), got, c.want)
	}
	for mention, options := range map[string]formats.Options{
		"thrice": {"thrice": yes}, `did you mean "parquet"`: {"format": text("parket")},
		"hive_partitioning": {"hive_partitioning": text("maybe")}, `"n" already`: {"filename": text("n")}, "struct": {"hive_types": yes},
	} {
		_, err := read("t", options)
		wantError(t, err, sqlerr.Invalid, mention)
	}
}

func TestLakeChecksItsConfig(t *testing.T) {
	for _, name := range []string{"region", "endpoint", "path_style", "profile", "role_arn", "requester_pays", "anonymous"} {
		same(t, name, IsSourceOption(name), true)
	}
	same(t, "cache", IsSourceOption("cache"), false)
	_, err := NewLake(Config{SourceOptions: map[string]string{"path_style": "perhaps"}})
	wantError(t, err, sqlerr.Invalid, "path_style")
	_, err = NewLake(Config{Location: "gopher://user:hunter2@host/x"})
	wantError(t, err, sqlerr.Unsupported, "gopher")
	same(t, "the error shows the password", strings.Contains(err.Error(), "hunter2"), false)
}

func link(t *testing.T, target, name string) {
	if err := os.Symlink(target, name); err != nil {
		t.Skipf("no symbolic links here: %v", err)
	}
}

func TestLinks(t *testing.T) {
	s := onDisk(t, contentsByName{"t/a/1.fake": numbered(1), "u/2.fake": numbered(2)})
	root := s.lake.root
	link(t, "../u", root+"/t/b")
	link(t, "../t", root+"/u/back")
	link(t, "..", root+"/t/a/up")
	link(t, "nowhere", root+"/t/dangling.fake")
	link(t, "u/2.fake", root+"/alias.fake")
	link(t, "t/a", root+"/folder")
	same(t, "circles end", s.read(Ref{Name: "t", Confine: true}, "n"), "1 2")
	same(t, "a link to a file", s.read(Ref{Name: "alias", Confine: true}, "n"), "2")
	names, err := s.lake.Tables(t.Context(), s.begin(), 0)
	must(t, err)
	same(t, "tables", fmt.Sprint(names), "[alias folder t u]")
}

func TestConfine(t *testing.T) {
	s := onDisk(t, contentsByName{"in/a.fake": numbered(1), "t/a.fake": numbered(1), "../out/s.fake": numbered(2), "../lake2/s.fake": numbered(2)})
	root, out := s.lake.root, filepath.Join(s.lake.root, "../out")
	link(t, out, root+"/folder")
	link(t, out+"/s.fake", root+"/file.fake")
	link(t, out+"/s.fake", root+"/t/b.fake")
	for _, ref := range []Ref{
		paths("../out/s.fake"), paths("in/../../out"), paths(out), paths("file://" + filepath.ToSlash(out)), paths(root + "2/s.fake"),
		paths("../*/s.fake"), paths("folder/s.fake"), paths("folder/*"), paths("f*/s.fake"), paths("*.fake"), paths("t"),
		{Name: "folder"}, {Name: "file"}, {Name: "t"},
	} {
		if rows := s.read(ref, "n"); !strings.Contains(rows, "2") {
			t.Errorf("%v does not reach outside: %s", ref, rows)
		}
		ref.Confine = true
		_, err := s.tryRead(ref, "n")
		wantError(t, err, sqlerr.Denied, "confine")
	}
	for _, path := range []string{"../out/missing.fake", "folder/missing.fake", "unserved://bucket/a.fake"} {
		_, err := s.tryRead(Ref{Paths: []string{path}, Confine: true}, "n")
		wantError(t, err, sqlerr.Denied, "confine")
	}
	link(t, root, root+"-link")
	linked := newSite(t, Config{Location: root + "-link"})
	same(t, "inside a location that is a link", linked.read(Ref{Paths: []string{"t/../in/*"}, Confine: true}, "n"), "1")

	remote, store := onFakeStore(t, contentsByName{"../secret.fake": numbered(2), "a.fake": numbered(1)})
	for path, code := range map[string]sqlerr.Code{
		"../x": sqlerr.Denied, "fake://bucket/lake/../secret.fake": sqlerr.Denied, "fake://other/lake/a.fake": sqlerr.Denied, ".*/*.fake": sqlerr.NotFound,
	} {
		_, err := remote.tryRead(Ref{Paths: []string{path}, Confine: true}, "n")
		wantError(t, err, code)
	}
	same(t, "readers", store.open, 0)
}

func BenchmarkListOneFile(b *testing.B) {
	files := contentsByName{}
	for i := range 100 {
		files[fmt.Sprintf("t%d.parquet", i)] = nil
	}
	s := onDisk(b, files)
	settle()
	for name, ref := range map[string]Ref{"name": {Name: "t7"}, "path": paths("t7.parquet")} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for env := s.begin(); b.Loop(); {
				if listing, err := s.lake.List(b.Context(), env, ref); err != nil || listing.Version() == "" {
					b.Fatal("no version: ", err)
				}
			}
		})
	}
}

func BenchmarkThousandFiles(b *testing.B) {
	files, data := contentsByName{}, parquetNumbers(1, 10)
	for i := range 1000 {
		files[fmt.Sprintf("t/p=%d/%d.parquet", i/10, i)] = data
	}
	s := onDisk(b, files)
	settle()
	b.Run("list", func(b *testing.B) {
		for b.Loop() {
			s.list(Ref{Name: "t"})
		}
	})
	b.Run("list and open", func(b *testing.B) {
		for b.Loop() {
			s.open(Ref{Name: "t"})
		}
	})
}

func BenchmarkNewLake(b *testing.B) {
	for b.Loop() {
		_, err := NewLake(Config{Location: "s3://bucket/lake", SourceOptions: map[string]string{"region": "eu-west-1"}})
		must(b, err)
	}
}

func TestKeysThatNoFolderCanHoldAreWarnedOf(t *testing.T) {
	for _, key := range []string{"t//b.fake", "t/p=1//b.fake", "t/./b.fake", "t/../b.fake"} {
		s, _ := onFakeStore(t, contentsByName{"t/a.fake": numbered(1), key: numbered(2)})
		same(t, key, s.read(Ref{Name: "t"}, "n"), "1")
		if warnings := s.meter.Warnings(); len(warnings) != 1 || !strings.Contains(warnings[0], strings.TrimSuffix(key, "b.fake")) {
			t.Errorf("%s: %q", key, warnings)
		}
		same(t, key, s.read(paths("t/*.fake"), "n"), "1")
		same(t, "warnings where no folder is wanted", len(s.meter.Warnings()), 0)
	}
}

func TestACommonPrefixHasWholeCharacters(t *testing.T) {
	same(t, "prefix", commonPrefix([]string{"café", "cafè"}), "caf")
}
