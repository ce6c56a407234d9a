package sqldb_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lakesql/lakesql/driver"
	"github.com/lakesql/lakesql/internal/relay"
	"github.com/lakesql/lakesql/internal/sqldbtest"
	"github.com/lakesql/lakesql/sqlerr"
)

// The length of a string is not computed by the server, so every row has to come.
const (
	readAll   = "SELECT count(*), sum(n), sum(length(s)) FROM numbers"
	allOfThem = "6000|18003000|46893"
)

func throughRelay(t *testing.T, remote *sqldbtest.Database, options map[string]string) (lake, *relay.TCP) {
	r := relay.NewTCP(remote.URL.Host)
	t.Cleanup(r.Close)
	at := *remote.URL
	at.Host = r.Addr
	return open(t, driver.Config{Location: at.String(), Options: options}), r
}

func TestCutConnectionNeverShortensAResult(t *testing.T) {
	onBoth(t, func(t *testing.T, remote *sqldbtest.Database) {
		createNumbers(remote, 6000)
		l, r := throughRelay(t, remote, nil)
		for _, ending := range []relay.Ending{relay.Reset, relay.CleanClose} {
			mended, failed := 0, 0
			for after := 0; ; after += 1 + after/2 {
				r.Inject(&relay.Cut{Ending: ending, After: after, Times: 1})
				lines, _, err := l.try(readAll)
				if r.Cuts() == 0 {
					break
				} else if err == nil && lines[0] == allOfThem {
					mended++
				} else if failed++; !sqlerr.Is(err, sqlerr.IO) || !strings.Contains(err.Error(), "/numbers") {
					t.Errorf("cut after %d bytes: %v, %v", after, lines, err)
				}
			}
			if mended < 10 || failed == 0 {
				t.Errorf("%d cuts were mended and %d failed; early ones must be retried, and late ones cannot be", mended, failed)
			}
		}
		r.Inject(&relay.Cut{Ending: relay.Reset, After: 100})
		l.refuses(readAll, sqlerr.IO, "/numbers")
		r.Inject(nil)
		l.expect(readAll, allOfThem)
	})
}

func TestStalledServerFails(t *testing.T) {
	onBoth(t, func(t *testing.T, remote *sqldbtest.Database) {
		createNumbers(remote, 6000)
		for _, after := range []int{0, 80_000} {
			l, r := throughRelay(t, remote, map[string]string{"stall_timeout": "500ms"})
			r.Inject(&relay.Cut{Ending: relay.Stall, After: after})
			l.refuses(readAll, sqlerr.IO, "stall_timeout", "/numbers")
		}
	})
}

func TestStoppingFreesTheConnection(t *testing.T) {
	onBoth(t, func(t *testing.T, remote *sqldbtest.Database) {
		endless := "SELECT seq AS n FROM seq_1_to_100000000000"
		if isPostgres(remote) {
			endless = "SELECT generate_series(1, 100000000000) AS n"
		}
		remote.DB.SetMaxOpenConns(1)
		l, from := bothWays(t, remote)[1], fmt.Sprintf(" FROM read('db://remote', query => '%s')", endless)
		l.expect("SELECT n"+from+" WHERE n % 3000 = 0 LIMIT 1", "3000")
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		if _, err := l.ExecContext(ctx, "SELECT sum(n % 2)"+from); !sqlerr.Is(err, sqlerr.Canceled) {
			t.Errorf("got %v, want a cancellation", err)
		}
		l.expect("SELECT * FROM read('db://remote', query => 'SELECT 1 AS one')", "1")
	})
}
