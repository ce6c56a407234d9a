// Starts kinesalite on loopback; its own command would listen on every interface.
const db = require("kinesalite/db");

// It never answers AT_TIMESTAMP if no record is that late. Kinesis gives the shard's tip.
const action = require.resolve("kinesalite/actions/getShardIterator");
const getIterator = require(action);
require.cache[action].exports = (store, data, done) => {
  if (data.ShardIteratorType !== "AT_TIMESTAMP") return getIterator(store, data, done);
  const shard = Number(data.ShardId.split("-")[1]);
  db.lazy(store.getStreamDb(data.StreamName).createReadStream({ gt: db.shardIxToHex(shard), lt: db.shardIxToHex(shard + 1) }), done)
    .filter((record) => record.value.ApproximateArrivalTimestamp >= data.Timestamp)
    .join((later) => getIterator(store, later.length ? data : { ...data, ShardIteratorType: "LATEST" }, done));
};

require("kinesalite")({ createStreamMs: 0, deleteStreamMs: 0, updateStreamMs: 0, shardLimit: 1000 }).listen(Number(process.argv[2]), "127.0.0.1");
