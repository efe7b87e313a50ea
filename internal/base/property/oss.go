package property

var oss = area{
	title: "Alibaba Cloud OSS",
	intro: "See [Alibaba Cloud OSS](connections.md#alibaba-cloud-oss). The properties of S3 apply too, except `client.assume-role.*`.",
	store: "oss",
	rows: []row{
		{names: "oss.endpoint", chooses: route, honoured: "The server's URL. The default is `s3.endpoint`, and one of the two is required."},
		{
			names:    "client.access-key-secret client.security-token",
			chooses:  identity,
			honoured: "Java's names for the secret key and the session token that go with `client.access-key-id`. They win over the keys and the role of S3.",
		},
		{names: "client.security-token-expires-at-ms", honoured: "When vended credentials end. The server sets it."},
		{
			names:   "client.factory-impl",
			unless:  []string{"org.apache.iceberg.aliyun.AliyunClientFactories$DefaultAliyunClientFactory"},
			chooses: identity,
			refused: "bergfs cannot run a Java class",
			remedy:  "remove it, and set the endpoint and the credentials with properties",
		},
		{names: "oss.staging-dir", harmless: "It matters only to writers."},
	},
}
