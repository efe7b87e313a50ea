package property

var sql = area{
	title: "SQL catalogs",
	intro: "See [SQL catalogs](connections.md#sql-catalogs), which also has the parameters of a URI. A `jdbc.*` property wins over the URI.",
	rows: []row{
		{
			names:    "catalog-name",
			honoured: "Which catalog to read, if the database holds several. The default is the name that you typed, as in PyIceberg. A wrong name is an error that lists the right ones. It is bergfs's own.",
		},
		{names: "jdbc.user jdbc.password", honoured: "The login."},
		{
			names:    "jdbc.sslmode jdbc.sslMode",
			honoured: "`disable`, `prefer`, `require`, `verify-ca` or `verify-full`. PostgreSQL also takes `allow`, and MySQL its own words, such as `VERIFY_IDENTITY`.",
		},
		{
			names:    "jdbc.sslrootcert jdbc.sslcert jdbc.sslkey",
			honoured: "PEM files: the authority to trust, and a client certificate with its key.",
		},
		{names: "jdbc.ssl", boolean: true, honoured: "For PostgreSQL, `true` means `verify-full`, unless a mode is set."},
		{
			names:    "jdbc.useSSL jdbc.requireSSL jdbc.verifyServerCertificate",
			boolean:  true,
			honoured: "For MySQL, unless a mode is set: `jdbc.useSSL=false` turns TLS off, and `true` in any of them requires it. The last also checks who signed the certificate.",
		},
		{names: "jdbc.currentSchema", honoured: "The PostgreSQL schema that holds the catalog's tables."},
		{names: "jdbc.*", refused: "bergfs uses no JDBC driver", remedy: "remove it, and put the database's own parameter in `uri`"},
		{
			names:    "jdbc.strict-mode jdbc.schema-version jdbc.init-catalog-tables init_catalog_tables schema_version",
			harmless: "bergfs creates nothing, and finds the schema's version by itself.",
		},
		{
			names: "echo pool_pre_ping retryable_status_codes jdbc.connectTimeout jdbc.socketTimeout jdbc.loginTimeout jdbc.tcpKeepAlive jdbc.autoReconnect jdbc.ApplicationName jdbc.serverTimezone jdbc.useUnicode jdbc.characterEncoding jdbc.allowPublicKeyRetrieval " +
				"jdbc.createDatabaseIfNotExist jdbc.cachePrepStmts jdbc.prepStmtCacheSize jdbc.prepStmtCacheSqlLimit jdbc.useServerPrepStmts jdbc.rewriteBatchedStatements jdbc.reWriteBatchedInserts " +
				"jdbc.useLocalSessionState jdbc.cacheResultSetMetadata jdbc.cacheServerConfiguration jdbc.elideSetAutoCommits jdbc.maintainTimeStats jdbc.useCursorFetch jdbc.defaultFetchSize " +
				"jdbc.defaultRowFetchSize jdbc.prepareThreshold jdbc.connectionTimeZone jdbc.zeroDateTimeBehavior jdbc.useCompression",
			harmless: "They tune another driver. Those under `jdbc.` are ignored in a URI too.",
		},
	},
}
