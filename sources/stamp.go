package sources

import (
	"context"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sqlerr"
)

// A file written twice within one tick of its file system's clock keeps its
// stamps, so they identify its contents only once that tick is safely past.
const (
	fineTick   = 50 * time.Millisecond
	coarseTick = 2 * time.Second // where stamps are whole seconds
)

// describe turns the outcome of a stat into an Entry.
func describe(uri string, info fs.FileInfo, err error) (Entry, error) {
	if err != nil {
		return Entry{}, fileError(err)
	}
	if info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket|fs.ModeDevice) != 0 {
		return Entry{}, sqlerr.New(sqlerr.Unsupported, "not a regular file")
	}
	entry := Entry{Object: Object{URI: uri, Size: info.Size(), Pin: pinOf(info)}, Folder: info.IsDir()}
	if settled(info, time.Now()) {
		entry.Version = entry.Pin
	}
	return entry, nil
}

func settled(info fs.FileInfo, now time.Time) bool {
	if info.ModTime().IsZero() {
		return false
	}
	// Every write moves ctime, and no program can set it.
	_, _, stamp := identity(info)
	if stamp.IsZero() {
		stamp = info.ModTime()
	}
	if stamp.Nanosecond() == 0 {
		return now.Sub(stamp) > coarseTick
	}
	return now.Sub(stamp) > fineTick
}

func pinOf(info fs.FileInfo) string {
	device, inode, changed := identity(info)
	pin := make([]byte, 0, 96)
	for _, n := range [...]uint64{device, inode, uint64(info.Size()), uint64(info.ModTime().UnixNano()), uint64(changed.UnixNano())} {
		pin = append(strconv.AppendUint(pin, n, 16), '.')
	}
	return string(pin)
}

// isSameFile compares the device and the inode, with which a pin starts.
func isSameFile(object Object, info fs.FileInfo) bool {
	device, inode, _ := identity(info)
	return strings.HasPrefix(object.Pin, strconv.FormatUint(device, 16)+"."+strconv.FormatUint(inode, 16)+".")
}

// checkPin takes the outcome of a later stat or open of a listed file, and fails unless it is the same version.
func checkPin(object Object, info fs.FileInfo, err error) error {
	if err != nil {
		if e := fileError(err); e.Code != sqlerr.NotFound {
			return e
		}
		return sqlerr.New(sqlerr.Changed, "the file was removed while it was being read")
	}
	if pinOf(info) != object.Pin {
		return sqlerr.New(sqlerr.Changed, "the file changed while it was being read")
	}
	return nil
}

// Adopt returns an object that another machine listed, as this one must ask for it.
// A shared folder has its own device and inodes on each, so the rest of the pin has to do.
func (s *Store) Adopt(ctx context.Context, m *meter.Meter, listed Object) (Object, error) {
	if _, isLocal := s.source.(local); !isLocal {
		return listed, nil
	}
	stamps := func(pin string) string { parts := strings.SplitN(pin, ".", 3); return parts[len(parts)-1] }
	entry, err := s.Stat(ctx, m, listed.URI)
	if sqlerr.Is(err, sqlerr.NotFound) {
		err = sqlerr.New(sqlerr.Changed, "the file was removed, or a worker's machine does not have it at this path").InFile(listed.URI)
	} else if err == nil && stamps(entry.Pin) != stamps(listed.Pin) {
		err = sqlerr.New(sqlerr.Changed, "the file has changed, or a worker's machine has another at this path").InFile(listed.URI)
	}
	return entry.Object, err
}
