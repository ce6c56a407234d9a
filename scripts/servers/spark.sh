# A standalone Spark cluster: a master, two workers with a core each, and Spark Connect.
export SPARK_HOME=$tools/spark/pyspark

install() {
  command -v java >/dev/null || debian_install default-jre-headless
  [ -x "$SPARK_HOME/bin/spark-class" ] || conda_install spark --no-deps pyspark=4.1.2
}

launch() {
  mkdir "$state/conf" "$state/tmp" "$state/events"
  # Without readHostLocalDisk=false, one worker would read the files of another that was killed, and nothing would be computed again.
  sed 's/^/spark./' >"$state/conf/spark-defaults.conf" <<SETTINGS
driver.host 127.0.0.1
driver.bindAddress 127.0.0.1
connect.grpc.binding.address 127.0.0.1
connect.grpc.binding.port $((port + 2))
ui.enabled false
master.rest.enabled false
executor.memory 1g
shuffle.readHostLocalDisk false
shuffle.io.retryWait 1s
shuffle.io.maxRetries 1
locality.wait 0
eventLog.enabled true
eventLog.compress false
eventLog.rolling.enabled false
eventLog.dir $state/events
SETTINGS
  export SPARK_CONF_DIR=$state/conf SPARK_SCALA_VERSION=2.13 SPARK_DAEMON_MEMORY=1g SPARK_LOCAL_DIRS=$state/tmp \
    SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=127.0.0.1 SPARK_PUBLIC_DNS=127.0.0.1 JAVA_TOOL_OPTIONS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
  # The workers' own credentials, which are those of minio.sh.
  export AWS_ACCESS_KEY_ID=lakekey AWS_SECRET_ACCESS_KEY=lakesecret AWS_EC2_METADATA_DISABLED=true
  local i master=spark://127.0.0.1:$port run=$SPARK_HOME/bin/spark-class
  cd "$state"
  spawn master "$run" org.apache.spark.deploy.master.Master --host 127.0.0.1 --port "$port" --webui-port $((port + 1))
  for i in 1 2; do
    spawn "worker$i" "$run" org.apache.spark.deploy.worker.Worker --host 127.0.0.1 --port $((port + 2 + i)) --webui-port $((port + 4 + i)) -c 1 -m 1g -d "$state/w$i" "$master"
  done
  spawn connect "$SPARK_HOME/bin/spark-submit" --master "$master" --class org.apache.spark.sql.connect.service.SparkConnectServer spark-internal
}

ready() { listening $((port + 2)) && [ "$(grep -c 'Registered executor' "$state/connect.log")" -ge 2 ]; }

variables() {
  echo "LAKESQL_SPARK=sc://127.0.0.1:$((port + 2))"
  echo "LAKESQL_SPARK_FOLDER=$state"
}
