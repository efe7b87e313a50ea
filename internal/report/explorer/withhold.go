package explorer

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/bergfs/bergfs/internal/base/secret"
)

// A withholder takes values of the table's rows out of parts: bounds, partition
// values, and the paths and messages that may spell them. It changes only copies,
// since parts share memory with surveys that are kept.
type withholder struct {
	files map[string]int // numbers stand for paths, because a hash of one could be guessed
}

const withheldMessage = "The message is left out, since it may name a file of this encrypted table; `bergfs check` shows what is wrong."

// counterPattern matches the entries of a summary that count. Others, such as
// partitions.region=eu, may hold anything.
var counterPattern = regexp.MustCompile(`^(added|deleted|removed|total|changed)(-[a-z]+)+=[0-9]+$`)

func (w withholder) part(data any, err error) (any, error) {
	if err != nil {
		err = errors.New(withheldMessage) //nolint:staticcheck // the page shows it as a sentence
	}
	switch part := data.(type) {
	case overview:
		part.Withheld = true
		return part, err
	case *snapshot:
		return w.snapshot(*part), err
	case *page:
		if part != nil {
			return &page{Files: mapped(part.Files, w.file), More: part.More}, err
		}
	}
	return data, err
}

func (w withholder) snapshot(s snapshot) snapshot {
	counters := [][2]string{}
	for _, pair := range s.Summary {
		if counterPattern.MatchString(pair[0] + "=" + pair[1]) {
			counters = append(counters, pair)
		}
	}
	s.Summary = counters
	s.Warnings = mapped(s.Warnings, func(string) string { return withheldMessage })
	s.Manifests.Items = mapped(s.Manifests.Items, func(m manifest) manifest {
		m.Ranges = nil
		return m
	})
	if s.Change != nil {
		s.Change = new(*s.Change)
		s.Change.AddedFiles, s.Change.RemovedFiles = w.links(s.Change.AddedFiles), w.links(s.Change.RemovedFiles)
	}
	if s.Health != nil {
		s.Health = new(*s.Health)
		s.Health.Partitions.Items = mapped(s.Health.Partitions.Items, func(p *partitionTally) *partitionTally {
			return &partitionTally{Partition: masked(p.Partition), Spec: p.Spec, tally: p.tally}
		})
	}
	return s
}

func (w withholder) file(f file) file {
	f.Path, f.Name, f.Search, f.Partition, f.Stats = w.path(f.Path), "", "", masked(f.Partition), list[stats]{}
	if f.Links != nil {
		f.Links = new(w.links(*f.Links))
	}
	return f
}

func (w withholder) links(l list[link]) list[link] {
	l.Items = mapped(l.Items, func(l link) link {
		l.Path = w.path(l.Path)
		return l
	})
	return l
}

func (w withholder) path(location string) string {
	if w.files[location] == 0 {
		w.files[location] = len(w.files) + 1
	}
	return fmt.Sprintf("%s/file-%d", secret.Mask, w.files[location])
}

func masked(values []namedValue) []namedValue {
	return mapped(values, func(v namedValue) namedValue { return namedValue{v.Name, new(secret.Mask)} })
}

func mapped[T any](items []T, change func(T) T) []T {
	out := make([]T, len(items))
	for i, item := range items {
		out[i] = change(item)
	}
	return out
}
