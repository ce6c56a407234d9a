package ingest

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/lakesql/lakesql/engine"
	"github.com/lakesql/lakesql/internal/ingest/formula"
	"github.com/lakesql/lakesql/internal/ingest/spec"
	"github.com/lakesql/lakesql/sqlerr"
)

// timeColumn is a Long until it is written.
const timeColumn = "__time"

type druidJob struct {
	*Job
	ctx                context.Context
	schema, io, tuning *spec.Value
	time, dimensions   *spec.Value
	granularity        granularity
	// unfit has a condition for each way in which a record can have text for a number.
	unfit []string
	// kept are the records that pass, before they are rolled up.
	kept records
}

// druidTuning says how Druid's own tasks use memory and build indexes, and changes no row.
const druidTuning = "type maxRowsInMemory maxBytesInMemory maxTotalRows skipBytesInMemoryOverheadCheck appendableIndexSpec indexSpec indexSpecForIntermediatePersists " +
	"maxPendingPersists forceGuaranteedRollup pushTimeout segmentWriteOutMediumFactory splitHintSpec maxRetry maxNumSegmentsToMerge totalNumMergeTasks " +
	"taskStatusCheckPeriodMs chatHandlerTimeout chatHandlerNumRetries awaitSegmentAvailabilityTimeoutMillis logParseExceptions maxSavedParseExceptions " +
	"maxColumnsToMerge numPersistThreads numShards"

// Druid prepares an ingestion specification of Druid's. It changes the session's time zone and threads.
func Druid(ctx context.Context, session *engine.Session, root *spec.Value) (*Job, error) {
	j := &druidJob{Job: &Job{session: session}, ctx: ctx}
	return j.Job, spec.Catch(func() {
		if root.Get("type").Choice("index_parallel", "index_parallel index"); !root.Get("dataSchema").Given() {
			root = root.Only("type spec", "id context resource").Get("spec").Required()
		}
		root.Only("type dataSchema ioConfig tuningConfig")
		j.schema = root.Get("dataSchema").Required().Only("dataSource timestampSpec dimensionsSpec metricsSpec granularitySpec transformSpec parser")
		j.io = root.Get("ioConfig").Required().Only("type inputSource inputFormat firehose appendToExisting dropExisting")
		j.tuning = root.Get("tuningConfig").Only("maxNumConcurrentSubTasks maxNumSubTasks maxRowsPerSegment targetPartitionSize partitionsSpec maxParseExceptions reportParseExceptions", druidTuning)
		if j.Target = j.schema.Get("dataSource").Required().Text(""); j.Target == "" {
			j.schema.Get("dataSource").Fail("this name is empty")
		}
		j.set(ctx, root, "time_zone = 'UTC'")
		if tasks := j.tuning.Get("maxNumConcurrentSubTasks", "maxNumSubTasks"); tasks.Given() {
			j.set(ctx, tasks, fmt.Sprint("threads = ", min(tasks.Int(0, 1), int64(runtime.GOMAXPROCS(0)))))
		}
		j.granularity = j.readGranularity(j.schema.Get("granularitySpec"))
		j.compile(j.readFormat())
	})
}

func (j *druidJob) compile(format *druidFormat) {
	input := j.read(j.io.Get("inputSource", "firehose").Required(), format)
	r, discovered := j.flatten(j.splitLists(input, format), format.flatten)
	r = r.with(field{timeColumn, j.timestamp(r)}).step("")
	transforms := j.schema.Get("transformSpec").Only("transforms filter")
	r = j.transform(r, transforms.Get("transforms"))
	dimensions, metrics := j.columns(r, discovered)
	time, _ := r.get(timeColumn)
	passes := within(time, j.granularity.intervals)
	if filter := transforms.Get("filter"); filter.Given() {
		passes += " AND " + j.checked(j.ctx, r, filter, j.filter(r, filter), nil).SQL
	}
	// Years outside 1 to 9999 come only from a number in the wrong unit.
	isKept := counted("NOT coalesce("+time.SQL+" BETWEEN -62135596800000 AND 253402300799999, false)", rejected,
		"NOT coalesce("+passes+", false)", filtered, strings.Join(append(j.unfit, "false"), " OR "), damaged)
	j.kept = r.where(isKept) // which has the same columns as r, so that dimensions and metrics apply to it
	start, segment := j.granularity.truncate(time)
	rowsIn := func(segment formula.Value) records {
		return j.rollUp(j.kept, slices.Concat([]field{{timeColumn, start.As(formula.Instant)}}, dimensions, []field{{segmentColumn, segment}}), metrics)
	}
	order, segmentRows := j.partitioning(rowsIn(segment))
	j.rows = rowsIn(segment).query(order)
	appends, drops := j.io.Get("appendToExisting").Bool(false), j.io.Get("dropExisting")
	if appends && drops.Bool(false) {
		drops.Fail("this cannot go with appendToExisting")
	}
	replacesIntervals, limit := drops.Bool(true) && j.granularity.intervals != nil, j.parseExceptionLimit()
	j.statement = func(ctx context.Context) (replace string, err error) {
		rows := j.rows
		if !appends && !replacesIntervals || limit >= 0 {
			var found []interval
			if found, err = j.survey(ctx, segment, limit); !appends && !replacesIntervals {
				j.granularity.intervals = append([]interval{}, found...)
				// A record for another interval would be added to the rows that it should replace.
				rows = rowsIn(formula.Value{SQL: fmt.Sprintf("CASE WHEN %s THEN %s ELSE error('the input changed while it was read; run the job again') END",
					within(time, j.granularity.intervals), segment.SQL)}).query(order)
			}
		} else {
			err = j.checkSomeParse(ctx)
		}
		if !appends {
			replace = "REPLACE WHERE " + within(formula.Value{SQL: timeColumn, Type: formula.Instant}, j.granularity.intervals)
		}
		return fmt.Sprintf("INSERT INTO %s BY NAME WITH (CREATE_TABLE, ADD_COLUMNS, SPLIT_BY (%s), MAX_ROWS_PER_FILE %d, RETURN_FILES) %s %s",
			formula.Name(j.Target), segmentColumn, segmentRows, replace, j.withInput(rows)), err
	}
}

func (j *druidJob) transform(r records, transforms *spec.Value) records {
	var results []field
	for _, t := range transforms.Items() {
		t.Only("type name expression").Get("type").Choice("expression", "expression")
		f := field{t.Get("name").Required().Text(""), j.expression(r, t.Get("expression"))}
		if f.name == timeColumn {
			f.Value = f.TryAs(formula.Long)
		}
		results = append(results, f)
	}
	return r.with(results...).step("")
}

func (j *druidJob) expression(r records, at *spec.Value) formula.Value {
	v, err := formula.Druid(at.Required().Text(""), j.orNull(r, at))
	return j.checked(j.ctx, r, at, v, err)
}

// partitioning returns the sort order and size of segments. A range of the partition dimensions is a run of sorted rows.
func (j *druidJob) partitioning(rows records) (order []string, segmentRows int64) {
	partitions := j.tuning.Get("partitionsSpec").Only("type maxRowsPerSegment targetRowsPerSegment partitionDimension partitionDimensions", "maxTotalRows numShards assumeGrouped partitionFunction")
	partitions.Get("type").Choice("dynamic", "dynamic hashed single_dim range")
	for _, name := range partitions.Get("partitionDimensions", "partitionDimension").Each() {
		rows.named(name)
		order = append(order, name.Text(""))
	}
	segmentRows = j.tuning.Get("maxRowsPerSegment", "targetPartitionSize").Int(defaultSegmentRows, 1)
	return append(order, timeColumn), partitions.Get("maxRowsPerSegment", "targetRowsPerSegment").Int(segmentRows, 1)
}

// parseExceptionLimit is negative if there is none.
func (j *druidJob) parseExceptionLimit() int64 {
	const unlimited = 1<<31 - 1 // Druid's default, which its own specifications spell out
	if j.tuning.Get("reportParseExceptions").Bool(false) {
		return 0
	} else if limit := j.tuning.Get("maxParseExceptions").Int(unlimited, -1); limit < unlimited {
		return limit
	}
	return -1
}

// survey reads all the records, and returns the intervals of the segments that they fall in.
func (j *druidJob) survey(ctx context.Context, segment formula.Value, limit int64) ([]interval, error) {
	starts := j.kept.grouped([]field{{"start", segment}}, nil)
	found, err := j.query(ctx, j.withInput(starts.with(field{"end", j.granularity.endOf(starts.fields[0].Value)}).query([]string{"start"})))
	if err != nil {
		return nil, err
	}
	report := found.report()
	if bad := report.Rejected + found.stats.Tallies[damaged]; limit >= 0 && bad > limit {
		return nil, badInput(fmt.Sprintf("%d records cannot be parsed, and maxParseExceptions allows %d", bad, limit), report)
	}
	return merged(found.rows), checkNotAllRejected(report)
}

// checkSomeParse keeps a wrong format from replacing a table's rows with none. It stops at the first record that is kept.
func (j *druidJob) checkSomeParse(ctx context.Context) error {
	found, err := j.query(ctx, j.withInput("SELECT 1 FROM "+j.kept.from+" LIMIT 1"))
	if err != nil {
		return err
	}
	return checkNotAllRejected(found.report())
}

func checkNotAllRejected(r Report) error {
	if r.Read > 0 && r.Rejected == r.Read {
		return badInput(fmt.Sprintf("none of the %d records can be parsed; check inputFormat and timestampSpec", r.Read), r)
	}
	return nil
}

func badInput(problem string, r Report) error {
	return sqlerr.New(sqlerr.BadData, "nothing was written: %s", strings.Join(append([]string{problem}, r.Warnings[:min(3, len(r.Warnings))]...), "; "))
}
