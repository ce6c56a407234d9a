# MariaDB, from the package that installs no service.
PATH=$PATH:/usr/sbin

install() { { command -v mariadbd && command -v my_print_defaults; } >/dev/null || debian_install mariadb-server-core mariadb-client-core; }

launch() {
  local settings=(--no-defaults "--user=$(id -un)" "--datadir=$state/data" --innodb-log-file-size=8M --innodb-flush-log-at-trx-commit=0)
  mariadb-install-db "${settings[@]}" --skip-test-db --skip-name-resolve --force >"$state/install.log" || fail "$(cat "$state/install.log")"
  cat >"$state/init.sql" <<'SQL'
CREATE USER lake@'127.0.0.1' IDENTIFIED BY 'lakesecret';
GRANT ALL ON *.* TO lake@'127.0.0.1';
SQL
  spawn mariadb mariadbd "${settings[@]}" --bind-address=127.0.0.1 "--port=$port" "--socket=$state/socket" --skip-name-resolve \
    --character-set-server=utf8mb4 "--init-file=$state/init.sql"
}

ready() { grep -q 'ready for connections' "$state/mariadb.log"; }

variables() { echo "LAKESQL_MYSQL=mysql://lake:lakesecret@127.0.0.1:$port"; }
