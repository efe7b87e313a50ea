package property

var rest = area{
	title: "REST catalogs",
	intro: "See [REST catalogs](connections.md#rest-catalogs).",
	rows: []row{
		{names: "prefix", honoured: "Which of the server's catalogs to read. Most servers take `warehouse` and supply the prefix."},
		{names: "token", honoured: "A bearer token."},
		{
			names:    "credential",
			honoured: "`ID:SECRET` of an OAuth2 client. Its tokens are renewed before they expire, and when one is rejected.",
		},
		{
			names:    "oauth2-server-uri scope audience resource",
			honoured: "Where and what to ask. The defaults are the catalog's `/v1/oauth/tokens` and the scope `catalog`.",
		},
		{
			names:    "auth.type rest.auth.type",
			honoured: "`oauth2`, `basic`, `google`, `entra`, `sigv4`, or `noop` (Java's `none`). For `custom`, get a token yourself and set `token` in its place.",
		},
		{
			names:    "auth.oauth2.client_id auth.oauth2.client_secret auth.oauth2.token_url auth.oauth2.scope",
			honoured: "The client for `auth.type=oauth2`.",
		},
		{
			names:    "auth.legacyoauth2.credential auth.legacyoauth2.initial_token auth.legacyoauth2.auth_url",
			honoured: "Other names for `credential`, `token` and `oauth2-server-uri`.",
		},
		{
			names:    "auth.basic.username auth.basic.password rest.auth.basic.username rest.auth.basic.password",
			honoured: "The login for `auth.type=basic`.",
		},
		{
			names:    "auth.google.credentials_path gcp.auth.credentials-path gcp.auth.credentials-json",
			honoured: "A JSON file of credentials for `auth.type=google`, or the JSON itself. The default is Application Default Credentials.",
		},
		{names: "auth.google.scopes gcp.auth.scopes", honoured: "The scopes to ask Google for. The default is `cloud-platform`."},
		{
			names:    "auth.entra.scopes",
			honoured: "The default is `https://storage.azure.com/.default`. The identity comes from the `AZURE_*` variables, the machine, or `az login`.",
		},
		{names: "rest.sigv4-enabled", boolean: true, honoured: "`true` signs requests with your [AWS credentials](#aws)."},
		{
			names:    "rest.signing-name rest.signing-region",
			honoured: "The service and the region to sign for. The default name is `execute-api`.",
		},
		{
			names:    "rest.region rest.profile-name rest.access-key-id rest.secret-access-key rest.session-token",
			honoured: "The [AWS settings](#aws), for the catalog's signatures alone.",
		},
		{names: "header.*", honoured: "A header for every request to the catalog. An empty value sends none, whatever the server's config says."},
		{
			names:    "ssl.cabundle ssl.client.cert ssl.client.key",
			honoured: "PEM files: authorities to trust, which may also be a directory of them, and a client certificate. They do not apply to stores.",
		},
		{
			names:    "rest.client.proxy.hostname rest.client.proxy.port rest.client.proxy.username rest.client.proxy.password",
			honoured: "A proxy for the catalog, its token endpoint and its signer, but not for stores. The default comes from `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`.",
		},
		{names: "rest-page-size", honoured: "How many names to ask for at a time."},
		{names: "rest.client.socket-timeout-ms", honoured: "How long to wait for a reply, or for its next 32 KiB. The default is 15000."},
		{names: "namespace-separator", honoured: "What goes between the levels of a namespace in a URL. The server usually sets it."},
		{names: "scan-planning-mode", honoured: "`server`, for a table or the catalog, is a [refusal](connections.md#refusals)."},
		{
			names:    "s3.remote-signing-enabled",
			boolean:  true,
			honoured: "`true` has the catalog sign each request to S3. The server usually sets it.",
		},
		{names: "s3.signer", values: []string{"S3V4RestSigner"}, honoured: "`S3V4RestSigner` is PyIceberg's way to say the same. Any other value is an error."},
		{names: "signer.uri signer.endpoint s3.signer.uri s3.signer.endpoint", honoured: "Where the signer is, if the server does not say."},
		{
			names:   "auth.impl auth.custom.*",
			refused: "bergfs cannot run a class that logs in",
			remedy:  "remove it, get a token yourself and set `token`",
		},
		{
			names:   "auth.entra.*",
			refused: "bergfs takes only the scopes",
			remedy:  "remove it, and choose the identity with `AZURE_CLIENT_ID` and the other `AZURE_*` variables",
		},
		{
			names:   "rest.auth.sigv4.delegate-auth-type",
			unless:  []string{"oauth2", "none"},
			refused: "only an OAuth2 login can go with SigV4",
			remedy:  "remove it, and set `token` or `credential` if the catalog needs one",
		},
		{
			names:   "rest.client.tls.configurer-impl",
			refused: "bergfs cannot run a class that sets up TLS",
			remedy:  "remove it, and set `ssl.cabundle`, `ssl.client.cert` and `ssl.client.key`",
		},
		{names: "rest.authorization-url", refused: "it is an older name", remedy: "write `oauth2-server-uri`"},
		{
			names:   "urn:ietf:params:oauth:token-type:*",
			refused: "bergfs does not exchange tokens",
			remedy:  "remove it, and set `token` or `credential`",
		},
		{
			names:    "token-expires-in-ms token-refresh-enabled token-exchange-enabled auth.session-timeout-ms auth.oauth2.refresh_margin auth.oauth2.expires_in",
			harmless: "They say when and how to renew a token. bergfs logs in again with the same credential when it needs to.",
		},
		{
			names:    "rest.client.max-retries rest.sigv4.max-retries rest.client.max-connections rest.client.connections-per-route rest.client.connection-timeout-ms rest.client.user-agent rest-table-cache.*",
			harmless: "They tune another client.",
		},
		{
			names:    "snapshot-loading-mode view-endpoints-supported rest-metrics-reporting-enabled rest-scan-planning.poll-timeout-ms",
			harmless: "bergfs loads every snapshot, leaves views out, sends no reports and plans scans itself.",
		},
	},
}
