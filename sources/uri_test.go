package sources

import (
	"strings"
	"testing"
)

func TestLocate(t *testing.T) {
	for location, want := range map[string]string{
		"a b+%20.csv": "s3://b/lake/a b+%20.csv", "./x/../y/": "s3://b/lake/y", "../../..": "s3://b", "S3://other/k/": "s3://other/k",
	} {
		if got, err := Locate("s3://b/lake", location); got != want || err != nil {
			t.Errorf("%s: got %s, %v", location, got, err)
		}
	}
}

func TestWithin(t *testing.T) {
	for _, c := range []struct {
		folder, uri string
		want        bool
	}{
		{"/a", "/a", true}, {"/a", "/a/b", true}, {"/a", "/ab", false}, {"/", "/a", true}, {"C:/", "C:/a", true},
		{"s3://b", "s3://b2/k", false}, {"s3://b/a", "s3://b/a/../c", false}, {"s3://b/a", "s3://b/a/..c", true},
	} {
		if got := Within(c.folder, c.uri); got != c.want {
			t.Errorf("%s in %s: got %v", c.uri, c.folder, got)
		}
	}
}

func TestPathsInTheDefaultClusterNameNoHost(t *testing.T) {
	for _, c := range [][3]string{{"hdfs:///a", "b", "hdfs:///a/b"}, {"hdfs:///a", "..", "hdfs:///"}, {"hdfs:///", "a", "hdfs:///a"}, {"/", "hdfs:///", "hdfs:///"}} {
		if got, err := Locate(c[0], c[1]); err != nil || got != c[2] || !Within("hdfs:///", got) {
			t.Errorf("%s in %s is %s, %v", c[1], c[0], got, err)
		}
	}
	if got := Child("hdfs:///", "a"); got != "hdfs:///a" {
		t.Errorf("a child of the root is %s", got)
	}
}

func TestOptInSourcesNameTheirImport(t *testing.T) {
	set, err := NewSet(Config{})
	if err != nil {
		t.Fatal(err)
	}
	for uri, name := range map[string]string{"gs://b/k": "gcs", "abfss://c1@a.dfs.core.windows.net": "azure", "hdfs:///a": "hdfs"} {
		if _, err := set.For(uri); err == nil || !strings.Contains(err.Error(), `lakesql/sources/`+name+`"`) {
			t.Errorf("%s gave %v", uri, err)
		}
	}
}

func TestRedact(t *testing.T) {
	for location, want := range map[string]string{
		"s3://key:se/cret@b/k": "s3://***@b/k", "https://h:8080/a@b": "https://h:8080/a@b", "https://h/a?sig=x": "https://h/a?***",
		"https://h/a?token": "https://h/a?***", "s3://b/a?.csv": "s3://b/a?.csv", "/home/a@b": "/home/a@b",
		"abfss://c1@a.dfs.core.windows.net/k?sig=x": "abfss://c1@a.dfs.core.windows.net/k?***", "az://a:key@c/k": "az://***@c/k",
	} {
		if got := Redact(location); got != want {
			t.Errorf("%s: got %s", location, got)
		}
	}
}

func FuzzLocate(f *testing.F) {
	for _, seed := range []string{"a/b", "../x", "a/../../lake/b", "//", "x://y", ".", "-", "data:,a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, location string) {
		uri, err := Locate("s3://b/lake", location)
		if err != nil || IsAbsolute(location) || placelessScheme(location) != "" {
			return
		}
		if !Within("s3://b", uri) || !strings.Contains(location, "..") && !Within("s3://b/lake", uri) {
			t.Fatalf("%q leads to %q", location, uri)
		}
	})
}
