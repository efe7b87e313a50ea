package property

var encryption = area{
	title: "Encryption",
	intro: "See [Encrypted tables](connections.md#encrypted-tables).",
	rows: []row{
		{names: "encryption.kms-type", honoured: "The key service: `aws`, `gcp` or `azure`."},
		{names: "encryption.kms-impl", honoured: "Java's class for one of those three. With any other, an encrypted table cannot be read."},
		{names: "encryption.key-file", honoured: "A file of master keys, in place of a service. It is bergfs's own."},
		{
			names:    "kms.region kms.profile-name kms.access-key-id kms.secret-access-key kms.session-token",
			honoured: "The [AWS settings](#aws), for KMS alone.",
		},
		{names: "kms.endpoint gcp.kms.endpoint", honoured: "Another URL for AWS KMS, or for Cloud KMS."},
		{names: "kms.encryption-algorithm-spec", honoured: "The default is `SYMMETRIC_DEFAULT`."},
		{names: "azure.keyvault.url", honoured: "The vault, which `azure` requires."},
		{names: "azure.keyvault.token", honoured: "A fixed token for the vault."},
		{names: "azure.keyvault.key-wrap-algorithm", honoured: "The default is `RSA-OAEP-256`."},
		{names: "kms.data-key-spec", harmless: "It matters only to writers."},
	},
}
