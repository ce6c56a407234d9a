# Azurite, Microsoft's emulator of Azure Blob Storage.
server=$tools/azurite/node_modules/.bin/azurite-blob
key=bGFrZXNlY3JldA==

install() { [ -x "$server" ] || npm install --prefix "$tools/azurite" --ignore-scripts --no-audit --no-fund azurite@3.37.0; }

# Without the last flag it refuses an SDK that is newer than itself.
launch() {
  cd "$state" || return
  AZURITE_ACCOUNTS=lake:$key spawn azurite "$server" --blobHost 127.0.0.1 --blobPort "$port" \
    --inMemoryPersistence --disableTelemetry --silent --skipApiVersionCheck
}

ready() { listening "$port"; }

variables() {
  echo "LAKESQL_AZURE_ENDPOINT=http://127.0.0.1:$port/lake"
  echo "LAKESQL_AZURE_KEY=$key"
}
