package all_test

import (
	"bytes"
	"database/sql"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/twmb/franz-go/pkg/kgo"

	_ "github.com/lakesql/lakesql/driver/all"
	"github.com/lakesql/lakesql/internal/kafkatest"
	"github.com/lakesql/lakesql/internal/s3test"
	"github.com/lakesql/lakesql/internal/sqldbtest"
)

func TestOneQueryJoinsS3PostgresAndKafka(t *testing.T) {
	bucket, shop, brokers := s3test.New(t), sqldbtest.Postgres(t), kafkatest.New(t)

	type order struct {
		ID       int64 `parquet:"id"`
		Customer int32 `parquet:"customer"`
		Cents    int64 `parquet:"cents"`
	}
	for key, orders := range map[string][]order{
		"lake/orders/a.parquet": {{10, 1, 100}, {11, 2, 200}, {12, 1, 400}},
		"lake/orders/b.parquet": {{13, 3, 800}, {14, 9, 1600}, {15, 2, 3200}},
	} {
		var file bytes.Buffer
		if err := parquet.Write(&file, orders); err != nil {
			t.Fatal(err)
		}
		bucket.Put(key, file.Bytes())
	}
	shop.Exec("CREATE TABLE customers (id integer PRIMARY KEY, name text)", "INSERT INTO customers VALUES (1, 'Ann'), (2, 'Bo'), (3, 'Cy'), (4, 'Di')")
	topic := brokers.Topic("shipments", 2, `{"order_id": 10, "carrier": "air"}`, `{"order_id": 12, "carrier": "air"}`, `{"order_id": 11, "carrier": "sea"}`,
		`{"order_id": 15, "carrier": "air"}`, `{"order_id": 14, "carrier": "sea"}`, `{"order_id": 99, "carrier": "sea"}`)

	db, err := sql.Open("lakesql", bucket.DSN("lake"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	query := `SELECT c.name, s.carrier, sum(o.cents)
		FROM orders o
		JOIN read('` + shop.URL.String() + `', table => 'public.customers') c ON c.id = o.customer
		JOIN '` + topic + `' s ON s.order_id = o.id
		GROUP BY ALL ORDER BY ALL`
	expect(t, db, query, shipped{"Ann", "air", 500}, shipped{"Bo", "air", 3200}, shipped{"Bo", "sea", 200})

	// The cache must not hide a change in any one of them.
	brokers.Produce("shipments", &kgo.Record{Value: []byte(`{"order_id": 13, "carrier": "rail"}`)})
	expect(t, db, query, shipped{"Ann", "air", 500}, shipped{"Bo", "air", 3200}, shipped{"Bo", "sea", 200}, shipped{"Cy", "rail", 800})
	shop.Exec("DELETE FROM customers WHERE id = 2")
	expect(t, db, query, shipped{"Ann", "air", 500}, shipped{"Cy", "rail", 800})
	bucket.Delete("lake/orders/b.parquet")
	expect(t, db, query, shipped{"Ann", "air", 500})
}

type shipped struct {
	customer, carrier string
	cents             int64
}

func expect(t *testing.T, db *sql.DB, query string, want ...shipped) {
	t.Helper()
	rows, err := db.QueryContext(t.Context(), query)
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	var got []shipped
	for rows.Next() {
		var s shipped
		if err := rows.Scan(&s.customer, &s.carrier, &s.cents); err != nil {
			t.Fatal(err)
		}
		got = append(got, s)
	}
	if err := rows.Err(); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}
