package property

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/bergfs/bergfs/internal/base/option"
)

var update = flag.Bool("update", false, "rewrite docs/reference/properties.md")

const manualPath = "../../../docs/reference/properties.md"

const manualIntro = `# Properties

<!-- Generated from internal/base/property by "go test ./internal/base/property -update". -->

This page lists the settings that PyIceberg and Iceberg's Java library define for catalogs and stores, and the few that bergfs adds. [Configuration](connections.md#configuration) says where to set them. A name that ends in ~*~ stands for all that start with it and have no row of their own.

| Your setting | What bergfs does |
| --- | --- |
| Honoured | It follows the setting. |
| Harmless | It ignores the setting, which cannot change what is read, from where, or as whom. |
| Refused | It stops with an error that gives the remedy. |
| Unknown, but close to a name on this page | It stops with an error that suggests that name. |
| Any other | It ignores the setting, with a warning. |

A boolean is ~true~, ~t~, ~yes~, ~y~, ~on~ or ~1~, or else ~false~, ~f~, ~no~, ~n~, ~off~ or ~0~, in any letter case. Anything else is an error.

A REST catalog sends settings too. Of those for stores, bergfs takes endpoints, regions and credentials, and ignores what it does not know. It takes no role, profile or proxy from a server, and nothing that this page refuses. If such a setting would change where the files are read from, or as whom, the read fails and the error says what to set yourself. A server's ~s3.acceleration-enabled~ and ~s3.use-arn-region-enabled~ are ignored, and so is an access point for another bucket.
`

func TestManual(t *testing.T) {
	option.Spellings = map[option.Name]string{option.Relocate: "--relocate"} // The manual is the command's.
	defer func() { option.Spellings = nil }()
	want := manual()
	if *update {
		if err := os.WriteFile(manualPath, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(manualPath); string(got) != want {
		t.Errorf("docs/reference/properties.md differs from the table (%v); run go test ./internal/base/property -update", err)
	}
}

func manual() string {
	var b strings.Builder
	b.WriteString(strings.ReplaceAll(manualIntro, "~", "`"))
	for _, a := range areas {
		fmt.Fprintf(&b, "\n## %s\n", a.title)
		if a.intro != "" {
			fmt.Fprintf(&b, "\n%s\n", a.intro)
		}
		for i, head := range []string{"Honoured | Meaning", "Refused | Why, and what to do", "Harmless | Why"} {
			head = "\n| " + head + " |\n| --- | --- |\n"
			for _, r := range a.rows {
				if text := []string{r.honoured, refusal(r), r.harmless}[i]; text != "" {
					fmt.Fprintf(&b, "%s| %s | %s |\n", head, code(strings.Fields(r.names)), text)
					head = ""
				}
			}
		}
	}
	return b.String()
}

func refusal(r row) string {
	if r.refused == "" {
		return ""
	}
	text := r.refused + "; " + r.remedyText() + "."
	if !strings.HasPrefix(text, "bergfs") {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	switch len(r.unless) {
	case 0:
		return text
	case 1:
		return text + " The value " + code(r.unless) + " is harmless."
	}
	return text + " These values are harmless: " + code(r.unless) + "."
}

func code(words []string) string { return "`" + strings.Join(words, "`, `") + "`" }
