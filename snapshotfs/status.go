package snapshotfs

import (
	"os"
	"time"

	"github.com/bergfs/bergfs/cache"
)

// StatusPath is where a tree serves its [Status] as JSON, from its root.
const StatusPath = statusDirName + "/" + statusFileName

// No name from a catalog starts with a dot, so these collide with none.
const (
	statusDirName  = ".bergfs"
	statusFileName = "status.json"
)

// Status describes a tree at one moment.
type Status struct {
	Source  string      `json:"source"`
	PID     int         `json:"pid"`
	Version string      `json:"version"`
	Started time.Time   `json:"started"`
	Cache   cache.Stats `json:"cache"`
	Traffic Traffic     `json:"traffic"`

	// PlainTypes is the option of that name.
	PlainTypes bool `json:"plain_types,omitempty"`
	// MetricsURL is the option of that name.
	MetricsURL string `json:"metrics_url,omitempty"`

	// ErrorCount counts every failure to serve, also those that Errors has
	// dropped. A name that is refused is not one.
	ErrorCount int64 `json:"error_count"`

	// Stale lists the tables and namespaces that are served from their last
	// known state because the catalog is failing, sorted by path.
	Stale []Stale `json:"stale"`

	// Warnings and Errors hold the most recent of each, newest first.
	Warnings []Problem `json:"warnings"`
	Errors   []Problem `json:"errors"`
}

// Traffic counts what readers have asked of a tree. Reads that the kernel
// answers by itself, or from a [storage.LocalObject]'s file, are not seen.
type Traffic struct {
	Opens     int64 `json:"opens"`
	Reads     int64 `json:"reads"`
	BytesRead int64 `json:"bytes_read"`
}

// A Problem is an error or a warning, with how often it was met.
type Problem struct {
	Path    string    `json:"path"`    // from the tree's root; "." for the root
	Message string    `json:"message"` // the object, the cause and the remedy
	Count   int64     `json:"count"`
	Last    time.Time `json:"last"`
}

// Stale describes a table or a namespace that could not be rechecked.
type Stale struct {
	Path    string    `json:"path"`
	Message string    `json:"message"` // why the latest recheck failed
	AsOf    time.Time `json:"as_of"`   // when the served state was last confirmed
}

// Status returns the tree's state now.
func (t *Tree) Status() Status {
	s := Status{
		Source:  t.opts.Source,
		PID:     os.Getpid(),
		Version: t.opts.Version,
		Started: t.started,
		Cache:   t.cache.Stats(),
		Traffic: Traffic{Opens: t.opens.Load(), Reads: t.reads.Load(), BytesRead: t.bytesRead.Load()},

		PlainTypes: t.opts.PlainTypes,
		MetricsURL: t.opts.MetricsURL,
	}
	t.problems.report(&s)
	return s
}
