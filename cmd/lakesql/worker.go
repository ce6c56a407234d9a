package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/lakesql/lakesql/engine"
)

// failurePause lets Spark read standard error, which it does not wait for once the process has ended.
const failurePause = 200 * time.Millisecond

// cleanUpLimit is how long a worker may outlive the signal to end.
const cleanUpLimit = 30 * time.Second

func runWorker(args []string) error {
	if len(args) > 0 || isTerminal(os.Stdin) {
		return wrongCall{errors.New("worker takes no arguments, and is for Spark's executors to run; see the option spark")}
	}
	// Spark gives each executor folders for spilling, on the disks that are meant for it.
	tempDir, _, _ := strings.Cut(os.Getenv("SPARK_EXECUTOR_DIRS"), string(os.PathListSeparator))
	// Spark ends the workers of a cancelled job with SIGTERM, and they must still remove the files that they were writing.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	context.AfterFunc(ctx, func() { time.AfterFunc(cleanUpLimit, func() { os.Exit(exitFailed) }) })
	failure := engine.Work(ctx, os.Stdin, os.Stdout, tempDir)
	if stop(); failure != "" {
		fmt.Fprintln(os.Stderr, failure)
		time.Sleep(failurePause)
		os.Exit(exitFailed)
	}
	return nil
}
