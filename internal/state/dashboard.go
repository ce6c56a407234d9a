package state

import "time"

// Dashboard is a page of the web console.
type Dashboard struct {
	ID string `json:"id"`
	// Revision is new at each change.
	Revision string `json:"revision"`
	// Owner is the ID of the user that made it. It is empty for admin.
	Owner  string `json:"owner,omitempty"`
	Name   string `json:"name"`
	Shared bool   `json:"shared,omitempty"`
	// Definition is JSON. It is kept as text, so that no depth of nesting in it can make the manifest unreadable.
	Definition string    `json:"definition"`
	SavedAt    time.Time `json:"saved_at"`
}
