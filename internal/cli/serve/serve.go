// Package serve has the command that offers the tree as an S3 bucket.
//
// serve.go runs the server until a signal, listen.go opens its port, keys.go
// chooses its keys, and welcome.go prints what to paste into each client.
// Package s3server speaks the protocol.
package serve

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs"
	"github.com/bergfs/bergfs/internal/base/terminal"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/serve/client"
	"github.com/bergfs/bergfs/internal/cli/serve/registry"
	"github.com/bergfs/bergfs/internal/cli/service"
	"github.com/bergfs/bergfs/internal/s3server"
)

// A job is what the flags ask for.
type job struct {
	source  command.Settings
	service service.Settings
	listen  listenSettings
}

// Command returns `bergfs serve`.
func Command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve SOURCE",
		Short: "Serve tables as a read-only S3 bucket, without FUSE or root",
		Long: `Serve the tables of SOURCE as the read-only S3 bucket '` + s3server.Bucket + `', with the same paths
as in a mount, and print what to paste into DuckDB, pandas, Polars and the AWS
command line. It stays in the foreground, logs to standard error, and reports on
$NOTIFY_SOCKET when it is ready.

Every request must be signed. The keys are those in ` + client.KeyIDVariable + ` and
` + client.SecretVariable + `, or else new ones, which are printed. Any address but
loopback gets a warning unless there is a certificate.

On SIGTERM, SIGINT or SIGHUP the server takes no new request, gives those under
way up to 20 seconds, and exits with 0. A second signal ends that wait.

` + command.SourceHelp,
		Example: `  bergfs serve prod
  bergfs serve ./warehouse --listen 9100
  bergfs serve prod --listen 0.0.0.0:9000 --tls-cert cert.pem --tls-key key.pem`,
		Args: command.Positional("SOURCE"),
		ValidArgsFunction: func(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return command.CompleteSource(typed)
			}
			return nil, cobra.ShellCompDirectiveNoFileComp
		},
	}
	flags := command.AddTreeFlags(cmd)
	var j job
	j.listen.addFlags(cmd)
	j.service.AddFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if j.source, err = flags.Settings(args[0]); err != nil {
			return err
		}
		return j.run(cmd)
	}
	return cmd
}

func (j job) run(cmd *cobra.Command) (err error) {
	ctx, stop := service.UntilSignal(cmd.Context())
	defer stop()
	out, log := cmd.OutOrStdout(), j.service.Log.Logger(cmd.ErrOrStderr())
	supervisor, err := service.FindSupervisor()
	if err != nil {
		return err
	}
	keys, generated, err := chooseKeys(supervisor != service.Supervisor{} || isJournal(out))
	if err != nil {
		return err
	}
	port, err := j.listen.open() // before any slow work
	if err != nil {
		return err
	}
	defer port.Close()
	if !port.isLoopback() && port.tls == nil {
		log.Warn("other machines can connect, and rows travel unencrypted; add --tls-cert and --tls-key", "address", port.Addr().String())
	}
	tree, closeTree, err := j.service.Open(ctx, j.source, log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, closeTree()) }()

	server := s3server.New(tree, s3server.Options{Keys: keys, Logger: log, TLS: port.tls})
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(port.Listener) }()
	w := welcome{source: j.source.PublicSource(), server: port.url, data: exampleData(ctx, tree)}
	if remove, err := registry.Add(port.url.String(), tree.Status); err != nil {
		log.Warn("cannot register", "error", err)
	} else {
		defer remove()
	}
	if generated {
		w.keys = &keys
	}
	// The link lets its holder in, so it goes only where a person reads it or the keys go anyway.
	if generated || terminal.Is(out) {
		w.index = server.IndexPath()
	}
	w.print(out)
	log.Info("serving", "source", w.source, "url", port.url.String(), "version", bergfs.Version(), "pid", os.Getpid())
	if err := supervisor.Ready(); err != nil {
		log.Warn("cannot report readiness", "error", err)
	}

	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		log.Info("stopping", "cause", context.Cause(ctx))
	}
	finishing, cancel := service.Finishing(ctx)
	defer cancel()
	if err := server.Shutdown(finishing); err != nil {
		log.Warn("stopped while requests were under way")
	}
	return <-ended
}
