package property

var hdfs = area{
	title: "HDFS",
	intro: "See [HDFS](connections.md#hdfs).",
	store: "hdfs",
	rows: []row{
		{
			names:    "hdfs.host hdfs.port",
			chooses:  route,
			honoured: "The NameNode of `hdfs:///warehouse`. The defaults are `fs.defaultFS` and 8020.",
		},
		{names: "hdfs.user", chooses: identity, honoured: "Whom to read as. The default is `HADOOP_USER_NAME`, or else your login name."},
		{
			names:    "hdfs.request-timeout",
			honoured: "As for S3. It also limits the whole listing of a directory. After a third of it, a silent DataNode is passed over for the next replica.",
		},
		{
			names:   "hdfs.kerberos_ticket",
			chooses: identity,
			refused: "bergfs has no Kerberos",
			remedy:  "use a cluster with simple authentication, or a copy of the table",
		},
	},
}
