package rest_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/bergfs/bergfs/internal/store"
	ct "github.com/bergfs/bergfs/internal/testing/catalogtest"
	"github.com/bergfs/bergfs/internal/testing/resttest"
	"github.com/bergfs/bergfs/internal/testing/servertest"
	"github.com/bergfs/bergfs/internal/testing/sourcetest"
)

const (
	hostedPage = "../../../docs/reference/hosted.md"

	// Only a host of the public cloud may stand for the one in adls.account-host.
	oneLakeTable = "abfss://workspace@onelake.dfs.core.windows.net/item/Tables/t"
)

// recipeTests says, for each profile, how its tables are read.
var recipeTests = map[string]struct {
	heading  string // of the recipe, if it is not the profile's name
	location string // of the table, if it is not in S3
	key      string // that the store must get
}{
	"Glue REST":              {key: resttest.OwnKey},
	"S3 Tables":              {key: resttest.OwnKey},
	"Snowflake Open Catalog": {key: resttest.VendedKey},
	"Snowflake Horizon":      {key: resttest.VendedKey},
	"Polaris":                {key: resttest.VendedKey},
	"Polaris without STS":    {key: resttest.OwnKey},
	"Unity Catalog":          {key: resttest.VendedKey},
	"BigLake":                {location: "gs://lake/t", key: resttest.Token},
	"BigLake with vending":   {heading: "BigLake", location: "gs://lake/t", key: resttest.VendedKey},
	"R2":                     {key: resttest.VendedKey},
	"OneLake":                {location: oneLakeTable, key: resttest.Token},
	"Lakekeeper":             {key: resttest.SignerKey},
	"Nessie":                 {key: resttest.SignerKey},
	"Gravitino":              {key: resttest.VendedKey},
}

// TestRecipes reads a file of a table with each recipe of the manual. Only the
// servers' addresses are changed.
func TestRecipes(t *testing.T) {
	recipes := ct.Recipes(t, hostedPage)
	for heading := range recipes {
		if _, ok := recipeTests[heading]; !ok && heading != "Glue" { // Package glue runs that one.
			t.Errorf("no profile runs the recipe for %s", heading)
		}
	}
	for name, test := range recipeTests {
		t.Run(name, func(t *testing.T) {
			readWith(t, name, recipes[cmp.Or(test.heading, name)], nil)
		})
	}
}

func TestRecipeOfTheGuide(t *testing.T) {
	readWith(t, "Polaris", ct.Recipes(t, "../../../docs/guide.md")["Connect"], nil)
}

// PyIceberg's manual has BigLake's users turn the header off.
func TestEmptyHeaderFromEverySource(t *testing.T) {
	const property = "header.X-Iceberg-Access-Delegation"
	recipe := ct.Recipes(t, hostedPage)["BigLake"]
	withHeader := recipe + "    " + property + ": vended-credentials\n"
	check := func(t *testing.T, recipe string, given map[string]string) {
		for _, r := range readWith(t, "BigLake", recipe, given).Requests("") {
			if values, sent := r.Header["X-Iceberg-Access-Delegation"]; sent {
				t.Errorf("%s had the header %q", r.Target, values)
			}
		}
	}
	t.Run("file", func(t *testing.T) { check(t, recipe+"    "+property+": \"\"\n", nil) })
	t.Run("flag", func(t *testing.T) { check(t, withHeader, map[string]string{property: ""}) })
	t.Run("environment", func(t *testing.T) {
		t.Setenv("PYICEBERG_CATALOG__PROD__HEADER__X_ICEBERG_ACCESS_DELEGATION", "")
		check(t, withHeader, nil)
	})
}

var addressPattern = regexp.MustCompile(`https?://[^/\s]+`)

func readWith(t *testing.T, name, recipe string, given map[string]string) *resttest.Server {
	test := recipeTests[name]
	storeURL := startStore(t, test.key)
	profile := resttest.Profiles(storeURL)[name]
	s := resttest.Start(t, profile.Options)
	location := cmp.Or(test.location, "s3://lake/t")
	for _, table := range []string{"t", "u"} {
		s.Put([]string{"db", table}, location+"/metadata/v1.metadata.json", ct.Table{Location: location, Snapshot: 1}.JSON())
	}

	// Every address in the recipe must be one of these, so none leaves this machine.
	addresses := map[string]string{profile.Origin: s.URL, "https://IDENTITY_PROVIDER": s.URL, "https://STORE": storeURL}
	recipe = addressPattern.ReplaceAllStringFunc(recipe, func(address string) string {
		if addresses[address] == "" {
			t.Fatalf("the recipe names %s, but the service is at %s", address, profile.Origin)
		}
		return addresses[address]
	})
	recipe = strings.ReplaceAll(recipe, "onelake.blob.fabric.microsoft.com", storeURL)
	if test.location == oneLakeTable && !strings.Contains(recipe, "adls.account-host: "+storeURL) {
		t.Fatal("the recipe does not name OneLake's host")
	}
	home := logIn(t, storeURL)
	ct.WriteFile(t, home+"/.pyiceberg.yaml", recipe)
	t.Setenv("PYICEBERG_CATALOG__PROD__GCS__SERVICE__HOST", storeURL)

	c, err := sourcetest.Open(t, "prod", store.Options{Properties: given})
	ct.Must(t, err)
	defer c.Close()
	ct.Lists(t, c, nil, "db/")
	ct.Lists(t, c, []string{"db"}, "t", "u")
	table := ct.Load(t, c, "db", "t")
	ct.Reads(t, table, location+"/data/a", content)
	if again, err := c.Load(t.Context(), []string{"db", "t"}, table); again != table {
		t.Errorf("an unchanged table was loaded anew: %v", err)
	}
	return s
}

const content = "rows"

// startStore stands in for S3, GCS and Azure, which it serves to one key or
// token, and for Google's token service.
func startStore(t *testing.T, key string) string {
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch got := r.Header.Get("Authorization"); {
		case r.URL.Path == "/token":
			resttest.Reply(w, http.StatusOK, resttest.Object{"access_token": resttest.Token, "expires_in": 3600})
		case got == "Bearer "+key, strings.Contains(got, "Credential="+key+"/"):
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
		default:
			t.Errorf("the store got %q, want the key %s", got, key)
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	t.Cleanup(s.Close)
	return s.URL
}

// logIn returns the home of a user who has logged in to each of the clouds.
func logIn(t *testing.T, store string) string {
	servertest.Isolate(t)
	home := t.TempDir()
	ct.WriteFile(t, home+"/google.json", fmt.Sprintf(`{"type": "authorized_user", "client_id": "me", "client_secret": "s", "refresh_token": "r", "token_uri": "%s/token"}`, store))
	az := fmt.Sprintf("#!/bin/sh\necho '{\"accessToken\": %q, \"expires_on\": %d}'\n", resttest.Token, time.Now().Add(time.Hour).Unix())
	ct.Must(t, os.WriteFile(home+"/az", []byte(az), 0o777))
	for name, value := range map[string]string{
		"PYICEBERG_HOME": home, "PATH": home + string(os.PathListSeparator) + os.Getenv("PATH"),
		"AWS_ENDPOINT_URL": store, "AWS_ACCESS_KEY_ID": resttest.OwnKey, "AWS_SECRET_ACCESS_KEY": resttest.OwnSecret,
		"GOOGLE_APPLICATION_CREDENTIALS": home + "/google.json", "AZURE_TOKEN_CREDENTIALS": "AzureCLICredential",
	} {
		t.Setenv(name, value)
	}
	return home
}
