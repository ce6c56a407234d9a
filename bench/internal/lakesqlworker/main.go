// Lakesqlworker runs statements on lakesql for a parent process.
package main

import (
	"github.com/lakesql/lakesql/bench/internal/answer"
	"github.com/lakesql/lakesql/bench/internal/worker"
	_ "github.com/lakesql/lakesql/driver"
	_ "github.com/lakesql/lakesql/engine/spark"
)

func main() { worker.Main("lakesql", answer.FromScanned) }
