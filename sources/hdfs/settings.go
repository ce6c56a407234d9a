package hdfs

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/user"
	"strings"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"
	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"

	"github.com/lakesql/lakesql/sqlerr"
)

const defaultPort = "8020"

type settings struct{ user, confDir string }

// optionsFor reads the files afresh for each new client, so a renewed ticket is picked up.
func (s settings) optionsFor(cluster string) (options hdfs.ClientOptions, err error) {
	var conf hadoopconf.HadoopConf
	if s.confDir == "" {
		conf, err = hadoopconf.LoadFromEnvironment()
	} else if conf, err = hadoopconf.Load(s.confDir); conf == nil && err == nil {
		return options, sqlerr.New(sqlerr.Invalid, "the folder that the option hdfs_conf_dir names has no core-site.xml or hdfs-site.xml")
	}
	if err != nil {
		return options, sqlerr.New(sqlerr.Invalid, "Hadoop's configuration cannot be read: %w", err)
	}
	options = hdfs.ClientOptionsFromConf(conf)
	if cluster != "" {
		if options.Addresses = conf.NamenodesForNameservice(cluster); len(options.Addresses) == 0 {
			options.Addresses = []string{cluster}
		}
	} else if len(options.Addresses) == 0 {
		return options, sqlerr.New(sqlerr.Invalid, "the URL names no NameNode, and neither does a configuration in HADOOP_CONF_DIR or the option hdfs_conf_dir")
	}
	for i, address := range options.Addresses {
		if _, _, err := net.SplitHostPort(address); err != nil {
			options.Addresses[i] = address + ":" + defaultPort
		}
	}
	if options.KerberosClient != nil {
		if options.KerberosServicePrincipleName == "" {
			return options, sqlerr.New(sqlerr.Invalid, "Hadoop's configuration asks for Kerberos, but has no dfs.namenode.kerberos.principal")
		} else if options.KerberosClient, err = kerberosClient(); err != nil {
			return options, sqlerr.New(sqlerr.Denied, "the cluster uses Kerberos, and there is no ticket (run kinit): %s", err.Error())
		}
	} else if options.User = cmp.Or(s.user, os.Getenv("HADOOP_USER_NAME")); options.User == "" {
		current, err := user.Current()
		if err != nil {
			return options, sqlerr.New(sqlerr.Denied, "the process has no user name; set the option hdfs_user")
		}
		options.User = current.Username
	}
	return options, nil
}

// kerberosClient uses the tickets that kinit left in a file.
func kerberosClient() (_ *client.Client, err error) {
	defer func() {
		if recover() != nil { // the library indexes past the end of a short file
			err = fmt.Errorf("the ticket cache is malformed")
		}
	}()
	cache := cmp.Or(os.Getenv("KRB5CCNAME"), fmt.Sprint("/tmp/krb5cc_", os.Getuid()))
	tickets, err := credentials.LoadCCache(strings.TrimPrefix(cache, "FILE:"))
	if err != nil {
		return nil, err
	}
	realms, err := config.Load(cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf"))
	if err != nil {
		return nil, err
	}
	return client.NewFromCCache(tickets, realms)
}
