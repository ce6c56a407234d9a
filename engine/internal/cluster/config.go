package cluster

import (
	"maps"
	"strings"

	"github.com/lakesql/lakesql/internal/catalog"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table/files"
)

// Cluster is an engine's way to other machines.
type Cluster struct {
	Scheduler
	// MinBytes is the size from which a scan is worth sending.
	MinBytes int64
	// Tasks is the number for each fragment, or 0 to have it chosen.
	Tasks int
	// Memory is a worker's budget, or 0 to leave that to the worker.
	Memory int64
	// Storage is a folder that all machines can write, or is empty. State is the state's, or is empty.
	Storage, State string
	// Lake is the DSN's, whose options apply to both.
	Lake files.Config
	// IsCredential says which source options stay behind.
	IsCredential func(option string) bool
}

// Dial sets the Scheduler.
func (c *Cluster) Dial(options map[string]string) (err error) {
	dial := dialer.Load()
	if dial == nil {
		return sqlerr.New(sqlerr.Unsupported, `the option spark needs import _ "github.com/lakesql/lakesql/engine/spark"`)
	}
	c.Scheduler, err = (*dial)(options)
	return err
}

// place is what a worker needs in order to reach a lake with its own credentials.
type place struct {
	Location     string
	Options      map[string]string
	AllowScripts bool
}

// placeOf reports false if the lake cannot be described without a secret.
func (c *Cluster) placeOf(lake files.Config) (place, bool) {
	p := place{lake.Location, maps.Clone(lake.SourceOptions), lake.AllowScripts}
	maps.DeleteFunc(p.Options, func(name, _ string) bool {
		return !sources.IsOption(name) || c.IsCredential(name) && !strings.HasSuffix(name, "anonymous")
	})
	for _, value := range p.Options {
		if catalog.HoldsSecret(value) {
			return place{}, false
		}
	}
	if catalog.HoldsSecret(p.Location) {
		p.Location = "" // every file's URI is absolute
	}
	return p, true
}

func (p place) open(tempDir string) (*files.Lake, error) {
	return files.NewLake(files.Config{Location: p.Location, SourceOptions: p.Options, AllowScripts: p.AllowScripts, SourceConfigs: []any{sources.TempDir(tempDir)}})
}
