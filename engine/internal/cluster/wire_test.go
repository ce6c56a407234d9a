package cluster

import (
	"strings"
	"testing"

	"github.com/lakesql/lakesql/internal/function"
	"github.com/lakesql/lakesql/table/files"
)

func TestAnotherBuildIsRefused(t *testing.T) {
	message := (&fragmentSpec{}).encode()
	if _, err := decodeFragment(message, &function.Settings{}); err != nil {
		t.Fatal(err)
	}
	message[0]++
	if _, err := decodeFragment(message, &function.Settings{}); err == nil || !strings.Contains(err.Error(), "spark_worker") {
		t.Errorf("got %v", err)
	}
}

func TestNoCredentialTravels(t *testing.T) {
	c := &Cluster{IsCredential: func(option string) bool { return option == "profile" || option == "anonymous" }}
	p, ok := c.placeOf(files.Config{Location: "https://me:secret@host/", SourceOptions: map[string]string{"region": "r", "profile": "secret", "anonymous": "true", "password_env": "SECRET"}})
	if sent := strings.ToLower(string(encode(p))); !ok || strings.Contains(sent, "secret") || len(p.Options) != 2 {
		t.Errorf("%q", sent)
	}
	if _, ok := c.placeOf(files.Config{SourceOptions: map[string]string{"endpoint": "https://me:secret@host"}}); ok {
		t.Error("an endpoint with a password must keep its tables here")
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(encode(taskSpec{Shares: []share{{Files: &files.Shard{Version: "v"}, Numbers: map[int]int{1: 2}}}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second taskSpec
		if decode(data, &first, nil) != nil {
			return
		} else if err := decode(encode(first), &second, nil); err != nil || len(first.Shares) != len(second.Shares) {
			t.Errorf("what was decoded does not make the round trip: %v", err)
		}
	})
}
