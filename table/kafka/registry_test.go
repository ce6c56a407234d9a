package kafka_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/lakesql/lakesql/internal/kafkatest"
	"github.com/lakesql/lakesql/internal/relay"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table/internal/stream/streamtest"
)

type object = map[string]any

func reference(name, subject string) object {
	return object{"name": name, "subject": subject, "version": 1}
}

var schemas = map[string]object{
	"/schemas/ids/1": {"schema": `{"type": "record", "name": "Order", "fields": [{"name": "id", "type": "int"}, {"name": "old", "type": "string"}]}`},
	"/schemas/ids/2": {
		"schema":     `{"type": "record", "name": "Order", "fields": [{"name": "at", "type": "geo.Place"}, {"name": "id", "type": "long"}]}`,
		"references": []object{reference("geo.Place", "place"), reference("geo.Zip", "zip")},
	},
	"/subjects/place/versions/1": {
		"schema": `{"type": "record", "name": "geo.Place", "fields": [{"name": "zip", "type": "Zip"}]}`, "references": []object{reference("geo.Zip", "zip")},
	},
	"/subjects/zip/versions/1": {"schema": `{"type": "enum", "name": "geo.Zip", "symbols": ["N1", "E2"]}`},
	"/schemas/ids/3": {
		"schemaType": "PROTOBUF", "references": []object{reference("a/money.proto", "a/money.proto")},
		"schema": `syntax = "proto3"; import "a/money.proto"; message A { int64 id = 1; } message B { message C { int64 id = 2; Money price = 1; } }`,
	},
	"/subjects/a%2Fmoney.proto/versions/1": {"schemaType": "PROTOBUF", "schema": `syntax = "proto3"; message Money { int32 cents = 1; }`},
	"/schemas/ids/4":                       {"schemaType": "JSON", "schema": `{}`},
	"/schemas/ids/5":                       {"schema": `{"type": "record", "name": "Order", "fields": [{"name": "id", "type": "string"}]}`},
}

const password = "correct-horse-battery"

func startRegistry(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := schemas[r.URL.EscapedPath()]
		if user, given, _ := r.BasicAuth(); user != "reader" || given != password {
			w.WriteHeader(http.StatusUnauthorized)
			answer = object{"message": "wrong password " + given}
		} else if answer == nil {
			w.WriteHeader(http.StatusNotFound)
			answer = object{"error_code": 40403}
		}
		_ = json.NewEncoder(w).Encode(answer)
	}))
	t.Cleanup(server.Close)
	t.Setenv("REGISTRY_PASSWORD", password)
	return server.URL
}

func withRegistry(url string) string {
	return "?schema_registry=" + url + "&schema_registry_username=reader&schema_registry_password_env=REGISTRY_PASSWORD"
}

func framed(id byte, payload string) string { return string([]byte{0, 0, 0, 0, id}) + payload }

func TestSchemaRegistry(t *testing.T) {
	c := kafkatest.New(t)
	db := streamtest.Open(t, c.URL+withRegistry(startRegistry(t)))
	c.Topic("avro", 1, framed(1, "\x02\x02x"), framed(2, "\x02\x80\x80\x80\x80\x20"), framed(1, "\x06\x00"))
	db.Want("SELECT *, typeof(id) FROM avro", `1 x NULL BIGINT; 4294967296 NULL {"zip":"E2"} BIGINT; 3  NULL BIGINT`)
	c.Topic("proto", 1, framed(3, "\x00\x08\x07"), framed(3, "\x04\x02\x00\x10\x08\x0a\x02\x08\x63"))
	db.Want("SELECT id, price.cents FROM proto", "7 NULL; 8 99")
	c.Topic("mixed", 1, `{"id": 1}`, framed(4, `{"id": 2}`), framed(1, "\x06\x00"))
	db.Want("SELECT id FROM mixed", "1; 2; 3")

	c.Topic("bad", 1, framed(1, "\x02\x00"), framed(9, ""), "\x00\x01", framed(3, "\x02\x0a"), framed(3, "\x7e"), framed(1, "\x02"))
	db.WantError("FROM bad", sqlerr.BadData, "offset 1", "no schema 9")
	if stats := db.Want("SELECT id FROM read('bad', on_error => 'skip')", "1"); stats.RowsRejected != 5 {
		t.Errorf("%d rows were rejected", stats.RowsRejected)
	}

	c.Topic("conflict", 1, framed(1, "\x02\x00"), framed(5, "\x02z"))
	db.WantError("FROM conflict", sqlerr.SchemaConflict, `"id"`)
	db.Do("CREATE TABLE texts (id VARCHAR) LOCATION 'conflict'")
	db.Want("FROM texts", "1; z")

	values := strings.Split(strings.Repeat(framed(1, "\x02\x00")+" ", 3000), " ")[:3000]
	values[1500] = framed(2, "\x00\x80\x80\x80\x80\x20")
	c.Topic("rare", 1, values...)
	db.Want("SELECT max(id) FROM rare", "4294967296")
}

func TestFaultsOfTheRegistry(t *testing.T) {
	c, url := kafkatest.New(t), startRegistry(t)
	c.Topic("t", 1, framed(1, "\x02\x00"), framed(2, "\x00\x04"))
	const query = "SELECT id FROM read('t', on_error => 'skip')"
	between := relay.NewHTTP(url)
	defer between.Close()
	dsn := c.URL + withRegistry(between.URL) + "&stall_timeout=200ms"
	for _, fault := range []relay.Fault{relay.Status(429), relay.Status(500), relay.Status(503), relay.ResetMidBody, relay.StallMidBody, relay.Status(200)} {
		between.Inject(relay.Between(2, 3, fault))
		streamtest.Open(t, dsn).Want(query, "1; 2")
	}
	between.Inject(relay.Status(404)) // a wrong URL makes no bad records
	streamtest.Open(t, dsn).WantError(query, sqlerr.IO, between.URL)
	between.Inject(nil)

	// Another registry gets no password.
	streamtest.Open(t, dsn).WantError("FROM read('t', schema_registry => '"+url+"')", sqlerr.Denied, "401")
	t.Setenv("REGISTRY_PASSWORD", "wrong-"+password)
	db := streamtest.Open(t, dsn)
	if text := db.WantError(query, sqlerr.Denied, between.URL); strings.Contains(text+db.Log(), password) {
		t.Errorf("the password is shown: %s\n%s", text, db.Log())
	}
}
