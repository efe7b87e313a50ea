package s3server

// recent is a map that forgets the entries that were put longest ago.
type recent[K comparable, V any] struct{ young, old map[K]V }

func (r *recent[K, V]) get(key K) (V, bool) {
	v, ok := r.young[key]
	if !ok {
		v, ok = r.old[key]
	}
	return v, ok
}

// put keeps at most limit entries, and at least the latest half of that.
func (r *recent[K, V]) put(key K, v V, limit int) {
	if r.young == nil || len(r.young) >= limit/2 {
		r.young, r.old = map[K]V{}, r.young
	}
	r.young[key] = v
}
