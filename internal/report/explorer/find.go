package explorer

import (
	"context"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/report/views"
)

// A found is the part "find": a page of the live files that satisfy a search.
type found struct {
	Hits   []hit `json:"hits"`
	More   bool  `json:"more"`
	Totals tally `json:"totals"`
	// Where is the filters that give the rows which were asked for, if there are such.
	Where []string `json:"where,omitempty"`
	// Invalid says what is wrong with the search. That is no failure of the table.
	Invalid string `json:"invalid,omitempty"`
}

type hit struct {
	link
	Index     int          `json:"index"` // of its manifest
	Partition []namedValue `json:"partition"`
}

// find leaves a search's filters to the planner, so it finds the data files that
// where/ reads, under any spec. Words alone find delete files too.
func (t *Table) find(ctx context.Context, s *iceberg.Snapshot, text string, number int) (*found, error) {
	search := parseSearch(text)
	if search.invalid != "" {
		return &found{Invalid: search.invalid}, nil
	}
	var filter []iceberg.Predicate
	for _, name := range search.filters {
		p, err := t.ParsePredicate(t.SchemaOf(s), name)
		if err != nil {
			return &found{Invalid: err.Error()}, nil
		}
		filter = append(filter, p)
	}
	manifests, err := t.Manifests(ctx, s)
	if err != nil {
		return nil, err
	}
	p, err := t.plan(ctx, s, filter)
	if err != nil {
		return nil, err
	}
	passes := make(map[string]bool, len(p.Tasks))
	for _, task := range p.Tasks {
		passes[task.Data.Path] = true
	}

	out, words := &found{Hits: []hit{}}, wordMatcher{words: search.words, labels: map[string]string{}}
	var entries []*iceberg.Entry
	for index, m := range manifests {
		live := p.entries[m.Path]
		delete(p.entries, m.Path) // A manifest may be listed twice.
		for i := range live {
			e := &live[i]
			if len(filter) > 0 && !passes[e.Path] || !words.match(e) {
				continue
			}
			if len(entries)/pageSize == number {
				out.Hits = append(out.Hits, hit{linkTo(e, m.Name, i), index, partitionOf(e)})
			}
			entries = append(entries, e)
			out.Totals.add(e)
		}
	}
	out.More = len(entries) > (number+1)*pageSize
	out.Where = t.filters(s).ofSearch(search, entries)
	return out, ctx.Err()
}

// A wordMatcher spells each partition once.
type wordMatcher struct {
	words  []string
	labels map[string]string // by partition key
	key    []byte
}

func (m *wordMatcher) match(e *iceberg.Entry) bool {
	if len(m.words) == 0 {
		return true
	}
	m.key = views.AppendPartitionKey(m.key[:0], e)
	label, ok := m.labels[string(m.key)]
	if !ok {
		for _, v := range partitionOf(e) {
			if v.Value != nil {
				label += strings.ToLower(*v.Value) + "\n"
			}
		}
		m.labels[string(m.key)] = label
	}
	name := strings.ToLower(path.Base(e.Path))
	return !slices.ContainsFunc(m.words, func(word string) bool { return !strings.Contains(label, word) && !strings.Contains(name, word) })
}

// ofSearch returns filters for all of a search, or none. A word has one only if
// it is the value of one partition field in every file that was found.
func (w filterWriter) ofSearch(s search, found []*iceberg.Entry) []string {
	filters := s.filters
	for _, word := range s.words {
		filter := w.ofWord(word, found)
		if filter == nil {
			return nil
		}
		filters = slices.Concat(filters, filter)
	}
	return filters
}

func (w filterWriter) ofWord(word string, found []*iceberg.Entry) []string {
	if len(found) == 0 {
		return nil
	}
	for i, v := range found[0].Partition {
		f := found[0].Spec.Fields[i]
		if v == nil || iceberg.IsUnrecorded(v) || !strings.EqualFold(f.Format(v), word) {
			continue
		}
		differs := func(e *iceberg.Entry) bool {
			at := slices.IndexFunc(e.Spec.Fields, func(other iceberg.PartitionField) bool { return other.Name == f.Name })
			return at < 0 || !reflect.DeepEqual(e.Partition[at], v)
		}
		if !slices.ContainsFunc(found, differs) {
			return w.equal(f, v)
		}
	}
	return nil
}
