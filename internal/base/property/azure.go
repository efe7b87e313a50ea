package property

var azure = area{
	title: "Azure",
	intro: "See [Azure](connections.md#azure).",
	store: "abfs",
	rows: []row{
		{names: "adls.account-name adls.auth.shared-key.account.name", honoured: "The account. The default is `AZURE_STORAGE_ACCOUNT_NAME` or `AZURE_STORAGE_ACCOUNT`."},
		{
			names:    "adls.account-key adls.auth.shared-key.account.key adls.sas-token adls.connection-string",
			chooses:  identity,
			honoured: "Its credentials.",
		},
		{
			names:    "adls.sas-token.* adls.connection-string.*",
			honoured: "The same for any other account, given by its name or its whole host.",
		},
		{names: "adls.sas-token-expires-at-ms.*", honoured: "When a vended token ends. The server sets it."},
		{
			names:    "adls.tenant-id adls.client-id adls.client-secret",
			chooses:  identity,
			honoured: "A service principal. The defaults are `AZURE_STORAGE_TENANT_ID`, `AZURE_STORAGE_CLIENT_ID` and `AZURE_STORAGE_CLIENT_SECRET`. A client without a secret is an error: name a managed identity in `AZURE_CLIENT_ID`.",
		},
		{names: "adls.token", chooses: identity, honoured: "A fixed Entra token."},
		{names: "adls.anon", boolean: true, chooses: identity, honoured: "`true` looks for no credentials, for public containers. `AZURE_STORAGE_ANON` does the same if no property or `AZURE_STORAGE_*` variable holds any."},
		{names: "adls.account-host", chooses: route, honoured: "The account's host, if it is outside Azure's public cloud."},
		{
			names:    "adls.blob-storage-authority adls.blob-storage-scheme",
			chooses:  route,
			honoured: "Where all accounts are: a domain such as `.blob.core.usgovcloudapi.net`, or an emulator such as `http://127.0.0.1:10000`.",
		},
		{
			names:    "adls.dfs-storage-authority adls.dfs-storage-scheme",
			chooses:  route,
			honoured: "The same for the Data Lake API. bergfs speaks only the Blob API, so it reads `.dfs.` here as `.blob.`, and prefers `adls.blob-storage-authority`.",
		},
		{names: "adls.request-timeout", honoured: "As for S3."},
		{
			names:   "adls.credential",
			chooses: identity,
			refused: "it is an object in a Python program",
			remedy:  "remove it, and set `adls.token`, or choose the identity with the `AZURE_*` variables or `az login`",
		},
		{
			names:   "adls.token-credential-provider adls.token-credential-provider.*",
			unless:  []string{"org.apache.iceberg.azure.AdlsTokenCredentialProviders$DefaultTokenCredentialProvider"},
			chooses: identity,
			refused: "bergfs cannot run a Java class",
			remedy:  "remove it, and set `adls.token`, or choose the identity with the `AZURE_*` variables or `az login`",
		},
		{names: "adlfs.*", refused: "it is an older name", remedy: "write `adls.` in place of `adlfs.`"},
		{
			names:    "adls.refresh-credentials-endpoint adls.refresh-credentials-enabled",
			harmless: "bergfs renews vended credentials by loading the table again.",
		},
		{names: "adls.read.block-size-bytes adls.write.block-size-bytes", harmless: "They tune Java's client."},
	},
}
