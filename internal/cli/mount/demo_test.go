package mount

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/internal/cli/command"
)

func TestDemoWithoutFUSE(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	warehouse, err := unpackSample()
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	cmd := &cobra.Command{}
	cmd.SetContext(t.Context())
	cmd.SetOut(&out)
	s, err := command.AddTreeFlags(cmd).Settings(warehouse)
	if err == nil {
		err = demoWithoutFUSE(cmd, s)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"\nevents\norders\n", "\nsnapshots\n", ".parquet\n", " rows ", " serve " + warehouse} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is not in:\n%s", want, &out)
		}
	}
}
