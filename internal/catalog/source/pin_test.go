package source

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bergfs/bergfs/internal/store"
	ct "github.com/bergfs/bergfs/internal/testing/catalogtest"
	"github.com/bergfs/bergfs/storage"
)

func TestPinnedSourceNeedsNoConfigurationOrWorkingDirectory(t *testing.T) {
	for _, c := range []struct{ source, kind, address string }{
		{"prod", kindREST, "https://rest.example/ws"},
		{"hms", kindHive, "thrift://a:9083,thrift://b:9083"},
		{"pg", kindSQL, "postgresql+psycopg2://me:hunter2@db/lake"},
		{"aws", kindGlue, "glue://"},
		{"s3://b/w", kindHadoop, "s3://b/w"},
		{"lake", kindHadoop, "$HOME/catalog"}, // known for SQLite when it is opened
		{"t", kindHadoop, "$HOME/my wh"},
		{"./w", kindHadoop, "$HOME/w"},
	} {
		t.Run(c.source, func(t *testing.T) {
			home := configure(t)
			t.Chdir(home)
			ct.WriteFile(t, home+"/ca.pem", "")
			given := store.Options{Properties: map[string]string{"ssl.cabundle": "ca.pem"}, Confine: []string{"w"}, Moves: []storage.Move{{From: "s3://old", To: "new"}}}
			before, err := Find(c.source, given)
			if err != nil {
				t.Fatal(err)
			}
			address, pinned, err := Pin(c.source, given)
			if err != nil {
				t.Fatal(err)
			}

			ct.WriteFile(t, home+"/.pyiceberg.yaml", "")
			t.Chdir(t.TempDir())
			after, err := Find(address, pinned)
			if err != nil {
				t.Fatal(err)
			}
			if got, want := after.target.kind+" "+after.target.address, c.kind+" "+os.ExpandEnv(c.address); got != want {
				t.Errorf("it is %s, want %s", got, want)
			}
			want := before.Stores
			want.Properties["ssl.cabundle"], want.Properties["uri"] = home+"/ca.pem", address
			if diff := cmp.Diff(want, after.Stores); diff != "" {
				t.Errorf("-before +after:\n%s", diff)
			}
		})
	}
}
