package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/lakesql/lakesql/engine"
)

// failurePause lets Spark read standard error, which it does not wait for once the process has ended.
const failurePause = 200 * time.Millisecond

func runWorker(args []string) error {
	if len(args) > 0 || isTerminal(os.Stdin) {
		return wrongCall{errors.New("worker takes no arguments, and is for Spark's executors to run; see the option spark")}
	}
	// Spark gives each executor folders for spilling, on the disks that are meant for it.
	tempDir, _, _ := strings.Cut(os.Getenv("SPARK_EXECUTOR_DIRS"), string(os.PathListSeparator))
	if failure := engine.Work(context.Background(), os.Stdin, os.Stdout, tempDir); failure != "" {
		fmt.Fprintln(os.Stderr, failure)
		time.Sleep(failurePause)
		os.Exit(exitFailed)
	}
	return nil
}
