# A NameNode and a DataNode of Hadoop 2.7.3, whose server classes come with this release of pyspark.
jars() { find "$tools/hdfs" -type d -path '*/pyspark/jars' -print -quit 2>/dev/null; }

install() {
  command -v java >/dev/null || debian_install default-jre-headless
  [ -n "$(jars)" ] || conda_install hdfs --no-deps pyspark=2.4.6
}

# Blocks and pages are small, so that tests cross their ends.
settings() {
  cat <<SETTINGS
fs.defaultFS hdfs://127.0.0.1:$port
hadoop.tmp.dir $state/data
dfs.replication 1
dfs.ls.limit 7
dfs.namenode.fs-limits.min-block-size 512
dfs.webhdfs.enabled false
dfs.namenode.http-address 127.0.0.1:$((port + 1))
dfs.datanode.address 127.0.0.1:$((port + 2))
dfs.datanode.ipc.address 127.0.0.1:$((port + 3))
dfs.datanode.http.address 127.0.0.1:$((port + 4))
dfs.datanode.hostname 127.0.0.1
SETTINGS
}

launch() {
  local java=(java -Xmx256m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -cp "$state/conf:$(jars)/*") servers=org.apache.hadoop.hdfs.server
  mkdir -p "$state"/conf/webapps/{hdfs,datanode,static} # the NameNode fails without them
  {
    echo '<configuration>'
    settings | while read -r setting value; do echo "<property><name>$setting</name><value>$value</value></property>"; done
    echo '</configuration>'
  } | tee "$state/conf/core-site.xml" >"$state/conf/hdfs-site.xml"
  printf '%s\n' log4j.rootLogger=INFO,all log4j.appender.all=org.apache.log4j.ConsoleAppender \
    log4j.appender.all.layout=org.apache.log4j.SimpleLayout >"$state/conf/log4j.properties"
  "${java[@]}" $servers.namenode.NameNode -format -force >"$state/format.log" 2>&1 || fail "could not format HDFS: see $state/format.log"
  spawn namenode "${java[@]}" $servers.namenode.NameNode
  spawn datanode "${java[@]}" $servers.datanode.DataNode
}

ready() { grep -q 'Successfully sent block report' "$state/datanode.log"; }

variables() {
  echo "LAKESQL_HDFS_NAMENODE=127.0.0.1:$port"
  echo "LAKESQL_HDFS_DATANODE=127.0.0.1:$((port + 2))"
  echo "LAKESQL_HDFS_USER=$(id -un)"
}
