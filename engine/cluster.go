package engine

import (
	"context"
	"errors"
	"io"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/lakesql/lakesql/engine/internal/cluster"
	"github.com/lakesql/lakesql/engine/internal/segments"
	"github.com/lakesql/lakesql/internal/bytesize"
	"github.com/lakesql/lakesql/internal/catalog"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table/files"
)

const (
	defaultSparkMinBytes = 1 << 30
	maxSparkTasks        = 10_000
)

var sparkOptions = []string{"spark", "spark_worker", "spark_min_bytes", "spark_tasks", "spark_storage", "spark_token_env", "spark_ca_file"}

func init() {
	for _, name := range sparkOptions {
		engineOptions[name] = func(o *options, value string) error {
			o.spark[name] = value
			return nil
		}
	}
}

// openCluster does no I/O.
func (e *Engine) openCluster(memoryIsGiven bool) (err error) {
	given := e.options.spark
	if given["spark"] == "" {
		return nil
	}
	c := &cluster.Cluster{MinBytes: defaultSparkMinBytes, State: e.stateRoot, Lake: e.connections.base}
	c.IsCredential = func(option string) bool { return slices.Contains(credentialOptions, option) }
	if memoryIsGiven {
		c.Memory = e.options.memory
	}
	if size, ok := given["spark_min_bytes"]; ok {
		if err := bytesize.Parse(&c.MinBytes, size); err != nil {
			return badOption("spark_min_bytes", err)
		}
	}
	if tasks, ok := given["spark_tasks"]; ok {
		if c.Tasks, err = strconv.Atoi(tasks); err != nil || c.Tasks < 1 || c.Tasks > maxSparkTasks {
			return badOption("spark_tasks", errors.New("a whole number from 1 to 10000"))
		}
	}
	if folder := given["spark_storage"]; folder != "" {
		if c.Storage, err = sources.Absolute(folder); err == nil {
			e.sharedStorage, err = e.lake.StoreOf(c.Storage)
		}
		if err != nil {
			return err
		} else if !e.sharedStorage.Writable() || catalog.HoldsSecret(folder) {
			return badOption("spark_storage", errors.New("a shared folder or an S3 URL, without credentials"))
		}
	}
	if err = c.Dial(given); err == nil {
		e.cluster = c
	}
	return err
}

// distributed returns a finished plan with the parts that the cluster should run.
func (st *statement) distributed(ctx context.Context, p *plan.Plan) *plan.Plan {
	if st.engine.cluster == nil {
		return p
	}
	return st.onCluster(ctx).Distribute(p)
}

// distributedWrite is distributed for a plan whose rows w is to write in a lake. It reports whether the workers write them.
func (st *statement) distributedWrite(p *plan.Plan, w *segments.Writer, lake *files.Lake) (*plan.Plan, bool) {
	if st.engine.cluster == nil {
		return p, false
	}
	return st.onCluster(st.ctx).DistributeWrite(p, w, lake.Portable())
}

func (st *statement) onCluster(ctx context.Context) *cluster.Statement {
	return &cluster.Statement{
		Cluster: st.engine.cluster, Context: ctx, Env: st.execEnv(), MemoryCap: st.user.Caps.Memory,
		Now: func() time.Time { return st.now }, Store: st.engine.sharedStorage,
	}
}

// runAgain forgets what a failed run of a plan has counted. kept are the warnings from before it, which the next will not repeat.
func (st *statement) runAgain(kept []string, why string) {
	st.meter.Restart()
	for _, warning := range kept {
		st.meter.Warn(warning)
	}
	st.notes.Warn(why)
}

// Work is the command lakesql worker. It runs the tasks that a cluster feeds it, and after an error returns a line for the client.
func Work(ctx context.Context, in io.Reader, out io.Writer, tempDir string) (failure string) {
	// There may be a worker for each processor, beside the executors themselves.
	w := cluster.Worker{Memory: max(availableMemory()/4/int64(runtime.NumCPU()), minMemory), TempDir: tempDir}
	if err := w.Work(ctx, in, out); err != nil {
		return cluster.Failure(sqlerr.From(err, sqlerr.IO))
	}
	return ""
}
