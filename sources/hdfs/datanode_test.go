package hdfs

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/internal/relay"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sources/internal/pace"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// The other tests of this source are in sources/internal/storetest. This one needs to redirect the address that the NameNode gives out.
func TestDataNodeFaults(t *testing.T) {
	namenode, datanode, user := os.Getenv("LAKESQL_HDFS_NAMENODE"), os.Getenv("LAKESQL_HDFS_DATANODE"), os.Getenv("LAKESQL_HDFS_USER")
	if namenode == "" {
		t.Skip(`LAKESQL_HDFS_NAMENODE is not set; run: eval "$(scripts/test-servers start hdfs)"`)
	}
	t.Setenv("HADOOP_CONF_DIR", "")
	client := must(hdfs.NewClient(hdfs.ClientOptions{Addresses: []string{namenode}, User: user}))
	defer client.Close()
	name, data := "/test-"+rand.Text(), make([]byte, 600_000)
	must(rand.Read(data))
	file := must(client.CreateFile(name, 1, 256<<10, 0o600))
	defer func() { must(0, client.Remove(name)) }()
	must(file.Write(data))
	for tries := 0; hdfs.IsErrReplicating(file.Close()) && tries < 1000; tries++ {
		time.Sleep(10 * time.Millisecond)
	}

	faulty, direct := relay.NewTCP(datanode), dial
	defer faulty.Close()
	pace.FirstDelay, pace.StallLimit = time.Millisecond, 400*time.Millisecond
	defer func() { dial = direct }()
	dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		return direct(ctx, network, strings.Replace(address, datanode, faulty.Addr, 1))
	}
	set := must(sources.NewSet(sources.Config{Options: map[string]string{"hdfs_user": user}}))
	defer set.Close()
	uri := "hdfs://" + namenode + name
	store := must(set.For(uri))
	in := store.Input(&meter.Meter{}, must(store.Stat(t.Context(), &meter.Meter{}, uri)).Object)
	defer in.Close()

	for _, ending := range []relay.Ending{relay.Reset, relay.CleanClose, relay.Stall} {
		for _, after := range []int{0, 40, 100_000} {
			t.Run(fmt.Sprint(ending, " after ", after), func(t *testing.T) {
				faulty.Inject(&relay.Cut{Ending: ending, After: after, Times: 2})
				got := make([]byte, len(data)-1000)
				if err := in.ReadRanges(t.Context(), formats.Range{Offset: 1000, Data: got}); err != nil || !bytes.Equal(got, data[1000:]) || faulty.Cuts() != 2 {
					t.Errorf("the bytes are wrong after %d cuts: %v", faulty.Cuts(), err)
				}
			})
		}
	}
	faulty.Inject(&relay.Cut{Ending: relay.CleanClose, After: 40})
	if err := in.ReadRanges(t.Context(), formats.Range{Data: make([]byte, 10)}); err == nil || !strings.Contains(err.Error(), uri) {
		t.Errorf("a lasting fault gave %v", err)
	}
}
