package httpapi

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"strings"
	"testing"
)

const markup = `<img src=x onerror=alert(1)><b>"it's"</b>`

// requestsIn gives a host's requests a daily rhythm.
func requestsIn(hour, host int) int {
	return int(float64(30-9*host)*(1.3+math.Sin(float64(hour-8-host)*math.Pi/12))) + hour*7%5
}

func TestConsoleInBrowser(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts a browser")
	} else if os.Getenv("LAKESQL_CHROMIUM") == "" || os.Getenv("LAKESQL_NODE_MODULES") == "" {
		t.Skip(`LAKESQL_CHROMIUM or LAKESQL_NODE_MODULES is not set; eval "$(scripts/test-clients install)" sets both`)
	}
	s := start(t, "state="+t.TempDir(), Config{})
	s.addUser("ann")
	bucket, requests := s, 0
	bucket.lake = t.TempDir()
	for day := 1; day <= 2; day++ {
		var rows strings.Builder
		for hour := range 24 {
			for h, host := range []string{"api", "web", "worker", "probe"} {
				for i := range requestsIn(hour, h) {
					fmt.Fprintf(&rows, "2026-03-%02d %02d:%02d:00,%s,%d\n", day, hour, i*13%60, host, 20+i*37%180)
					requests++
				}
			}
		}
		bucket.addFile(fmt.Sprintf("requests/%d.csv", day), "ts,host,ms\n"+rows.String())
	}
	bucket.addFile("orders.csv", `placed,region,total
2026-03-01 08:00:00,Europe,400
2026-03-01 12:00:00,Americas,450
2026-03-02 09:15:00,Oceania,150
2026-03-02 09:45:00,Europe,200
2026-03-02 18:00:00,Asia,300
`)
	field := `"` + strings.ReplaceAll(markup, `"`, `""`) + `"`
	bucket.addFile("markup.csv", field+",n\n"+field+",1\n")

	const tour = "testdata/browser/tour.cjs"
	must(os.ReadFile(tour)) // go test now knows that the result depends on it
	cmd := exec.CommandContext(t.Context(), "node", tour)
	cmd.Env = append(os.Environ(), "NODE_PATH="+os.Getenv("LAKESQL_NODE_MODULES"), "CONSOLE_URL=http://"+s.Addr().String(), "CONSOLE_PASSWORD="+password,
		"CONSOLE_BUCKET="+bucket.lake, "CONSOLE_MARKUP="+markup, fmt.Sprint("CONSOLE_REQUESTS=", requests), fmt.Sprint("CONSOLE_FIRST_POINT=", requestsIn(0, 0)),
		fmt.Sprint("CONSOLE_LAST_HOUR=", requestsIn(23, 0)+requestsIn(23, 1)+requestsIn(23, 2)+requestsIn(23, 3)))
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%.5000s", err, output)
	}
	eventually(t, "the canceled query ended", func() bool { return s.sql("SELECT count(*) FROM information_schema.processlist") == "[[1]]" })
}
