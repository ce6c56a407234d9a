# kinesalite, a fake of Kinesis.
modules=$tools/kinesalite/node_modules

install() { [ -d "$modules/kinesalite" ] || npm install --prefix "$tools/kinesalite" --ignore-scripts --no-audit --no-fund kinesalite@3.3.3; }

launch() { NODE_PATH=$modules spawn kinesalite node "$checkout/scripts/servers/kinesalite.js" "$port"; }

ready() { listening "$port"; }

variables() { echo "LAKESQL_KINESIS_ENDPOINT=http://127.0.0.1:$port"; }
