// Package delta finds the files of a version of a Delta table by replaying its log over the last checkpoint.
package delta

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table/internal/logged"
)

// LogFolder is the folder by which a Delta table is known.
const LogFolder = "_delta_log"

// logName matches a commit or a checkpoint. Its groups are the version, ".checkpoint", and a multi-part checkpoint's number of parts.
var logName = regexp.MustCompile(`^(\d{20})(?:\.json|(\.checkpoint)(?:\.parquet|\.\d{10}\.(\d{10})\.parquet|\.[0-9a-fA-F-]{36}\.(?:json|parquet)))$`)

// log is a listing of the log's folder.
type log struct {
	*logged.Reader
	folder  string
	commits map[int64]sources.Entry
	// checkpoints has the files of one that is complete for each version.
	checkpoints map[int64][]sources.Entry
	newest      int64
}

func listLog(r *logged.Reader) (*log, error) {
	l := &log{Reader: r, folder: sources.Child(r.Root, LogFolder), commits: map[int64]sources.Entry{}, checkpoints: map[int64][]sources.Entry{}, newest: -1}
	entries, err := r.List(l.folder)
	parts := map[string][]sources.Entry{}
	for _, e := range entries {
		match := logName.FindStringSubmatch(e.Name)
		if match == nil {
			continue
		}
		version, _ := strconv.ParseInt(match[1], 10, 64)
		count, _ := strconv.Atoi(match[3])
		switch group := match[1] + match[3]; {
		case match[2] == "":
			l.commits[version] = e
		case match[3] == "":
			l.checkpoints[version] = []sources.Entry{e}
		default:
			if parts[group] = append(parts[group], e); len(parts[group]) != count {
				continue // its writer may have failed
			}
			l.checkpoints[version] = parts[group]
		}
		l.newest = max(l.newest, version)
	}
	if err == nil && l.newest < 0 {
		err = sqlerr.New(sqlerr.NotFound, "there is no commit of a Delta table here").InFile(l.folder)
	}
	return l, err
}

// Read returns a version of the table, and how to ask for that one again.
func Read(r *logged.Reader, wanted logged.Wanted) (*logged.Snapshot, logged.Wanted, error) {
	l, err := listLog(r)
	if err != nil {
		return nil, wanted, err
	}
	version, err := l.choose(wanted)
	if err != nil {
		return nil, wanted, err
	}
	snapshot, err := l.read(version)
	return snapshot, logged.Wanted{Version: strconv.FormatInt(version, 10)}, err
}

func (l *log) read(version int64) (_ *logged.Snapshot, err error) {
	var entries []sources.Entry
	for v := version; v >= 0; v-- {
		if l.checkpoints[v] != nil {
			entries = append(entries, l.checkpoints[v]...)
			break
		} else if e, ok := l.commits[v]; ok {
			entries = append(entries, e)
		} else {
			return nil, sqlerr.New(sqlerr.NotFound, "version %d of the Delta table needs the commit %d, which is not in its log", version, v).InFile(l.folder)
		}
	}
	slices.Reverse(entries)
	objects := make([]sources.Object, len(entries))
	for i, e := range entries {
		if objects[i], err = l.Listed(l.folder, e); err != nil {
			return nil, err
		}
	}
	return logged.Cached(l.Reader, "snapshot", "", objects, func() (*logged.Snapshot, int64, error) { return l.replay(objects) })
}

func (l *log) choose(wanted logged.Wanted) (int64, error) {
	if wanted.Version != "" {
		version, err := strconv.ParseInt(wanted.Version, 10, 64)
		if err != nil || version < 0 || version > l.newest {
			return 0, sqlerr.New(sqlerr.NotFound, "the Delta table has no version %q; its newest is %d", wanted.Version, l.newest)
		}
		return version, nil
	} else if wanted.AsOf.IsZero() {
		return l.newest, nil
	}
	for _, version := range slices.Backward(slices.Sorted(maps.Keys(l.commits))) {
		o, err := l.Listed(l.folder, l.commits[version])
		if err != nil {
			return 0, err
		}
		actions, err := l.actionsIn(o)
		if err != nil {
			return 0, err
		}
		at := slices.IndexFunc(actions, func(a action) bool { return a.CommitInfo != nil })
		if at < 0 {
			return 0, logged.Unsupported(o.URI, fmt.Sprintf("as_of over the commit %d, which has no time,", version))
		} else if info := actions[at].CommitInfo; cmp.Or(info.InCommitTimestamp, info.Timestamp) <= wanted.AsOf.UnixMilli() {
			return version, nil
		}
	}
	return 0, sqlerr.New(sqlerr.NotFound, "the Delta table's log has no commit from that time or before")
}
