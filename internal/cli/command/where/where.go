// Package where reads the condition of --where, which is the part of SQL that
// manifests can be pruned by:
//
//	condition = test { AND test }
//	test      = "(" condition ")"
//	          | column comparison value | value comparison column
//	          | column [NOT] IN "(" value { "," value } ")"
//	          | column BETWEEN value AND value
//	          | column IS [NOT] NULL | column IS TRUE | column IS FALSE
//	          | [NOT] column
//
// A condition means what it means in DuckDB: a comparison with NULL is never
// true, NaN is above every number, and qty > 1.5 holds for an integer of 2.
package where

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/table"
)

// Help describes the syntax, for a command's long help.
const Help = `--where takes SQL comparisons, [NOT] IN, BETWEEN and IS [NOT] NULL, joined by AND.
Text, dates and times go in single quotes. A time without an offset is in UTC.`

// A Condition is tests that a row must all pass. The zero Condition has none.
type Condition struct {
	texts []string
	tests []test

	pathFilters []string // as where/ spells them
}

// AddFlag defines --where. If it is given several times, all must hold.
func AddFlag(cmd *cobra.Command, usage string) *Condition {
	c := new(Condition)
	cmd.Flags().Var(c, "where", usage)
	return c
}

// Set adds the tests of a text. It checks their syntax, and needs no table.
func (c *Condition) Set(text string) error {
	tests, err := parse(text)
	if err != nil {
		return err
	}
	if len(c.tests)+len(tests) > table.MaxFilters {
		return fault.Errorf("a condition may have at most %d tests", table.MaxFilters).WithRemedy("list several values in one, as in id IN (1, 2, 3)")
	}
	c.texts, c.tests = append(c.texts, strings.TrimSpace(text)), append(c.tests, tests...)
	return nil
}

// AddPathFilter adds a test that is spelled as in a path, such as region.eq.eu.
func (c *Condition) AddPathFilter(filter string) {
	c.texts, c.pathFilters = append(c.texts, filter), append(c.pathFilters, filter)
}

// Type names the flag's value in the help.
func (c *Condition) Type() string { return "CONDITION" }

// String returns the condition as it was typed.
func (c *Condition) String() string { return strings.Join(c.texts, " AND ") }

// IsEmpty reports whether every row passes, since no condition was given.
func (c *Condition) IsEmpty() bool { return len(c.tests)+len(c.pathFilters) == 0 }

// Predicates binds the condition to one of a table's schemas. A row passes the
// condition if it passes all of the predicates.
func (c *Condition) Predicates(m *iceberg.Metadata, schema *iceberg.Schema) ([]iceberg.Predicate, error) {
	var all []iceberg.Predicate
	for _, filter := range c.pathFilters {
		p, err := m.ParsePredicate(schema, filter)
		if err != nil {
			return nil, err
		}
		all = append(all, p)
	}
	for _, t := range c.tests {
		predicates, err := t.bind(m, schema)
		if err != nil {
			return nil, fault.Wrap(err).In("--where " + excerpt(t.text))
		}
		all = append(all, predicates...)
	}
	return all, nil
}
