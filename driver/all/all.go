// Package all registers the driver with every source and format that lakesql has.
//
//	import _ "github.com/lakesql/lakesql/driver/all"
//
// Beyond what package driver links, these are protobuf, Thrift, Influx, XML and JavaScript; GCS, Azure and HDFS;
// PostgreSQL and MySQL; Kafka and Kinesis; and the path '-' for standard input.
package all

import (
	// Each registers itself.
	_ "github.com/lakesql/lakesql/driver"
	_ "github.com/lakesql/lakesql/engine/spark"
	_ "github.com/lakesql/lakesql/formats/influx"
	_ "github.com/lakesql/lakesql/formats/javascript"
	_ "github.com/lakesql/lakesql/formats/protobuf"
	_ "github.com/lakesql/lakesql/formats/thrift"
	_ "github.com/lakesql/lakesql/formats/xml"
	_ "github.com/lakesql/lakesql/sources/azure"
	_ "github.com/lakesql/lakesql/sources/gcs"
	_ "github.com/lakesql/lakesql/sources/hdfs"
	_ "github.com/lakesql/lakesql/sources/stdin"
	_ "github.com/lakesql/lakesql/table/kafka"
	_ "github.com/lakesql/lakesql/table/kinesis"
	_ "github.com/lakesql/lakesql/table/mysql"
	_ "github.com/lakesql/lakesql/table/postgres"
)
