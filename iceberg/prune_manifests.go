package iceberg

import "slices"

// manifests reads the data manifests of list in which a row may match. It returns
// the rows of list that it kept, and by the same positions what read gave.
//
// A summary is of partition values, which only the manifest's own files can show
// to be false. So a sample is read as well, and if any file that was read
// contradicts its partition, no summary is believed.
func (p *pruner) manifests(list []ManifestFile, read func([]ManifestFile) ([]Manifest, error)) ([]ManifestFile, []Manifest, error) {
	sampled, skip := p.sample(list), make([]bool, len(list))
	var kept, skipped []ManifestFile
	for i, m := range list {
		if !m.Deletes {
			p.counts.Manifests.add(m.Length)
		}
		if skip[i] = !sampled[i] && p.excludes(m); skip[i] {
			skipped = append(skipped, m)
		} else {
			kept = append(kept, m)
		}
	}
	manifests, err := read(kept)
	if err != nil || len(skipped) == 0 || !p.anyContradiction(kept, manifests) {
		p.countSkipped(skipped)
		return kept, manifests, err
	}
	rest, err := read(skipped)
	if err != nil {
		return nil, nil, err
	}
	all := make([]Manifest, len(list))
	for i := range all {
		if skip[i] {
			all[i], rest = rest[0], rest[1:]
		} else {
			all[i], manifests = manifests[0], manifests[1:]
		}
	}
	return list, all, nil
}

// excludes reports whether m's summaries rule out every row. Delete manifests all
// stay, because a delete that names its data file applies whatever partition it
// is recorded in.
func (p *pruner) excludes(m ManifestFile) bool {
	return !m.Deletes && slices.ContainsFunc(p.columns, func(c columnFilter) bool { return c.excludes(m) })
}

func (p *pruner) countSkipped(skipped []ManifestFile) {
	for _, m := range skipped {
		p.counts.SkippedManifests.add(m.Length)
		if p.counts.ManifestFiles < 0 || m.AddedFiles < 0 || m.ExistingFiles < 0 {
			p.counts.ManifestFiles = -1
		} else {
			p.counts.ManifestFiles += m.AddedFiles + m.ExistingFiles
		}
	}
}

// sample picks, by position, the manifests to read whatever their summaries say:
// for each spec the oldest, the newest, and those that a predicate misses most
// narrowly. It depends on nothing but the list and the filter.
func (p *pruner) sample(list []ManifestFile) map[int]bool {
	if len(p.columns) == 0 {
		return nil
	}
	bySpec := map[*PartitionSpec][]int{}
	for i, m := range list {
		if !m.Deletes && (m.AddedFiles != 0 || m.ExistingFiles != 0) {
			bySpec[m.Spec] = append(bySpec[m.Spec], i)
		}
	}
	sampled := map[int]bool{}
	for spec, positions := range bySpec {
		oldest, newest := positions[0], positions[0]
		for _, i := range positions {
			if list[i].Seq <= list[oldest].Seq { // Version 1 has no numbers, and lists the newest first.
				oldest = i
			}
			if list[i].Seq > list[newest].Seq {
				newest = i
			}
		}
		sampled[oldest], sampled[newest] = true, true
		for c := range p.columns {
			for field := range spec.Fields {
				for _, i := range p.columns[c].nearestMisses(list, positions, field) {
					sampled[i] = true
				}
			}
		}
	}
	return sampled
}

// nearestMisses returns, of the manifests at positions whose summaries of a field
// fail the predicate, the one nearest below its value and the one nearest above.
func (c *columnFilter) nearestMisses(list []ManifestFile, positions []int, field int) (nearest []int) {
	f := &list[positions[0]].Spec.Fields[field]
	if !c.isSourceOf(f) || f.Transform.Kind == Bucket || len(c.Values) == 0 {
		return nil
	}
	var (
		before, after   int
		highest, lowest any
	)
	for _, i := range positions {
		if field >= len(list[i].Partitions) {
			continue
		}
		r, ok := c.summary(f, list[i].Partitions[field])
		if !ok {
			continue
		}
		if r = c.sourceRange(f, r); c.Test(r) != MatchNone {
			continue
		}
		switch r.Lower, r.Upper = c.transformBounds(r.Lower, r.Upper); {
		case atMost(r.Upper, c.Values[0]):
			if highest == nil || below(highest, r.Upper) {
				before, highest = i, r.Upper
			}
		case lowest == nil || below(r.Lower, lowest):
			after, lowest = i, r.Lower
		}
	}
	if highest != nil {
		nearest = append(nearest, before)
	}
	if lowest != nil {
		nearest = append(nearest, after)
	}
	return nearest
}

func (p *pruner) anyContradiction(list []ManifestFile, manifests []Manifest) bool {
	for i := range list {
		for c := range p.columns {
			if !list[i].Deletes && p.columns[c].contradiction(list[i], manifests[i].Entries) != "" {
				return true
			}
		}
	}
	return false
}
