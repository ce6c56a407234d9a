// Package hdfs reads the Hadoop Distributed File System over its own protocol. Importing it registers the scheme hdfs.
//
// docs/cloud-sources.md lists the options and says where the user and the cluster's settings come from.
package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
)

func init() {
	sources.Register(sources.Definition{
		Schemes: []string{"hdfs"},
		Options: []string{"hdfs_user", "hdfs_conf_dir"},
		New: func(config sources.Config) (sources.InputSource, error) {
			given := settings{user: config.Options["hdfs_user"], confDir: config.Options["hdfs_conf_dir"]}
			return &source{pool{settings: given, failedAt: map[string]time.Time{}}}, nil
		},
	})
}

type source struct{ pool }

func (*source) Remote() bool { return true }

var clusterName = regexp.MustCompile(`^([\w.-]*|\[[0-9a-fA-F:]+\])(:\d+)?$`)

func splitURI(uri string) (cluster, name string, err error) {
	_, rest, _ := strings.Cut(uri, "://")
	if cluster, name, _ = strings.Cut(rest, "/"); !clusterName.MatchString(cluster) {
		return "", "", sqlerr.New(sqlerr.Invalid, "an HDFS URL is hdfs://host:port/path, hdfs://nameservice/path or hdfs:///path; the user goes in the option hdfs_user")
	}
	return cluster, "/" + name, nil
}

// versionOf includes the inode, which is new for a file that replaces another.
func versionOf(info fs.FileInfo) string {
	return fmt.Sprintf("%d.%d.%d", info.Sys().(*hdfs.FileStatus).GetFileId(), info.ModTime().UnixMilli(), info.Size())
}

func entryOf(uri string, info fs.FileInfo) sources.Entry {
	if info.IsDir() {
		return sources.Entry{Object: sources.Object{URI: uri}, Folder: true}
	}
	version := versionOf(info)
	return sources.Entry{Object: sources.Object{URI: uri, Size: info.Size(), Version: version, Pin: version}}
}

func (s *source) Stat(ctx context.Context, uri string) (sources.Entry, error) {
	session, name, err := s.borrow(ctx, uri)
	if err != nil {
		return sources.Entry{}, err
	}
	defer session.release()
	info, err := session.client.Stat(name)
	if err != nil {
		return sources.Entry{}, session.explain(err)
	}
	return entryOf(uri, info), nil
}

// List gives a folder as one page, since the library keeps its place among the NameNode's pages to itself.
func (s *source) List(ctx context.Context, req sources.ListRequest) (page sources.Page, _ error) {
	session, name, err := s.borrow(ctx, req.Folder)
	if err != nil {
		return page, err
	}
	defer session.release()
	folder, err := session.client.Open(name)
	if err != nil || !folder.Stat().IsDir() {
		return page, session.explain(err)
	}
	infos, err := folder.Readdir(0)
	for _, info := range infos {
		if strings.HasPrefix(info.Name(), req.Prefix) {
			entry := entryOf(sources.Child(req.Folder, info.Name()), info)
			entry.Name = info.Name()
			page.Entries = append(page.Entries, entry)
		}
	}
	return page, session.explain(err)
}

func (s *source) Open(object sources.Object) (sources.Reader, error) { return &reader{s, object}, nil }

type reader struct {
	source *source
	object sources.Object
}

func (*reader) Close() error { return nil }

var errChanged = sqlerr.New(sqlerr.Changed, "the file changed or was removed while it was being read")

func (r *reader) Range(ctx context.Context, offset, length int64) (io.ReadCloser, error) {
	session, name, err := r.source.borrow(ctx, r.object.URI)
	if err != nil {
		return nil, err
	}
	file, err := r.open(session.client, name, offset)
	if err != nil {
		defer session.release()
		if err = session.explain(err); sqlerr.Is(err, sqlerr.NotFound) {
			err = errChanged
		}
		return nil, err
	}
	return &body{io.LimitReader(file, length), file, session}, nil
}

// open checks the version after it has the file's blocks, because the NameNode finds those by name.
func (r *reader) open(client *hdfs.Client, name string, offset int64) (*hdfs.FileReader, error) {
	file, err := client.Open(name)
	if err != nil {
		return nil, err
	}
	opened := file.Stat()
	if opened.IsDir() || opened.Size() != r.object.Size || r.object.Pin != "" && versionOf(opened) != r.object.Pin {
		return nil, errChanged
	} else if opened.Sys().(*hdfs.FileStatus).GetEcPolicy() != nil {
		return nil, sqlerr.New(sqlerr.Unsupported, "the file is erasure-coded, and only replicated files can be read")
	}
	if _, err := file.Read(nil); err != nil && !errors.Is(err, io.EOF) { // fetches the blocks' locations
		return nil, err
	}
	if now, err := client.Stat(name); err != nil {
		return nil, err
	} else if versionOf(now) != versionOf(opened) {
		return nil, errChanged
	}
	_, err = file.Seek(offset, io.SeekStart)
	return file, err
}

type body struct {
	bytes   io.Reader
	file    *hdfs.FileReader
	session *session
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.bytes.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		b.session.broken = true
	}
	return n, err
}

func (b *body) Close() error {
	defer b.session.release()
	return b.file.Close()
}

// explain gives the library's error a code, and marks the session if it may be out of step with the server. It keeps nil.
func (s *session) explain(err error) error {
	if named, ok := errors.AsType[*fs.PathError](err); ok {
		err = named.Err
	}
	var exception string
	if remote, ok := errors.AsType[interface {
		error
		hdfs.Error
	}](err); ok {
		exception = strings.TrimPrefix(path.Ext(remote.Exception()), ".")
	}
	_, explained := errors.AsType[*sqlerr.Error](err)
	switch {
	case err == nil || explained:
		return err
	case errors.Is(err, fs.ErrNotExist) || exception == "ParentNotDirectoryException" || exception == "InvalidPathException":
		return sqlerr.New(sqlerr.NotFound, "there is no such file or folder")
	case errors.Is(err, fs.ErrPermission) || exception == "AuthorizationException":
		s.broken = true // the NameNode hangs up on a user whom it does not accept
		return sqlerr.New(sqlerr.Denied, "HDFS denies this to the user %q", s.client.User())
	}
	s.broken = true
	cause, _, _ := strings.Cut(err.Error(), "\n") // a Java stack follows
	failure := sqlerr.New(sqlerr.IO, "HDFS: %s", cause)
	if exception == "" || exception == "RetriableException" || exception == "SafeModeException" {
		return sources.Transient(failure)
	}
	return failure
}
