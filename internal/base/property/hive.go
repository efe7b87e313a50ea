package property

var hive = area{
	title: "Hive Metastore",
	intro: "See [Hive Metastore](connections.md#hive-metastore).",
	rows: []row{
		{names: "ugi", honoured: "Whom to act as, written `USER:GROUP`."},
		{
			names:   "hive.kerberos-authentication hive.metastore.sasl.enabled",
			boolean: true,
			unless:  ifFalse,
			refused: "bergfs has no Kerberos",
			remedy:  "use the metastore's REST endpoint, or mount a table by its metadata file",
		},
		{
			names:   "hive.metastore.use.SSL",
			boolean: true,
			unless:  ifFalse,
			refused: "bergfs has no TLS for Thrift",
			remedy:  "remove it, and connect through a tunnel such as stunnel",
		},
		{
			names:   "metastore.catalog.default",
			unless:  []string{"hive"},
			refused: "bergfs reads only the metastore's default catalog",
			remedy:  "use its REST endpoint, or mount a table by its metadata file",
		},
		{
			names:   "hive-conf-dir hive.metastore.uris",
			refused: "bergfs does not read Hive's configuration",
			remedy:  "remove it, and set `uri`, and `HADOOP_CONF_DIR` for HDFS",
		},
		{names: "hive.kerberos-service-name", harmless: "It matters only with Kerberos."},
		{names: "list-all-tables", harmless: "bergfs can show only Iceberg tables."},
		{
			names:    "hive.hive2-compatible lock-check-min-wait-time lock-check-max-wait-time lock-check-retries",
			harmless: "They matter only to writers.",
		},
	},
}
