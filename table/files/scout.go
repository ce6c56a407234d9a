package files

import (
	"context"
	"slices"
	"strings"

	"github.com/lakesql/lakesql/sources"
)

// glimpseEntries is enough of a deep listing to get past a few folder markers to a file's whole path.
const glimpseEntries = 8

// scout decides whether hints are worth a request for each folder. One deep
// page either is the whole of a small table, or shows which columns have folders.
func (w *walk) scout(ctx context.Context, start *folder) error {
	seeksLog := w.table != "" && !w.ignoresLogs
	if len(w.hints) == 0 && !seeksLog || !w.store.Remote() || !w.glob.takesAllBelow(start.positions) {
		return nil
	}
	req := sources.ListRequest{Folder: start.uri, Prefix: w.glob.prefix(start.positions), Deep: true}
	if len(w.hints) > 0 {
		if settled, err := w.scoutFolders(ctx, start, req); settled || err != nil {
			return err
		}
	}
	page, err := w.firstPage(ctx, req)
	if err != nil || !page.Deep {
		return err
	}
	if page.Next != "" && seeksLog && len(w.hints) == 0 { // a log would spare us the other pages
		top, err := w.firstPage(ctx, sources.ListRequest{Folder: start.uri})
		if err == nil {
			err = w.noticeLog(ctx, start.uri, top.Entries)
		}
		if err != nil {
			return err
		}
	}
	if page.Next != "" && w.noteHintedKeys(page.Entries) {
		return nil
	}
	entries, err := w.withLaterPages(ctx, req, page)
	start.tree = &tree{}
	start.tree.addAll(entries)
	return err
}

// scoutFolders starts from the names at the top, so that a query on one partition does not pay for a page of others' files.
// It reports whether those settle how to list.
func (w *walk) scoutFolders(ctx context.Context, start *folder, deep sources.ListRequest) (bool, error) {
	shallow := sources.ListRequest{Folder: deep.Folder, Prefix: deep.Prefix}
	top, err := w.firstPage(ctx, shallow)
	if err == nil {
		err = w.noticeLog(ctx, start.uri, top.Entries)
	}
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(top.Entries, isPartitionFolder) {
		w.noteHintedKeys(top.Entries)
		if slices.ContainsFunc(w.hints, func(h Hint) bool { return !slices.Contains(w.hintedKeys, strings.ToLower(h.Column)) }) {
			deep.Limit = glimpseEntries
			glimpse, err := w.firstPage(ctx, deep)
			if err != nil {
				return false, err
			} else if glimpse.Deep && glimpse.Next == "" {
				w.hintedKeys, start.tree = nil, &tree{}
				start.tree.addAll(glimpse.Entries)
				return true, nil
			}
			w.noteHintedKeys(glimpse.Entries)
		}
	}
	isFlat := top.Next == "" && !slices.ContainsFunc(top.Entries, func(e sources.Entry) bool { return e.Folder })
	if !isFlat && len(w.hintedKeys) == 0 {
		return false, nil
	}
	start.listed, err = w.withLaterPages(ctx, shallow, top)
	return true, err
}

// noteHintedKeys finds the hinted columns that have folders among some paths, and reports whether any has.
func (w *walk) noteHintedKeys(entries []sources.Entry) bool {
	for _, h := range w.hints {
		key := strings.ToLower(h.Column)
		inPath := func(e sources.Entry) bool { return strings.Contains("/"+strings.ToLower(e.Name), "/"+key+"=") }
		if slices.ContainsFunc(entries, inPath) {
			w.hintedKeys = append(w.hintedKeys, key)
		}
	}
	return len(w.hintedKeys) > 0
}

func (w *walk) withLaterPages(ctx context.Context, req sources.ListRequest, first sources.Page) ([]sources.Entry, error) {
	if req.Token = first.Next; req.Token == "" {
		return first.Entries, nil
	}
	rest, err := w.list(ctx, req)
	return slices.Concat(first.Entries, rest.Entries), err
}
