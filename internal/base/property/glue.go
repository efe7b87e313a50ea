package property

var glue = area{
	title: "AWS Glue",
	intro: "See [AWS Glue](connections.md#aws-glue).",
	rows: []row{
		{names: "glue.id", honoured: "The catalog's ID, if it is not your account's."},
		{
			names:    "glue.region glue.profile-name glue.access-key-id glue.secret-access-key glue.session-token",
			honoured: "The [AWS settings](#aws), for Glue alone.",
		},
		{
			names:    "glue.endpoint",
			honoured: "The server's URL. The default follows the region, `AWS_ENDPOINT_URL`, `AWS_USE_FIPS_ENDPOINT` and `AWS_USE_DUALSTACK_ENDPOINT`.",
		},
		{
			names:    "glue.max-retries",
			honoured: "How often a throttled request is repeated, within `catalog-timeout`. The default is 10. Other faults get at most 3.",
		},
		{
			names:   "glue.lakeformation-enabled",
			boolean: true,
			unless:  ifFalse,
			refused: "bergfs does not fetch Lake Formation's credentials",
			remedy:  "use Glue's REST endpoint, which vends them, or remove it to read the files with your own",
		},
		{names: "botocore_session", refused: "it is an object in a Python program", remedy: "remove it, and set `glue.profile-name`"},
		{names: "glue.retry-mode", harmless: "bergfs has one way to retry."},
		{
			names:    "glue.account-id lakeformation.db-name lakeformation.table-name",
			harmless: "They matter only with `glue.lakeformation-enabled`.",
		},
		{names: "glue.skip-archive glue.skip-name-validation", harmless: "They matter only to writers."},
	},
}
