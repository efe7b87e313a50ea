package history

import "testing"

func TestWriterOf(t *testing.T) {
	type summary = map[string]string
	const java = "Apache Iceberg 1.9.1 (commit f40208a)"
	for want, s := range map[string]summary{
		"":                     {"added-records": "3", "engine-name": " "},
		"Apache Iceberg 1.9.1": {"iceberg-version": java},
		"pyiceberg 0.11.0":     {"engine-name": "pyiceberg", "engine-version": "0.11.0"},
		"spark 3.5.1, application nightly, job local-17": {
			"engine-name": "spark", "engine-version": "3.5.1", "iceberg-version": java,
			"app-id": "local-17", "spark.app.id": "local-17", "app-name": "nightly",
		},
		"spark, job application_1_2":  {"spark.app.id": "application_1_2"},
		"spark, job local-18":         {"engine-name": "spark", "app-id": "local-18"},
		"flink, job 5f0c":             {"flink.job-id": "5f0c", "flink.operator-id": "77", "iceberg-version": java},
		"trino 476, user ana, job q1": {"engine-name": "trino", "engine-version": "476", "trino_user": "ana", "trino_query_id": "q1"},
		"dremio, job 1a":              {"dremio-job-id": "1a"},
		"kafka-connect, job sink-0":   {"kafka.connect.commit-id": "9e", "kafka.connect.task-id": "sink-0"},
		"kafka-connect, job 9e":       {"kafka.connect.commit-id": "9e"},
	} {
		if got := WriterOf(s).String(); got != want {
			t.Errorf("%v: got %q, want %q", s, got, want)
		}
	}
}
