package record

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/storage"
)

type properties = map[string]string

// isolate gives a test its own home, working directory and variables.
func isolate(t *testing.T) {
	for _, name := range slices.Concat(publicVariables, secretVariables, []string{"PGPASSWORD", "MYSQL_PWD", "XDG_STATE_HOME"}) {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("TMPDIR", t.TempDir())
	t.Chdir(t.TempDir())
}

// saved returns the record of a mount as it comes back from disk, where no secret may be.
func saved(t *testing.T, s command.Settings) *Record {
	t.Helper()
	r, err := New("/mnt/lake", s)
	if err == nil {
		err = r.Save()
	}
	if err == nil {
		r, err = Load("/mnt/lake")
	}
	if err != nil {
		t.Fatal(err)
	}
	if data, _ := os.ReadFile(find(r.Dir)[0]); strings.Contains(string(data), "hunter") {
		t.Errorf("a secret is in the record:\n%s", data)
	}
	return r
}

func TestRestore(t *testing.T) {
	const (
		uri   = "PYICEBERG_CATALOG__PROD__URI"
		token = "PYICEBERG_CATALOG__PROD__TOKEN"
		role  = "PYICEBERG_CATALOG__PROD__S3__ROLE_ARN"
	)
	for _, c := range []struct {
		name, source       string
		given, givenNow    properties
		env, envNow        properties
		wantSource, refuse string
		want               properties
	}{
		{
			name: "a password is asked for", source: "postgresql://me:hunter/2?@db/lake?sslmode=require",
			refuse: "jdbc.password=VALUE (or $PGPASSWORD)",
		},
		{
			name: "a password from the environment", source: "mysql://me@db/lake?passwd=x;hunter2&ssl=true", envNow: properties{"MYSQL_PWD": "new"},
			wantSource: "mysql://me@db/lake?ssl=true", want: properties{"jdbc.password": "new"},
		},
		{
			name: "a whole URL", source: "https://catalog/api?key=hunter2", givenNow: properties{"uri": "https://catalog/api?key=new"},
			wantSource: "https://catalog/api?key=new",
		},
		{
			name: "another user's URL", source: "postgresql://me:hunter2@db/lake", givenNow: properties{"uri": "postgresql://root:x@db/lake"},
			refuse: "not the mount's source",
		},
		{
			name: "secrets under other names", source: "https://catalog",
			given: properties{
				"s3.proxy-uri": "me:hunter2@proxy:3128", "s3.endpoint": "https://hunter2@store", "hunter2": "hunter2",
				"gcp.auth.credentials-json": `{"key": "hunter2"}`, "s3.sse.key": "hunter2",
			},
			refuse: "gcp.auth.credentials-json=VALUE",
		},
		{
			name: "a location's @ is no secret", source: "abfss://lake@account.dfs.core.windows.net/w", given: properties{"adls.anon": "true"},
			wantSource: "abfss://lake@account.dfs.core.windows.net/w", want: properties{"adls.anon": "true"},
		},
		{
			name: "a catalog from another shell's variables", source: "prod", env: properties{uri: "https://a", role: "reader"}, envNow: properties{uri: "https://a"},
			wantSource: "prod", want: properties{"s3.role-arn": "reader"},
		},
		{
			name: "a catalog that has moved", source: "prod", env: properties{uri: "https://a"}, envNow: properties{uri: "https://b"},
			refuse: `was "https://a", and is now "https://b"`,
		},
		{
			name: "a move that is confirmed", source: "prod", env: properties{uri: "https://a"}, envNow: properties{uri: "https://b"},
			givenNow: properties{"uri": "https://b"}, wantSource: "prod", want: properties{"uri": "https://b"},
		},
		{
			name: "a new role", source: "prod", env: properties{uri: "https://a"}, envNow: properties{uri: "https://a", role: "admin"},
			refuse: "now has the property s3.role-arn",
		},
		{
			name: "a token that overrode the configuration's", source: "prod", given: properties{"token": "hunter2"},
			env: properties{uri: "https://a", token: "hunter3"}, envNow: properties{uri: "https://a", token: "hunter3"},
			refuse: "token=VALUE",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			isolate(t)
			for name, text := range c.env {
				t.Setenv(name, text)
			}
			r := saved(t, command.Settings{Source: c.source, Properties: c.given})
			for name := range c.env {
				t.Setenv(name, "")
			}
			for name, text := range c.envNow {
				t.Setenv(name, text)
			}
			s, _, err := r.Restore(command.Settings{Properties: c.givenNow})
			if c.refuse != "" {
				if err == nil || !strings.Contains(err.Error(), c.refuse) {
					t.Errorf("got %v, want an error with %q", err, c.refuse)
				}
			} else if err != nil || s.Source != c.wantSource || !maps.Equal(s.Properties, c.want) {
				t.Errorf("got %q, %v, %v; want %q, %v", s.Source, s.Properties, err, c.wantSource, c.want)
			}
		})
	}
}

func TestRestoreDropsAnotherIdentity(t *testing.T) {
	isolate(t)
	r := saved(t, command.Settings{Source: "s3://lake"})
	t.Setenv("AWS_PROFILE", "admin")
	t.Setenv("AWS_ACCESS_KEY_ID", "admin")
	if _, _, err := r.Restore(r.Settings); err != nil || os.Getenv("AWS_PROFILE")+os.Getenv("AWS_ACCESS_KEY_ID") != "" {
		t.Errorf("got %v, or a variable is still set", err)
	}
}

func TestRestoreAsksForLocationsWithKeys(t *testing.T) {
	isolate(t)
	r := saved(t, command.Settings{Source: "s3://lake", Moves: []storage.Move{{From: "s3://key:hunter2@old", To: "s3://lake"}}})
	if _, _, err := r.Restore(r.Settings); err == nil || !strings.Contains(err.Error(), "give --relocate") {
		t.Errorf("got %v", err)
	}
}

func TestPrefixThatBecameALinkIsRefused(t *testing.T) {
	isolate(t)
	r := saved(t, command.Settings{Source: "s3://lake", Confine: []string{"tables"}})
	if err := os.Symlink("..", "tables"); err != nil {
		t.Fatal(err)
	}
	if _, _, err := r.Restore(r.Settings); err == nil || !strings.Contains(err.Error(), "outside the mount's --confine") {
		t.Errorf("got %v", err)
	}
}

func TestForgetSparesALaterMount(t *testing.T) {
	isolate(t)
	later := saved(t, command.Settings{Source: "s3://lake"})
	earlier := Record{Dir: later.Dir, PID: later.PID + 1}
	if err := earlier.Forget(); err != nil || len(find(later.Dir)) != 1 {
		t.Fatalf("the record is gone: %v", err)
	}
	if err := later.Forget(); err != nil || len(find(later.Dir)) != 0 {
		t.Errorf("the record is still there: %v", err)
	}
}

func TestARecordDoesNotPassForALaterMountWithAnotherStateDirectory(t *testing.T) {
	isolate(t)
	earlier, later := t.TempDir(), t.TempDir()
	t.Setenv("XDG_STATE_HOME", earlier)
	r := saved(t, command.Settings{Source: "s3://lake/warehouse"})
	t.Setenv("XDG_STATE_HOME", later)
	saved(t, command.Settings{Source: "s3://lake/warehouse", Confine: []string{"s3://lake/warehouse/db"}})

	t.Setenv("XDG_STATE_HOME", earlier)
	if _, err := Load(r.Dir); err == nil || !strings.Contains(err.Error(), later) {
		t.Errorf("got %v, want an error that names %s", err, later)
	}
}
