package property

import "github.com/bergfs/bergfs/internal/base/option"

var s3 = area{
	title: "S3",
	intro: "See [S3](connections.md#s3).",
	store: "s3",
	rows: []row{
		{names: "s3.endpoint", chooses: route, honoured: "The server's URL. A bare host means `https`."},
		{names: "s3.region", honoured: "The buckets' region. Without it, bergfs learns each bucket's region from the server."},
		{
			names:    "s3.resolve-region s3.cross-region-access-enabled",
			boolean:  true,
			honoured: "`true` learns the region even though `s3.region` is set.",
		},
		{names: "s3.access-key-id s3.secret-access-key s3.session-token", chooses: identity, honoured: "Fixed credentials."},
		{names: "s3.session-token-expires-at-ms", honoured: "When vended credentials end. The server sets it."},
		{names: "s3.profile-name", chooses: identity, honoured: "A profile in `~/.aws`."},
		{names: "s3.role-arn", chooses: identity, honoured: "A role to assume. Its credentials are renewed as they expire."},
		{names: "s3.role-session-name", honoured: "The name of that role's session. The default is `bergfs`."},
		{names: "s3.anonymous", boolean: true, chooses: identity, honoured: "`true` sends no credentials, for public buckets."},
		{
			names:    "s3.force-virtual-addressing",
			boolean:  true,
			honoured: "`true` puts the bucket in the host name. With an endpoint, the default is to put it in the path.",
		},
		{names: "s3.path-style-access", boolean: true, honoured: "Java's name for the opposite."},
		{names: "s3.dualstack-enabled", boolean: true, honoured: "`true` uses Amazon's endpoints that also have IPv6, unless an endpoint is set. The default comes from `AWS_USE_DUALSTACK_ENDPOINT`."},
		{names: "s3.proxy-uri", chooses: route, honoured: "A proxy for S3 and for assuming its role. It wins over `http-client.proxy-endpoint`."},
		{names: "s3.connect-timeout", honoured: "Seconds to wait for a connection. The default is 5."},
		{names: "s3.request-timeout", honoured: "Seconds to wait for a reply, or for its next 32 KiB. The default is 15."},
		{
			names:   "s3.client-factory-impl",
			unless:  []string{"org.apache.iceberg.aws.s3.DefaultS3FileIOAwsClientFactory"},
			chooses: identity,
			refused: "bergfs cannot run a Java class",
			remedy:  "remove it, and set the endpoint and the credentials with properties",
		},
		{names: "s3.access-key", refused: "it is Flink's name", remedy: "write `s3.access-key-id`"},
		{names: "s3.secret-key", refused: "it is Flink's name", remedy: "write `s3.secret-access-key`"},
		{names: "s3.access-grants.fallback-to-iam", harmless: "It matters only with `s3.access-grants.enabled`."},
		{
			names:   "s3.access-grants.*",
			boolean: true,
			unless:  ifFalse,
			chooses: identity,
			refused: "bergfs does not ask S3 Access Grants for credentials",
			remedy:  "remove it, and use credentials that may read the bucket",
		},
		{
			names:     "s3.access-points.*",
			perBucket: true,
			chooses:   route,
			refused:   "bergfs does not map buckets to access points",
			remedy:    "remove it, and use `%s s3://BUCKET=s3://ALIAS` with the access point's alias",
			option:    option.Relocate,
		},
		{
			names:   "s3.use-arn-region-enabled",
			boolean: true,
			unless:  ifFalse,
			refused: "bergfs does not address buckets by ARN",
			remedy:  "remove it, and set `s3.region`",
		},
		{
			names:   "s3.acceleration-enabled",
			boolean: true,
			unless:  ifFalse,
			refused: "bergfs does not choose the accelerated endpoint by itself",
			remedy:  "remove it, and set `s3.endpoint=https://s3-accelerate.amazonaws.com` and `s3.force-virtual-addressing=true`",
		},
		{
			names: "s3.sse.type",
			unless: []string{
				"none",
				"s3",
				"kms",
				"dsse-kms",
			},
			refused: "bergfs cannot send a key that the customer supplies",
			remedy:  "read a copy of the table that is encrypted another way",
		},
		{
			names:    "s3.sse.key s3.sse.md5 s3.server-side-encryption s3.sse-kms-key-id",
			harmless: "S3 decrypts by itself, unless `s3.sse.type` is `custom`.",
		},
		{
			names:    "s3.multipart.* s3.write.* s3.delete.* s3.delete-enabled s3.staging-dir s3.acl s3.checksum-enabled s3.chunked-encoding-enabled",
			harmless: "They matter only to writers.",
		},
		{
			names:    "s3.retry.* s3.retry-strategy-impl s3.preload-client-enabled s3.analytics-accelerator.* s3.crt.* s3.directory-bucket.list-prefix-as-directory",
			harmless: "They tune another client.",
		},
	},
}
