package glue

import (
	"strings"
	"testing"

	"github.com/bergfs/bergfs/catalog"
	"github.com/bergfs/bergfs/internal/catalog/config"
	"github.com/bergfs/bergfs/internal/store/local"
	ct "github.com/bergfs/bergfs/internal/testing/catalogtest"
)

func TestRecipe(t *testing.T) {
	f, home := newFake(t), t.TempDir()
	f.Commit(t, []string{"db", "t"}, ct.Table{Snapshot: 1})
	recipe := ct.Recipes(t, "../../../docs/reference/hosted.md")["Glue"]
	ct.WriteFile(t, home+"/"+config.FileName, strings.NewReplacer("REGION", testRegion, "ACCOUNT", testID).Replace(recipe))
	t.Setenv("PYICEBERG_HOME", home)
	t.Setenv("AWS_ENDPOINT_URL", f.url)
	t.Setenv("AWS_ACCESS_KEY_ID", testKey)
	t.Setenv("AWS_SECRET_ACCESS_KEY", testSecret)

	settings, err := config.Load()
	ct.Must(t, err)
	properties, _ := settings.Catalog("prod")
	if properties["type"] != "glue" {
		t.Fatalf("the recipe has the type %q", properties["type"])
	}
	c, err := Open(t.Context(), properties, catalog.Storage{Store: local.New()})
	ct.Must(t, err)
	defer c.Close()
	ct.Lists(t, c, []string{"db"}, "t")
	ct.Load(t, c, "db", "t")
}
