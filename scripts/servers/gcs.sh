# fake-gcs-server, for Google Cloud Storage. It is installed apart, since it links the whole of Google's SDK.
server=$tools/fake-gcs-server/fake-gcs-server

install() { [ -x "$server" ] || GOBIN=$tools/fake-gcs-server CGO_ENABLED=0 go install github.com/fsouza/fake-gcs-server@v1.56.1; }

launch() {
  spawn gcs "$server" -scheme http -host 127.0.0.1 -port "$port" -backend memory -log-level error \
    -public-host "127.0.0.1:$port" -external-url "http://127.0.0.1:$port"
}

ready() { answers "http://127.0.0.1:$port/storage/v1/b"; }

variables() { echo "LAKESQL_GCS_ENDPOINT=http://127.0.0.1:$port"; }
