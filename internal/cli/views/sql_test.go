package views

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var createView = regexp.MustCompile(`(?m)^CREATE OR REPLACE VIEW (".*") AS SELECT (\*|NULL)`)

func TestNoNameStandsForTwoTables(t *testing.T) {
	found := inventory{tables: []table{
		{path: "a.b/t"}, {path: "a/b/t"}, {path: "db/Items"}, {path: "db/items"}, {path: "db/lost", err: errors.New("gone\n.shell ls")},
		{path: "db/x%0Ay"}, {path: "db/x%250Ay"}, {path: "main/top"}, {path: "temp/t"}, {path: "temp_/t"}, {path: "top"},
	}}
	var sql strings.Builder
	warnings := writeSQL(&sql, "/mnt", found)

	var names []string
	reading := 0
	for _, match := range createView.FindAllStringSubmatch(sql.String(), -1) {
		if slices.Contains(names, fold(match[1])) {
			t.Errorf("%s is created twice", match[1])
		}
		names = append(names, fold(match[1]))
		if match[2] == "*" {
			reading++
		}
	}
	// Ten tables share five names. Those fail, as does the lost table.
	if reading != 10 || len(names) != 16 || len(warnings) != 5 {
		t.Errorf("%d of %d views read a table, with %d warnings:\n%s", reading, len(names), len(warnings), &sql)
	}
	for line := range strings.Lines(sql.String()) {
		if !strings.HasPrefix(line, "CREATE ") {
			t.Errorf("a line is no statement: %s", line)
		}
	}
}
