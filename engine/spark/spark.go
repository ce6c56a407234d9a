// Package spark lets an engine run large scans, joins and aggregations on Apache Spark. Importing it enables the option spark.
//
//	import _ "github.com/lakesql/lakesql/engine/spark"
//
//	db, err := sql.Open("lakesql", "s3://bucket/lake?spark=sc://host:15002&spark_worker=/opt/lakesql")
//
// Spark only schedules, shuffles and retries. The work is done by the command lakesql, which must be on every executor's machine.
package spark

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/lakesql/lakesql/engine/internal/cluster"
	"github.com/lakesql/lakesql/sqlerr"
)

func init() {
	cluster.Register(func(options map[string]string) (cluster.Scheduler, error) {
		c, err := newClient(options)
		return &scheduler{client: c, worker: cmp.Or(options["spark_worker"], "lakesql")}, err
	})
}

// slotsLifetime is how long the cluster is taken to keep its size.
const slotsLifetime = time.Minute

type scheduler struct {
	*client
	worker string

	mu      sync.Mutex
	slots   int
	counted time.Time
}

func (s *scheduler) Name() string { return "Spark" }

// Slots asks into how many partitions Spark cuts a range, which is its default parallelism.
func (s *scheduler) Slots(ctx context.Context) (slots int, err error) {
	s.mu.Lock()
	slots, isFresh := s.slots, time.Since(s.counted) < slotsLifetime
	s.mu.Unlock()
	if isFresh {
		return slots, nil
	}
	err = s.query(ctx, "SELECT CAST(max(p) + 1 AS STRING) FROM (SELECT spark_partition_id() AS p FROM range(100000))", func(text []byte) (err error) {
		slots, err = strconv.Atoi(string(text))
		return err
	})
	if err = s.explain(err); err == nil {
		s.mu.Lock()
		s.slots, s.counted = slots, time.Now()
		s.mu.Unlock()
	}
	return slots, err
}

func (s *scheduler) Run(ctx context.Context, last *cluster.Stage, tasks int, emit func([]byte) error) error {
	return s.explain(s.query(ctx, jobSQL(last, tasks, s.worker), emit))
}

var exitStatus = regexp.MustCompile(`Subprocess exited with status (\d+)`)

// explain turns Spark's account of a failed job into what the user can do about it.
func (s *scheduler) explain(err error) error {
	failed, ok := errors.AsType[*statusError](err)
	if !ok {
		return err
	} else if own := cluster.FailureIn(failed.message); own != nil {
		return own
	}
	switch status := exitStatus.FindStringSubmatch(failed.message); {
	case status != nil && (status[1] == "126" || status[1] == "127"):
		return sqlerr.New(sqlerr.NotFound, "Spark's executors cannot run %q; install the command lakesql on each of their machines, and give its absolute path as spark_worker", s.worker)
	case status != nil && status[1] == "137":
		return sqlerr.New(sqlerr.Memory, "a worker was killed at each attempt, most likely for its memory; lower the option memory, or give executors more overhead")
	case status != nil || strings.Contains(failed.message, "IOException: Broken pipe") || strings.Contains(failed.message, "IOException: Stream closed"):
		return sqlerr.New(sqlerr.IO, "%q ended early on Spark's executors, whose logs say why; spark_worker must be the command lakesql, in this program's version, with memory enough", s.worker)
	case strings.Contains(failed.message, "spark.driver.maxResultSize"):
		return sqlerr.New(sqlerr.Limit, "the result is too large for Spark's driver; set spark_storage to a folder or S3 URL that all machines can write")
	}
	return failed.asError(s.address)
}
