package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/pflag"

	"github.com/lakesql/lakesql/engine"
	"github.com/lakesql/lakesql/internal/ingest"
	"github.com/lakesql/lakesql/internal/ingest/spec"
	"github.com/lakesql/lakesql/sqlerr"
)

const (
	segmentsUsage = `lakesql segments turns files into Parquet segments, as a specification for Pinot's segment processing says.

Usage:
  lakesql segments [flags] SPEC.json

Flags:
`
	ingestUsage = `lakesql ingest loads a stored table, as a Druid index_parallel specification says.

Usage:
  lakesql ingest --dsn '?state=FOLDER' [flags] SPEC.json

Flags:
`
)

func runSegments(args []string) error {
	flags := pflag.NewFlagSet("segments", pflag.ContinueOnError)
	overwrite := flags.Bool("overwrite", false, "replace the segments of the same prefix in outputSegmentsDir")
	return runSpec(flags, segmentsUsage, args, func(ctx context.Context, session *engine.Session, _ engine.Config, root *spec.Value) (*ingest.Job, error) {
		return ingest.Segments(ctx, session, root, *overwrite)
	})
}

func runIngest(args []string) error {
	flags := pflag.NewFlagSet("ingest", pflag.ContinueOnError)
	return runSpec(flags, ingestUsage, args, func(ctx context.Context, session *engine.Session, dsn engine.Config, root *spec.Value) (*ingest.Job, error) {
		if dryRun, _ := flags.GetBool("dry-run"); !dryRun && dsn.Options["state"] == "" {
			return nil, wrongCall{errors.New("ingest needs a place to store the table, as in --dsn '?state=lake/_state'")}
		}
		return ingest.Druid(ctx, session, root)
	})
}

func runSpec(flags *pflag.FlagSet, usage string, args []string, prepare func(context.Context, *engine.Session, engine.Config, *spec.Value) (*ingest.Job, error)) error {
	c := call{command: flags.Name(), output: outputOptions{format: "table"}}
	flags.SetOutput(io.Discard)
	flags.StringVar(&c.dsn, "dsn", "", "the `DSN`, for options such as state, memory and profile")
	flags.StringArrayVar(&c.initFiles, "init", nil, "run the declarations in `FILE` first; may be repeated")
	dryRun := flags.Bool("dry-run", false, "show sampled rows and the plan, and write nothing")
	help := flags.BoolP("help", "h", false, "show this text")
	if err := flags.Parse(args); err != nil {
		return wrongCall{err}
	} else if *help {
		_, err = fmt.Print(usage + flags.FlagUsages())
		return outputError(err)
	} else if flags.NArg() != 1 {
		return wrongCall{fmt.Errorf("%s takes one file: lakesql %[1]s SPEC.json", flags.Name())}
	}
	text, err := os.ReadFile(flags.Arg(0))
	if err != nil {
		return wrongCall{err}
	}
	root, err := spec.Parse(flags.Arg(0), text)
	if err != nil {
		return err
	}
	e, err := openEngine(c)
	if err != nil {
		return wrongCall{err}
	}
	defer e.Close()
	ctx, stop := interruptible()
	defer stop()
	session, err := e.NewSession(ctx)
	if err != nil {
		return err
	}
	dsn, _ := engine.ParseDSN(c.dsn) // openEngine has checked it
	job, err := prepare(ctx, session, dsn, root)
	if err != nil {
		return err
	}
	printWarnings(slices.Compact(job.Warnings))
	if *dryRun {
		fmt.Fprintf(os.Stderr, "Nothing is written to %s. These are the first rows from the first %d records, and the plan.\n", printable(job.Target), ingest.SampledRecords)
		return ingest.WithoutSQL((&runner{session, c.output}).run(ctx, job.Sample()+"; "+job.Plan()))
	}
	return runJob(ctx, job)
}

func runJob(ctx context.Context, job *ingest.Job) error {
	bar := newProgressBar()
	report, err := job.Run(bar.attach(ctx))
	if bar.finish(); sqlerr.Is(err, sqlerr.Exists) && sqlerr.From(err, sqlerr.Exists).File != "" {
		return fmt.Errorf("%s exists already; give --overwrite, or another segmentNamePrefix", sqlerr.From(err, sqlerr.Exists).File)
	} else if err != nil {
		return err
	}
	printWarnings(report.Warnings)
	_, err = fmt.Printf("%s: read %d, filtered %d, rejected %d, written %d, segments %d\n",
		printable(job.Target), report.Read, report.Filtered, report.Rejected, report.Written, report.Segments)
	return outputError(err)
}
