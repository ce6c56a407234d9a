# MinIO, for S3. LAKESQL_S3_PORT chooses its port.
minio=$(command -v minio || echo "$tools/minio/bin/minio")

install() { [ -x "$minio" ] || conda_install minio minio-server; }

launch() {
  port=${LAKESQL_S3_PORT:-$port}
  ! listening "$port" || fail "port $port is in use"
  echo "$port" >"$state/port"
  mkdir "$state/data" "$state/certs"
  MINIO_ROOT_USER=lakekey MINIO_ROOT_PASSWORD=lakesecret MINIO_UPDATE=off MINIO_BROWSER=off MINIO_CALLHOME_ENABLE=off \
    spawn minio "$minio" server "$state/data" --address "127.0.0.1:$port" --certs-dir "$state/certs"
}

# MinIO takes connections before it serves buckets; this check waits for both.
ready() { answers "http://127.0.0.1:$port/minio/health/cluster"; }

variables() {
  echo "LAKESQL_S3_ENDPOINT=http://127.0.0.1:$port"
  echo "LAKESQL_S3_ACCESS_KEY=lakekey"
  echo "LAKESQL_S3_SECRET_KEY=lakesecret"
}
