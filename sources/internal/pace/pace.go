// Package pace holds how long requests wait. Only tests change these, while no request is under way.
package pace

import "time"

var (
	// FirstDelay doubles with each failure, so the waits add up to between 1.6 and 3.2 seconds.
	FirstDelay = 50 * time.Millisecond
	// StallLimit is how long a request may go without progress.
	StallLimit = 30 * time.Second
)
