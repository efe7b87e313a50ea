package iceberg

import (
	"encoding/json"
	"testing"
)

func FuzzBound(f *testing.F) {
	for name := range typeNames {
		f.Add(name, []byte{1, 0, 0, 0x80})
		f.Add(name, []byte{1, 0, 0, 0, 0, 0, 0xf0, 0x7f})
	}
	f.Fuzz(func(t *testing.T, name string, bound []byte) {
		typ, err := parseType(name)
		if err != nil {
			return
		}
		if v, ok := DecodeBound(typ, bound); ok {
			if text := AppendJSON(nil, typ, v); !json.Valid(text) {
				t.Errorf("the %v %x is spelled %s", typ, bound, text)
			}
		}
	})
}
