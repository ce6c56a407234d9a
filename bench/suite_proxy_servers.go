package main

import (
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

// sqlServer is a child process that speaks the MySQL protocol on loopback, to the user admin.
type sqlServer struct {
	port, password string
	process        *exec.Cmd
	exited         chan struct{}
	db             *sql.DB
}

func newSQLServer() (*sqlServer, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	return &sqlServer{port: strconv.Itoa(free.Addr().(*net.TCPAddr).Port), password: rand.Text()}, free.Close()
}

// start returns once the process answers.
func (s *sqlServer) start(process *exec.Cmd) (err error) {
	var log strings.Builder
	if s.db, err = sql.Open("mysql", fmt.Sprintf("admin:%s@tcp(127.0.0.1:%s)/lake?parseTime=true", s.password, s.port)); err != nil {
		return err
	} else if process.Stderr = &log; process.Start() != nil {
		return fmt.Errorf("%s cannot be run", process.Path)
	}
	s.process, s.exited = process, make(chan struct{})
	go func() {
		defer close(s.exited)
		_ = process.Wait() // it ends by being killed, or with a log that says why
	}()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		if err = s.db.Ping(); err == nil {
			return nil
		}
		select {
		case <-s.exited:
			deadline = time.Time{}
		case <-time.After(50 * time.Millisecond):
		}
	}
	s.stop()
	return fmt.Errorf("%w\n%s", err, &log)
}

func (s *sqlServer) stop() {
	s.db.Close()
	_ = s.process.Process.Kill() // it fails only if the process has ended
	<-s.exited
}

// procField returns a number, counted from 0, of a file in Linux's /proc. Elsewhere it is 0.
func (s *sqlServer) procField(file string, index int) (n int64) {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", s.process.Process.Pid, file))
	if fields := strings.Fields(string(text)); index < len(fields) {
		n, _ = strconv.ParseInt(fields[index], 10, 64)
	}
	return n
}

func (s *sqlServer) cpu() time.Duration {
	const userTicks, systemTicks, tick = 13, 14, 10 * time.Millisecond
	return time.Duration(s.procField("stat", userTicks)+s.procField("stat", systemTicks)) * tick
}

func (s *sqlServer) resident() int64 { return s.procField("statm", 1) * int64(os.Getpagesize()) }

// buildCommand compiles lakesql in its own module, as users get it.
func buildCommand(work string) (string, error) {
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/lakesql/lakesql").Output()
	if err != nil {
		return "", err
	}
	binary := filepath.Join(work, "lakesql")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", binary, "./cmd/lakesql")
	build.Dir, build.Env = strings.TrimSpace(string(root)), append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building lakesql: %w\n%s", err, output)
	}
	return binary, nil
}

func (b *bench) startLake(binary, folder, suiteOptions string) (*sqlServer, error) {
	options, suiteErr := url.ParseQuery(fmt.Sprintf("%s&threads=%d", suiteOptions, b.threads))
	overrides, flagErr := url.ParseQuery(b.options)
	s, err := newSQLServer()
	if err = errors.Join(suiteErr, flagErr, err); err != nil {
		return nil, err
	}
	maps.Copy(options, overrides)
	process := exec.Command(binary, "serve", "--mysql", "127.0.0.1:"+s.port, "--http", "off", "--dsn", folder+"?"+options.Encode())
	process.Env = append(os.Environ(), "LAKESQL_PASSWORD="+s.password)
	return s, s.start(process)
}

func findMariaDB(program string) (string, error) {
	for _, name := range []string{program, "/usr/sbin/" + program} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("MariaDB's %s is not installed", program)
}

// startMariaDB loads the rows into InnoDB, with a buffer pool that holds them all.
func startMariaDB(work, csv string) (*sqlServer, error) {
	installer, installerErr := findMariaDB("mariadb-install-db")
	daemon, daemonErr := findMariaDB("mariadbd")
	self, userErr := user.Current()
	s, err := newSQLServer()
	if err = errors.Join(installerErr, daemonErr, userErr, err); err != nil {
		return nil, err
	}
	common, initFile := []string{"--no-defaults", "--user=" + self.Username, "--datadir=" + filepath.Join(work, "data"), "--skip-name-resolve"}, filepath.Join(work, "init.sql")
	if output, err := exec.Command(installer, append(common, "--skip-test-db")...).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w\n%s", err, output)
	}
	grant := fmt.Sprintf("CREATE DATABASE lake;\nGRANT ALL ON lake.* TO admin@'127.0.0.1' IDENTIFIED BY '%s';\n", s.password)
	if err := os.WriteFile(initFile, []byte(grant), 0o600); err != nil {
		return nil, err
	}
	err = s.start(exec.Command(daemon, append(common, "--bind-address=127.0.0.1", "--port="+s.port, "--socket="+filepath.Join(work, "socket"), "--init-file="+initFile,
		"--character-set-server=utf8mb4", "--default-time-zone=+00:00", "--innodb-buffer-pool-size=1G")...))
	if err != nil {
		return nil, err
	}
	mysql.RegisterLocalFile(csv)
	for _, statement := range []string{
		"CREATE TABLE visits (id BIGINT PRIMARY KEY, ts DATETIME, host VARCHAR(20), region VARCHAR(2), status INT, ms DOUBLE, amount DECIMAL(12, 2), KEY (ts))",
		fmt.Sprintf("LOAD DATA LOCAL INFILE %q INTO TABLE visits FIELDS TERMINATED BY ','", csv),
	} {
		if _, err := s.db.Exec(statement); err != nil {
			s.stop()
			return nil, err
		}
	}
	return s, nil
}
