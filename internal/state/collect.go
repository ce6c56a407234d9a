package state

import (
	"context"
	"strings"

	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sqlerr"
)

// Collect removes the manifests and data files that nothing has needed for Grace. It does nothing if it ran lately.
func (s *Store) Collect(ctx context.Context, m *meter.Meter) error {
	s.mu.Lock()
	cutoff := s.now().Add(-Grace)
	due := s.Durable() && s.now().Sub(s.collected) > Grace/4
	if due {
		s.collected = s.now()
	}
	s.mu.Unlock()
	if !due {
		return nil
	}
	// A file that is older than the cutoff now can no longer be committed, so the manifest that is read next names it or none will.
	current, err := s.Current(ctx, m)
	if err != nil || current.Number == 0 {
		return err
	}
	names, err := s.list(ctx, m, dataFolder)
	if err != nil {
		return err
	}
	live := current.fileNames()
	for _, name := range names {
		aged, ours := agesFrom(name)
		if retired, was := current.Retired[name]; ours && !live[name] && (was || aged.Before(cutoff)) && retired.Before(cutoff) {
			if err := s.objects.Remove(ctx, m, s.uri(dataFolder, name)); err != nil {
				return err
			}
		}
	}
	if names, err = s.list(ctx, m, manifestFolder); err != nil {
		return err
	}
	for _, name := range names {
		stem, _, _ := strings.Cut(name, ".")
		number, ours := manifestNumber(stem + ".json")
		if !ours || number >= current.Number {
			continue
		}
		// A manifest goes once the next is old, so the one before the newest is there to go back to for a while.
		if next, err := s.readManifest(ctx, m, number+1); err == nil && next.Time.After(cutoff) {
			return nil
		} else if err != nil && !sqlerr.Is(err, sqlerr.NotFound) && !sqlerr.Is(err, sqlerr.BadData) {
			return err
		}
		if err := s.objects.Remove(ctx, m, s.uri(manifestFolder, name)); err != nil {
			return err
		}
	}
	return nil
}
