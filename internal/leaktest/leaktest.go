// Package leaktest finds what statements leave behind in a test's process: goroutines, descriptors, files and heap.
package leaktest

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

// LiveHeap returns the bytes that are reachable.
func LiveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // pools keep their contents for one more cycle
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// OpenFiles returns the descriptors, as paths, of the files below a folder that this process has open.
// With no folder it returns all. Only Linux tells.
func OpenFiles(folder string) (open []string) {
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	for _, descriptor := range descriptors {
		if target, err := os.Readlink(descriptor); err == nil && strings.HasPrefix(target, folder) {
			open = append(open, descriptor)
		}
	}
	return open
}

// ExpectIdle checks that no file below the folders is open, and that no goroutine but a test's runs lakesql's code.
func ExpectIdle(t *testing.T, folders ...string) {
	t.Helper()
	for _, folder := range folders {
		if open := OpenFiles(folder); len(open) > 0 {
			t.Fatalf("%d files below %s are still open", len(open), folder)
		}
	}
	// A goroutine that has said that it is done may yet need a moment to end.
	for patience := time.Now().Add(10 * time.Second); ; time.Sleep(time.Millisecond) {
		if busy := busyStack(); busy == "" {
			return
		} else if time.Now().After(patience) {
			t.Fatalf("still running:\n%s", busy)
		}
	}
}

func busyStack() string {
	for size := 64 << 10; ; size *= 2 {
		stacks := make([]byte, size)
		if stacks = stacks[:runtime.Stack(stacks, true)]; len(stacks) == size {
			continue
		}
		for stack := range strings.SplitSeq(string(stacks), "\n\n") {
			if strings.Contains(stack, "lakesql/lakesql/") && !strings.Contains(stack, "_test.go:") {
				return stack
			}
		}
		return ""
	}
}

// ExpectEmpty checks that a folder for temporary files holds none.
func ExpectEmpty(t *testing.T, folder string) {
	t.Helper()
	if left, err := os.ReadDir(folder); err != nil || len(left) > 0 {
		t.Fatalf("%s holds %v: %v", folder, left, err)
	}
}
