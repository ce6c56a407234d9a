package conformance_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	// memoryCap is address space, of which the runtime takes more than it uses.
	memoryCap = 1536 << 20
	// timeCap is processor time, so that a busy machine fails nothing.
	timeCap      = 20 * time.Second
	childEnv     = "LAKESQL_CAPPED_CHILD"
	childTimeout = 10 * time.Minute
)

// runInChild runs the calling test again in a process of its own, and returns how that ended. There it reports isChild at once.
func runInChild(t *testing.T) (isChild bool, _ error) {
	if os.Getenv(childEnv) != "" {
		return true, nil
	} else if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector needs more than the caps allow")
	}
	ctx, cancel := context.WithTimeout(t.Context(), childTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, os.Args[0], "-test.run=^"+strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^")+"$")
	// Each thread has a stack, and glibc would give it 64 MiB of address space too. A child that dies cannot remove its files.
	cmd.Env = append(os.Environ(), childEnv+"=1", "GOMAXPROCS=2", "MALLOC_ARENA_MAX=1", "TMPDIR="+t.TempDir())
	output, err := cmd.CombinedOutput()
	if err != nil {
		return false, fmt.Errorf("%w\n%.1500s", err, output)
	}
	usage := cmd.ProcessState.SysUsage().(*syscall.Rusage)
	t.Logf("%d MiB resident, %v of processor time", usage.Maxrss>>10, processorTime(usage).Round(10*time.Millisecond))
	return false, nil
}

func processorTime(usage *syscall.Rusage) time.Duration {
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// applyCaps has the kernel end this process once it takes memoryCap more than it has now, or computes for timeCap.
func applyCaps() {
	debug.SetMemoryLimit(memoryCap / 2) // so that garbage does not count
	var pages uint64
	must(fmt.Sscan(string(must(os.ReadFile("/proc/self/statm"))), &pages))
	bytes, seconds := pages*uint64(os.Getpagesize())+memoryCap, uint64(timeCap/time.Second)
	must(0, syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: bytes, Max: bytes}))
	must(0, syscall.Setrlimit(syscall.RLIMIT_CPU, &syscall.Rlimit{Cur: seconds, Max: seconds}))
}

var ballast []byte

func TestTheMemoryCapEndsAProcess(t *testing.T) {
	if isChild, err := runInChild(t); isChild {
		applyCaps()
		ballast = make([]byte, memoryCap+256<<20)
		t.Log(len(ballast))
	} else if err == nil || !strings.Contains(err.Error(), "out of memory") {
		t.Errorf("the child ended with %v", err)
	}
}
