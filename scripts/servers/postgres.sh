# PostgreSQL. It refuses to run as root, and its children end only if it is asked to quit.
stop_signal=QUIT
as_owner=()
[ "$(id -u)" != 0 ] || as_owner=(setpriv --reuid nobody --regid nogroup --clear-groups)

program() { command -v "$1" || compgen -G "/usr/lib/postgresql/*/bin/$1" | tail -n 1; }

install() { [ -n "$(program initdb)" ] || debian_install postgresql; }

launch() {
  mkdir "$state/data"
  echo lakesecret >"$state/password"
  [ "$(id -u)" != 0 ] || chown nobody "$state/data"
  cd "$state"
  "${as_owner[@]}" "$(program initdb)" --no-sync -E UTF8 --locale C.UTF-8 -A scram-sha-256 -U lake --pwfile password -D data >/dev/null
  spawn postgres "${as_owner[@]}" "$(program postgres)" -D "$state/data" -h 127.0.0.1 -p "$port" -k "" -c fsync=off
}

ready() { "$(program pg_isready)" -h 127.0.0.1 -p "$port" -U lake -d postgres; }

variables() { echo "LAKESQL_POSTGRES=postgres://lake:lakesecret@127.0.0.1:$port/postgres"; }
