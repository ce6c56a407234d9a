// Command lakesql runs SQL over the files in a folder or a bucket. docs/command.md describes it.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	_ "github.com/lakesql/lakesql/driver/all"
	"github.com/lakesql/lakesql/engine"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/sources/stdin"
)

const (
	exitOK          = 0
	exitFailed      = 1
	exitWrongCall   = 2
	exitInterrupted = 130 // as a shell reports death by SIGINT
)

func main() {
	// A closed pipe then fails a write, and the statement cleans up before the process ends.
	signal.Ignore(syscall.SIGPIPE)
	err := run(os.Args[1:])
	status := exitStatus(err)
	if status != exitOK {
		reportError(err)
	}
	if status == exitWrongCall {
		fmt.Fprintln(os.Stderr, "Run lakesql --help for usage.")
	}
	os.Exit(status)
}

// wrongCall is a fault in the arguments, as opposed to one in a statement.
type wrongCall struct{ error }

func exitStatus(err error) int {
	_, wrong := errors.AsType[wrongCall](err)
	switch {
	case err == nil, errors.Is(err, errPipeClosed):
		return exitOK
	case wrong:
		return exitWrongCall
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	}
	return exitFailed
}

func reportError(err error) {
	message := strings.TrimPrefix(err.Error(), "lakesql: ")
	if errors.Is(err, context.Canceled) {
		message = "interrupted"
	}
	fmt.Fprintln(os.Stderr, "lakesql:", printable(message))
}

// subcommands have flags of their own. Each gets the arguments after its name.
var subcommands = map[string]func(args []string) error{"search": runSearch, "serve": serve, "segments": runSegments, "ingest": runIngest, "worker": runWorker}

func run(args []string) error {
	if len(args) > 0 && subcommands[args[0]] != nil {
		return subcommands[args[0]](args[1:])
	} else if len(args) == 2 && args[0] == "help" && subcommands[args[1]] != nil && args[1] != "worker" { // which has no flags
		return subcommands[args[1]]([]string{"--help"})
	}
	c, err := parseCall(args)
	if err != nil {
		return wrongCall{err}
	}
	switch c.command {
	case "help":
		_, err = fmt.Print(c.usage)
		return outputError(err)
	case "version":
		_, err = fmt.Println(version())
		return outputError(err)
	}
	e, err := openEngine(c)
	if err != nil {
		return wrongCall{err}
	}
	defer e.Close()
	interactive := c.command == "" && isTerminal(os.Stdin)
	if c.command == "" && !interactive {
		if c.sql, err = readSQL(os.Stdin); err != nil {
			return err
		}
	}
	ctx, stop := interruptible()
	defer stop()
	session, err := e.NewSession(ctx)
	if err != nil {
		return err
	}
	r := &runner{session: session, output: c.output}
	if !interactive {
		return r.run(ctx, c.sql)
	}
	stop()
	return runShell(e, r)
}

// interruptible returns a context that Ctrl-C ends. A second Ctrl-C ends the process.
func interruptible() (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

func openEngine(c call) (*engine.Engine, error) {
	config, err := readConfig(c.dsn, c.initFiles)
	if err != nil {
		return nil, err
	}
	if c.command == "" {
		taken := errors.New(`it holds the shell's statements; to read data from it, use lakesql query "SQL"`)
		config.SourceConfigs = []any{stdin.Input{Reader: failingReader{taken}}}
	}
	return engine.Open(config)
}

func readConfig(dsn string, initFiles []string) (engine.Config, error) {
	config, err := engine.ParseDSN(dsn)
	if err != nil {
		return config, err
	}
	// A DSN with options needs quotes, within which a shell leaves ~ alone.
	if note := cmp.Or(suggest.Tilde(config.Location), suggest.Tilde(config.Options["state"]), suggest.Tilde(config.Options["temp_dir"])); note != "" {
		printWarnings([]string{"in the DSN, " + note})
	}
	config.Init, err = readInitFiles(initFiles)
	return config, err
}

func readInitFiles(names []string) (texts []string, err error) {
	for _, name := range names {
		file, err := os.Open(name)
		if err != nil {
			return nil, fmt.Errorf("--init: %w", err)
		}
		text, err := readSQL(file)
		if file.Close(); err != nil {
			return nil, fmt.Errorf("--init: %w", err)
		}
		texts = append(texts, text)
	}
	return texts, nil
}

type failingReader struct{ err error }

func (r failingReader) Read([]byte) (int, error) { return 0, r.err }

// readSQL takes UTF-8, or UTF-16 with a byte-order mark as Windows saves it.
// It stops well past the engine's limit on a text, which then refuses it by name.
func readSQL(from io.Reader) (string, error) {
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(from, 64<<20), unicode.BOMOverride(transform.Nop)))
	return string(text), err
}

func version() string {
	release := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		release = info.Main.Version
	}
	return fmt.Sprintf("lakesql %s %s %s/%s", release, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
