package property

var gcs = area{
	title: "Google Cloud Storage",
	intro: "See [Google Cloud Storage](connections.md#google-cloud-storage).",
	store: "gs",
	rows: []row{
		{names: "gcs.oauth2.token", chooses: identity, honoured: "A fixed access token."},
		{
			names:    "gcs.oauth2.token-expires-at",
			honoured: "When that token ends, in milliseconds since 1970. For a token of your own, it only lets an error say that it has expired.",
		},
		{names: "gcs.no-auth", boolean: true, chooses: identity, honoured: "`true` sends no credentials, for public buckets."},
		{names: "gcs.impersonate.service-account", chooses: identity, honoured: "A service account to read as, by way of your default credentials. As in Java, a token and `gcs.no-auth` win over it, and it does not apply to Cloud KMS."},
		{
			names:    "gcs.impersonate.delegates",
			honoured: "The accounts in between, with commas. Without the service account, any `gcs.impersonate.*` is an error.",
		},
		{names: "gcs.impersonate.scopes", honoured: "Its tokens' scopes, as names or URLs with commas. The default is `cloud-platform`."},
		{names: "gcs.impersonate.lifetime-seconds", honoured: "Its tokens' life, up to 43200. The default is 3600. They are renewed as they expire."},
		{
			names:    "gcs.service.host",
			chooses:  route,
			honoured: "Another server's URL. `STORAGE_EMULATOR_HOST` does the same, and implies `gcs.no-auth`.",
		},
		{names: "gcs.requester-pays", boolean: true, honoured: "`true` bills `gcs.project-id` for reads."},
		{
			names:    "gcs.project-id gcs.user-project",
			honoured: "The project to bill. Java's `gcs.user-project` is billed without `gcs.requester-pays`.",
		},
		{names: "gcs.request-timeout", honoured: "As for S3."},
		{
			names:    "gcs.decryption-key",
			honoured: "The customer-supplied key of the objects: 32 bytes in base64. Yours is never sent to a server that only the catalog named.",
		},
		{
			names:   "gcs.session-kwargs gcs.session-kwargs.*",
			unless:  []string{"{}"},
			chooses: route,
			refused: "it is for Python's HTTP client",
			remedy:  "remove it, and name a proxy in `HTTPS_PROXY` and certificates in `SSL_CERT_FILE`",
		},
		{names: "gcs.endpoint", chooses: route, refused: "it is an older name", remedy: "write `gcs.service.host`"},
		{
			names:    "gcs.oauth2.refresh-credentials-endpoint gcs.oauth2.refresh-credentials-enabled",
			harmless: "bergfs renews vended credentials by loading the table again.",
		},
		{
			names:    "gcs.encryption-key gcs.consistency gcs.default-location gcs.default-bucket-location gcs.delete.batch-size gcs.channel.write.chunk-size-bytes",
			harmless: "They matter only to writers.",
		},
		{
			names:    "gcs.access gcs.cache-timeout gcs.version-aware gcs.client-lib-token gcs.channel.read.chunk-size-bytes gcs.analytics-core.*",
			harmless: "They tune another client.",
		},
	},
}
