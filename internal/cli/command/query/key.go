package query

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/report/rowdiff"
)

// Pairing is --key and --no-key, which say how removed and added rows become updates.
type Pairing struct {
	Off bool

	cmd     *cobra.Command
	columns []string
}

// AddPairingFlags defines the flags. The help of each starts with prefix.
func AddPairingFlags(cmd *cobra.Command, prefix string) *Pairing {
	p := &Pairing{cmd: cmd}
	cmd.Flags().StringSliceVarP(&p.columns, "key", "k", nil, prefix+"pair rows into updates by these `COLS`, separated by commas")
	cmd.Flags().BoolVar(&p.Off, "no-key", false, prefix+"do not pair rows into updates")
	return p
}

// IsDefault reports whether the user has left the key to the command.
func (p *Pairing) IsDefault() bool { return !p.Off && !p.cmd.Flags().Changed("key") }

// Check refuses what fits no table.
func (p *Pairing) Check() error {
	switch hasKey := p.cmd.Flags().Changed("key"); {
	case hasKey && p.Off:
		return command.Usagef("give --key or --no-key, not both")
	case hasKey && len(p.columns) == 0:
		return command.Usage(fault.Errorf("--key is empty").WithRemedy("give columns, as in --key order_id,region"))
	}
	return nil
}

// Key returns the columns of --key, or nil without it.
func (p *Pairing) Key(schema *iceberg.Schema) (rowdiff.Key, error) {
	key, err := rowdiff.NamedKey(schema, p.columns)
	if err != nil {
		return nil, fmt.Errorf("--key: %w", err)
	}
	return key, nil
}
