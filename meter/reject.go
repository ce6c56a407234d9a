package meter

// listedRejects is how many skipped records one worker describes. Finding a record's line costs a read.
const listedRejects = 100

// Reject counts a skipped record among a worker's, and warns of it if it is one of the first.
func (m *Meter) Reject(rejected *int, describe func() (string, error)) error {
	m.RowsRejected.Add(1)
	if *rejected++; *rejected <= listedRejects {
		warning, err := describe()
		if err != nil {
			return err
		}
		m.Warn(warning)
	} else if *rejected == listedRejects+1 {
		m.Warn("more records were skipped than are listed; rows_rejected in SHOW STATS counts them all")
	}
	return nil
}
