package files

import (
	"slices"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/table/internal/coerce"
	"github.com/lakesql/lakesql/vector"
)

// filterPlan decides who applies each of a request's filters to the files of one shape.
type filterPlan struct {
	projection *projection
	filtering  bool // the format applies the filters that it is given
	convert    func(column int, c *coerce.Converter, v *vector.Vector) (*vector.Vector, error)

	// request is what the format is asked.
	request formats.Request
	// The rest are positions among the table request's filters.
	pushed     []int // one for each of request.Filters
	constant   []int // those that read only constants, and so judge a whole file
	afterwards []int // those that are applied to the format's batches
}

func newFilterPlan(p *projection, filtering bool, convert func(int, *coerce.Converter, *vector.Vector) (*vector.Vector, error)) *filterPlan {
	plan := &filterPlan{projection: p, filtering: filtering, convert: convert}
	plan.request.Columns = slices.Clone(p.fileColumns)
	for i, f := range p.request.Filters {
		switch stored := slices.ContainsFunc(f.Columns, func(c int) bool { return p.origins[c].position >= 0 }); {
		case len(f.Columns) == 0:
			plan.afterwards = append(plan.afterwards, i)
		case !stored:
			plan.constant = append(plan.constant, i)
		case filtering:
			plan.pushed = append(plan.pushed, i)
		default:
			plan.pushed, plan.afterwards = append(plan.pushed, i), append(plan.afterwards, i) // it may still skip by them
			for _, c := range f.Columns {
				if position := p.origins[c].position; position >= 0 {
					plan.request.Columns[position].FilterOnly = false
				}
			}
		}
	}
	plan.request.Filters = make([]formats.Filter, len(plan.pushed))
	for j, i := range plan.pushed {
		plan.request.Filters[j].Select = plan.adapt(&p.request.Filters[i])
	}
	return plan
}

// prepare readies the request for a split, and reports whether the file's
// constants pass. Filters that tighten as a query runs are read afresh.
func (plan *filterPlan) prepare() (bool, error) {
	p := plan.projection
	for _, i := range plan.constant {
		f := &p.request.Filters[i]
		columns := make([]*vector.Vector, len(f.Columns))
		for j, c := range f.Columns {
			columns[j] = p.origins[c].repeated(1)
		}
		if passed, err := f.Select(columns, 1); err != nil || len(passed) == 0 {
			return false, err
		}
	}
	for j, i := range plan.pushed {
		translated := p.translate(&p.request.Filters[i])
		translated.Select = plan.request.Filters[j].Select
		plan.request.Filters[j] = translated
	}
	return true, nil
}

// adapt returns a filter's Select for the columns, and in the types, that the file has.
func (plan *filterPlan) adapt(f *formats.Filter) func([]*vector.Vector, int) ([]int32, error) {
	p := plan.projection
	if !slices.ContainsFunc(f.Columns, func(c int) bool { return p.origins[c].position < 0 || p.origins[c].converter != nil }) {
		return f.Select
	}
	columns := make([]*vector.Vector, len(f.Columns))
	converters := make([]*coerce.Converter, len(f.Columns))
	for j, c := range f.Columns {
		if p.origins[c].position >= 0 {
			_, converters[j] = p.newConverter(c)
		}
	}
	return func(stored []*vector.Vector, n int) (_ []int32, err error) {
		for j, c := range f.Columns {
			if o := &p.origins[c]; o.position < 0 {
				columns[j] = o.repeated(n)
				continue
			}
			if columns[j], err = plan.convert(c, converters[j], stored[0]); err != nil {
				return nil, err
			}
			stored = stored[1:]
		}
		return f.Select(columns, n)
	}
}

// sieve applies filters to whole batches.
type sieve struct {
	rows      []int32
	arguments []*vector.Vector
	gathered  []vector.Vector
	out       vector.Batch
}

// apply returns the rows of b that pass the chosen filters. Each sees only the rows that passed those before it.
func (s *sieve) apply(b *vector.Batch, req *formats.Request, filters []int) (*vector.Batch, error) {
	if s.gathered == nil {
		s.gathered = make([]vector.Vector, len(b.Columns))
	}
	n := b.Len
	column := func(c int) *vector.Vector {
		if n == b.Len {
			return b.Columns[c]
		}
		s.gathered[c].Gather(b.Columns[c], s.rows)
		return &s.gathered[c]
	}
	for _, i := range filters {
		f := &req.Filters[i]
		s.arguments = s.arguments[:0]
		for _, c := range f.Columns {
			s.arguments = append(s.arguments, column(c))
		}
		passed, err := f.Select(s.arguments, n)
		if err != nil || len(passed) == 0 {
			s.out.Len = 0
			return &s.out, err
		}
		if n == b.Len {
			s.rows = append(s.rows[:0], passed...)
		} else {
			for j, row := range passed {
				s.rows[j] = s.rows[row]
			}
			s.rows = s.rows[:len(passed)]
		}
		n = len(passed)
	}
	if n == b.Len {
		return b, nil
	}
	s.out.Len, s.out.Columns = n, s.out.Columns[:0]
	for c := range b.Columns {
		if req.Columns[c].FilterOnly {
			s.out.Columns = append(s.out.Columns, nil)
		} else {
			s.out.Columns = append(s.out.Columns, column(c))
		}
	}
	return &s.out, nil
}
