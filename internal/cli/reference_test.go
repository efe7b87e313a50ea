package cli

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var update = flag.Bool("update", false, "rewrite "+referencePage)

const referencePage = "docs/reference/commands.md"

const referenceIntro = `# Commands

<!-- Generated from the commands' help by "go test ./internal/cli -update". -->

This page has what each command prints for ~--help~, and the [guide](../guide.md) shows the commands at work. ~bergfs --version~ prints the version, and [~bergfs completion SHELL~](deployment.md#completion) a completion script.
`

func TestReference(t *testing.T) {
	const path = "../../" + referencePage
	want := writeReference(rootCommand())
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s differs from the help (%v); run go test ./internal/cli -update", referencePage, err)
	}
}

// A reference is the help of every command as Markdown. It says once what several of them repeat.
type reference struct {
	strings.Builder
	shared    []string          // the paragraphs that several commands have
	flagOwner map[string]string // the command that first had a flag, by its name, type and usage
}

func writeReference(root *cobra.Command) string {
	commands := commandsBelow(root)
	r := reference{shared: sharedParagraphs(commands), flagOwner: make(map[string]string)}
	r.WriteString(strings.ReplaceAll(referenceIntro, "~", "`") + "\n| Command | What it does |\n| --- | --- |\n")
	for _, cmd := range commands {
		fmt.Fprintf(&r, "| %s | %s. |\n", link(heading(cmd)), markdown(cmd.Short))
	}
	r.WriteString("\n## Every command\n")
	for _, text := range slices.Concat(paragraphs(root), r.shared) {
		r.paragraph(text)
	}
	for _, cmd := range commands {
		r.command(cmd)
	}
	return r.String()
}

func commandsBelow(parent *cobra.Command) []*cobra.Command {
	var all []*cobra.Command
	for _, cmd := range parent.Commands() {
		if cmd.IsAvailableCommand() {
			all = append(append(all, cmd), commandsBelow(cmd)...)
		}
	}
	return all
}

func heading(cmd *cobra.Command) string { return strings.TrimPrefix(cmd.CommandPath(), "bergfs ") }

func link(heading string) string {
	return fmt.Sprintf("[`%s`](#%s)", heading, strings.ReplaceAll(heading, " ", "-"))
}

func paragraphs(cmd *cobra.Command) []string {
	return strings.Split(cmp.Or(cmd.Long, cmd.Short+"."), "\n\n")
}

func sharedParagraphs(commands []*cobra.Command) []string {
	var shared []string
	seen := make(map[string]int)
	for _, cmd := range commands {
		for _, text := range paragraphs(cmd) {
			if seen[text]++; seen[text] == 2 {
				shared = append(shared, text)
			}
		}
	}
	return shared
}

func (r *reference) command(cmd *cobra.Command) {
	fmt.Fprintf(r, "\n## %s\n\n    %s\n", heading(cmd), cmd.UseLine())
	for _, text := range paragraphs(cmd) {
		if !slices.Contains(r.shared, text) {
			r.paragraph(text)
		}
	}
	for _, alias := range cmd.Aliases {
		fmt.Fprintf(r, "\n`%s` is another name for it.\n", alias)
	}
	r.flags(cmd)
	if cmd.HasExample() {
		fmt.Fprintf(r, "\n```sh\n%s\n```\n", regexp.MustCompile(`(?m)^  `).ReplaceAllString(cmd.Example, ""))
	}
}

// paragraph writes prose, and then its indented lines as they are.
func (r *reference) paragraph(text string) {
	prose, indented, ok := strings.Cut(text, "\n  ")
	fmt.Fprintf(r, "\n%s\n", markdown(prose))
	if ok {
		fmt.Fprintf(r, "\n    %s\n", strings.ReplaceAll(indented, "\n", "\n  "))
	}
}

func (r *reference) flags(cmd *cobra.Command) {
	var owners []string
	repeated := make(map[string][]string)
	head := "\n| Flag | What it does |\n| --- | --- |\n"
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if f.Hidden || f.Name == "help" {
			return
		}
		key, _, _ := strings.Cut(f.Name+" "+f.Value.Type()+" "+f.Usage, " (default") // remount has no defaults
		if owner, ok := r.flagOwner[key]; ok {
			if repeated[owner] == nil {
				owners = append(owners, owner)
			}
			repeated[owner] = append(repeated[owner], "`--"+f.Name+"`")
			return
		}
		r.flagOwner[key] = heading(cmd)
		r.WriteString(head + flagRow(f))
		head = ""
	})
	for _, owner := range owners {
		fmt.Fprintf(r, "\nLike %s, it takes %s.\n", link(owner), strings.Join(repeated[owner], ", "))
	}
}

func flagRow(f *pflag.Flag) string {
	names := "--" + f.Name
	if f.Shorthand != "" {
		names = "-" + f.Shorthand + ", " + names
	}
	value, usage := pflag.UnquoteUsage(f)
	if !slices.Contains([]string{"", "0", "false", "[]"}, f.DefValue) {
		usage += " (default " + f.DefValue + ")"
	}
	return fmt.Sprintf("| `%s` | %s |\n", strings.ReplaceAll(strings.TrimSpace(names+" "+value), "|", `\|`), markdown(usage))
}

// codePattern matches a help text's quoted commands and flags, and the words that Markdown would take for its own.
var codePattern = regexp.MustCompile(`'(bergfs [^']+)'|(--[a-z-]+|\$\w+|[\w./-]*[*~\\](?:[\w./*-]*[\w/*])?)`)

func markdown(text string) string {
	return codePattern.ReplaceAllString(strings.ReplaceAll(text, "\n", " "), "`$1$2`")
}
