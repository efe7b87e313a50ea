package iceberg

type manifestIdentity struct {
	path string
	seq  int64 // entries inherit it, and it decides which deletes apply
}

func identifyManifest(m ManifestFile) manifestIdentity { return manifestIdentity{m.Path, m.Seq} }

// A fileIdentity is equal for entries that hold, or delete, the same rows.
type fileIdentity struct {
	path, partition, referenced string
	seq, offset, rows, size     int64
}

func identifyFile(e *Entry) fileIdentity {
	id := fileIdentity{path: e.Path, partition: string(appendPartitionKey(nil, e)), seq: e.Seq, rows: e.RecordCount, size: e.SizeBytes}
	if e.Delete != nil {
		id.referenced, id.offset = e.Delete.ReferencedPath, e.Delete.ContentOffset
	}
	return id
}

// An overlap compares two multisets.
type overlap[T any] struct {
	own    [2][]T // what each has beyond the other
	shared []T    // as the second has them
}

func overlapOf[T any, K comparable](a, b []T, key func(T) K) overlap[T] {
	var own [2][]T
	unmatched := make(map[K]int, len(a))
	for _, item := range a {
		unmatched[key(item)]++
	}
	shared := make([]T, 0, min(len(a), len(b)))
	for _, item := range b {
		if k := key(item); unmatched[k] > 0 {
			unmatched[k]--
			shared = append(shared, item)
		} else {
			own[1] = append(own[1], item)
		}
	}
	for _, item := range a {
		if k := key(item); unmatched[k] > 0 {
			unmatched[k]--
			own[0] = append(own[0], item)
		}
	}
	return overlap[T]{own, shared}
}
