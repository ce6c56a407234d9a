package engine_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// onSmallDisk runs the calling test again in a mount namespace of its own, and there returns a folder on a disk of 256 KiB.
// It returns "" to the first run.
func onSmallDisk(t *testing.T) folder {
	if disk := os.Getenv("SMALL_DISK"); disk != "" {
		if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=256k"); err != nil {
			t.Skipf("no disk can be mounted here: %v", err)
		}
		return folder(disk)
	}
	cmd := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "SMALL_DISK="+t.TempDir())
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, Unshareflags: syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	if output, err := cmd.CombinedOutput(); cmd.ProcessState == nil || strings.Contains(string(output), "--- SKIP") {
		t.Skipf("it needs a user namespace: %v\n%s", err, output)
	} else if err != nil {
		t.Errorf("%v\n%s", err, output)
	}
	return ""
}

// checkWithoutRoom makes every kind of change with ever more room, until it succeeds. limit leaves so many bytes, or any number if that is negative.
func checkWithoutRoom(t *testing.T, disk folder, step int64, limit func(bytes int64), failure string) {
	lake := lakeOfHours(t, 1)
	db, input := open(t, string(lake)+"?state="+disk.path("state")), lake.text("events/000.parquet")
	first, steps := change(0, nil)
	run(t, db, first)
	for i := 1; i <= 6; i++ {
		statement, after := change(i, steps)
		if i == 6 {
			statement, after = fmt.Sprintf("COPY events TO '%s' (MAX_ROWS_PER_FILE 25)", disk.path("out")), steps
		}
		for room := int64(0); ; room += step {
			before := disk.tree()
			limit(room)
			_, err := db.Exec(statement)
			if limit(-1); err == nil && room > 0 {
				break
			} else if err == nil || !strings.Contains(err.Error(), failure) || strings.Contains(err.Error(), "may have been made") {
				t.Fatalf("with %d bytes, %s: %v", room, statement, err)
			}
			disk.expectTree(t, before)
			expect(t, db, stepsOfTable, wholeSteps(steps))
		}
		steps = after
		expect(t, db, stepsOfTable, wholeSteps(steps))
	}
	if lake.text("events/000.parquet") != input {
		t.Error("the input has changed")
	}
}

func TestFullDiskLeavesATableAsItWas(t *testing.T) {
	disk := onSmallDisk(t)
	if disk == "" {
		return
	}
	disk.put("filler", nil)
	checkWithoutRoom(t, disk, int64(os.Getpagesize()), func(bytes int64) {
		var usage syscall.Statfs_t
		disk.put("filler", nil)
		if must(0, syscall.Statfs(string(disk), &usage)); bytes >= 0 {
			disk.put("filler", make([]byte, int64(usage.Bavail)*usage.Bsize-bytes))
		}
	}, "no space left")
}

// A limit on the size of files also cuts a write short, and needs no privilege. It holds for a whole process, so the test gets its own.
func TestShortWriteLeavesATableAsItWas(t *testing.T) {
	if os.Getenv("OWN_PROCESS") == "" {
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "OWN_PROCESS=1")
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, output)
		}
		return
	}
	var usual syscall.Rlimit
	must(0, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	checkWithoutRoom(t, folder(t.TempDir()), 300, func(bytes int64) {
		must(0, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: min(uint64(bytes), usual.Cur), Max: usual.Max}))
	}, "file too large")
}
