// Package service holds what the long-running commands, mount and serve, share:
// their log, their metrics, their signals and their supervisor.
package service

import (
	"context"
	"log/slog"
	"net"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/service/monitor"
	"github.com/bergfs/bergfs/snapshotfs"
)

// Settings say how a service can be watched.
type Settings struct {
	Log     LogSettings
	Metrics Address // empty for none
}

// AddFlags defines --log-level, --log-format and --metrics-address.
func (s *Settings) AddFlags(cmd *cobra.Command) {
	s.Log.addFlags(cmd)
	cmd.Flags().Var(&s.Metrics, "metrics-address", "serve Prometheus metrics and pprof there; a bare PORT is on loopback")
}

// Open opens a source, and serves its metrics until closeTree is called.
func (s Settings) Open(ctx context.Context, source command.Settings, log *slog.Logger) (_ *snapshotfs.Tree, closeTree func() error, err error) {
	opts, err := source.Prepare()
	if err != nil {
		return nil, nil, err
	}
	opts.Logger = log
	var metrics net.Listener
	if s.Metrics != "" { // before any slow work
		if metrics, err = net.Listen("tcp", string(s.Metrics)); err != nil {
			return nil, nil, fault.Errorf("--metrics-address: %w", err).WithRemedy("choose a free port of this machine")
		}
		defer func() {
			if err != nil {
				metrics.Close()
			}
		}()
		opts.MetricsURL = "http://" + metrics.Addr().String() + "/metrics"
	}
	lake, err := bergfs.Open(ctx, source.Source, opts)
	if err != nil {
		return nil, nil, err
	}
	if metrics == nil {
		return lake.Tree(), lake.Close, nil
	}
	stopMetrics := monitor.Serve(metrics, lake.Tree().Status, log)
	return lake.Tree(), func() error {
		stopMetrics()
		return lake.Close()
	}, nil
}

// An Address is a flag such as 9464 or 0.0.0.0:9464.
type Address string

func (a *Address) Type() string { return "[HOST:]PORT" }

func (a *Address) String() string { return string(*a) }

func (a *Address) Set(text string) error {
	parsed, err := monitor.ParseAddress(text)
	*a = Address(parsed)
	return err
}
