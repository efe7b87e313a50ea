package history

import (
	"cmp"
	"strings"
)

// A Writer is who made a commit, as far as its summary tells. What the summary
// leaves out is empty. Nothing checks these claims, and they may hold any text.
type Writer struct {
	Engine      string `json:"engine,omitempty"`
	Version     string `json:"version,omitempty"` // of the engine
	User        string `json:"user,omitempty"`
	Application string `json:"application,omitempty"` // the name that its author gave it
	Job         string `json:"job_id,omitempty"`      // by which the engine knows the application, job or query
	Library     string `json:"library,omitempty"`     // the Iceberg library and its version
}

// WriterOf reads a snapshot's summary.
//
// The specification has keys for the engine alone, and older releases do not write even those.
// So an engine is also known by the key under which it records its job.
func WriterOf(summary map[string]string) Writer {
	get := func(keys ...string) (value string) {
		for _, key := range keys {
			value = cmp.Or(value, strings.TrimSpace(summary[key]))
		}
		return value
	}
	w := Writer{
		Engine:      get("engine-name"),
		Version:     get("engine-version"),
		User:        get("trino_user", "user"),
		Application: get("spark.app.name", "app-name"),
	}
	w.Library, _, _ = strings.Cut(get("iceberg-version"), " (commit ")
	for _, known := range []struct{ engine, jobKey string }{
		{"spark", "spark.app.id"},
		{"flink", "flink.job-id"},
		{"trino", "trino_query_id"}, // Athena too, which is built on Trino
		{"presto", "presto_query_id"},
		{"dremio", "dremio-job-id"},
		{"kafka-connect", "kafka.connect.task-id"},
		{"kafka-connect", "kafka.connect.commit-id"},
		{"", "app-id"},
	} {
		if w.Job = get(known.jobKey); w.Job != "" {
			w.Engine = cmp.Or(w.Engine, known.engine)
			break
		}
	}
	return w
}

// String gives what is known, as in "trino 476, user ana, job 20240301_090000_00001_abcde".
// The library stands in for an engine that has no name. It is empty if nothing is known.
func (w Writer) String() string {
	var parts []string
	add := func(label, value string) {
		if value != "" {
			parts = append(parts, label+value)
		}
	}
	if w.Engine != "" {
		add("", strings.TrimSpace(w.Engine+" "+w.Version))
	} else {
		add("", w.Library)
	}
	add("user ", w.User)
	add("application ", w.Application)
	add("job ", w.Job)
	return strings.Join(parts, ", ")
}
