// Package spill keeps a query's intermediate rows in memory while the budget allows, and otherwise in a temporary file.
package spill

import (
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/lakesql/lakesql/internal/rawbatch"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// Config says where a Store may put rows.
type Config struct {
	Meter   *meter.Meter
	Budget  int64
	Workers int
	TempDir string // empty for the system's
	// Always sends every chunk to the file.
	Always bool
}

// Store holds the chunks of one query. It is safe for concurrent use.
type Store struct {
	config Config
	// chunkBytes is small enough that every worker can have a partial chunk for every partition.
	chunkBytes int64

	mu       sync.Mutex
	resident []*Chunk // oldest first; some may have been freed
	freed    int
	file     file
	fileSize int64
	unlinked bool
	encoded  []byte
}

type file interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Name() string
}

// createFile makes a file that only its owner can read. A test replaces it, to make each use of the file fail in turn.
var createFile = func(dir string) (file, error) { return os.CreateTemp(dir, "lakesql-spill-*") }

// Chunk is an immutable batch in a Store.
type Chunk struct {
	Rows  int
	Bytes int64

	batch          atomic.Pointer[vector.Batch] // nil once written out or freed
	reserved       int64
	offset, length int64
	order          int64
}

// NewStore returns an empty store. It makes its file when it first needs one.
func NewStore(config Config) *Store {
	return &Store{config: config, chunkBytes: min(max(config.Budget/int64(2048*config.Workers), 2<<10), 256<<10)}
}

// ChunkBytes returns the size at which a chunk is full.
func (s *Store) ChunkBytes() int64 { return s.chunkBytes }

// Close removes the file.
func (s *Store) Close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is wanted any more
		if !s.unlinked {
			_ = os.Remove(s.file.Name())
		}
	}
}

// add stores a copy of b.
func (s *Store) add(b *vector.Batch) (*Chunk, error) {
	copied := b.Clone()
	c := &Chunk{Rows: b.Len, Bytes: rawbatch.UsedBytes(copied), reserved: copied.Size()}
	keep := !s.config.Always && s.config.Meter.Memory.TryReserve(c.reserved)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !keep {
		return c, s.write(c, copied)
	}
	c.batch.Store(copied)
	s.resident = append(s.resident, c)
	return c, nil
}

func (s *Store) write(c *Chunk, b *vector.Batch) error {
	if s.file == nil {
		file, err := createFile(s.config.TempDir)
		if err != nil {
			return fileError(err)
		}
		// Where an open file can lose its name, not even a crash leaves it behind.
		s.file, s.unlinked = file, os.Remove(file.Name()) == nil
	}
	s.encoded = rawbatch.Append(s.encoded[:0], b)
	if _, err := s.file.WriteAt(s.encoded, s.fileSize); err != nil {
		return fileError(err)
	}
	c.offset, c.length = s.fileSize, int64(len(s.encoded))
	s.fileSize += c.length
	s.config.Meter.SpilledBytes.Add(c.length)
	return nil
}

func fileError(err error) error {
	return sqlerr.New(sqlerr.IO, "cannot spill to disk; set the option temp_dir or raise the option memory: %w", err)
}

// Load returns a chunk's rows, which have the given types. The caller must not change them.
func (s *Store) Load(c *Chunk, types []vector.Type) (*vector.Batch, error) {
	if b := c.batch.Load(); b != nil {
		return b, nil
	}
	data := make([]byte, c.length)
	if _, err := s.file.ReadAt(data, c.offset); err != nil {
		return nil, fileError(err)
	}
	return rawbatch.Read(data, types, c.Rows), nil
}

// Take is Load for the last use of a chunk.
func (s *Store) Take(c *Chunk, types []vector.Type) (*vector.Batch, error) {
	defer s.free(c)
	return s.Load(c, types)
}

func (s *Store) free(c *Chunk) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.batch.Swap(nil) == nil {
		return
	}
	s.config.Meter.Memory.Release(c.reserved)
	if s.freed++; s.freed > len(s.resident)/2 {
		live := s.resident[:0]
		for _, c := range s.resident {
			if c.batch.Load() != nil {
				live = append(live, c)
			}
		}
		s.resident, s.freed = live, 0
	}
}

// evict writes the oldest chunks out until reserve succeeds, and reports whether it did.
func (s *Store) evict(reserve func() bool) (bool, error) {
	if reserve() {
		return true, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.resident) > 0 {
		c := s.resident[0]
		s.resident = s.resident[1:]
		if b := c.batch.Load(); b != nil {
			if err := s.write(c, b); err != nil {
				return false, err
			}
			c.batch.Store(nil)
			if s.config.Meter.Memory.Release(c.reserved); reserve() {
				return true, nil
			}
		}
	}
	return false, nil
}

// Claim is the memory of one hash table or buffer. It is not safe for concurrent use.
type Claim struct {
	store   *Store
	purpose string
	held    int64
}

// NewClaim returns an empty claim. purpose names it in an error.
func (s *Store) NewClaim(purpose string) *Claim { return &Claim{store: s, purpose: purpose} }

// Try makes the claim at least size bytes, or reports that its owner should spill.
// An owner always gets a small share, so that spilling makes progress.
func (c *Claim) Try(size int64) (bool, error) {
	config := &c.store.config
	switch {
	case size <= c.held:
		return true, nil
	case size > config.Budget/4:
		return false, nil
	}
	ok, err := c.store.evict(func() bool { return config.Meter.Memory.TryReserve(size - c.held) })
	if ok {
		c.held = size
	} else if err == nil && size <= config.Budget/int64(32*config.Workers) {
		return true, c.Need(size)
	}
	return ok, err
}

// Need makes the claim at least size bytes, or fails with an error that names the memory option.
func (c *Claim) Need(size int64) error {
	if size <= c.held {
		return nil
	}
	var refusal error
	ok, err := c.store.evict(func() bool {
		refusal = c.store.config.Meter.Memory.Reserve(size-c.held, c.purpose)
		return refusal == nil
	})
	if ok {
		c.held = size
	} else if err == nil {
		return refusal
	}
	return err
}

// Release gives all of the memory back.
func (c *Claim) Release() {
	c.store.config.Meter.Memory.Release(c.held)
	c.held = 0
}
