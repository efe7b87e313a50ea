package explorer

import (
	"maps"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/bergfs/bergfs/internal/base/secret"
)

// maxText is the most bytes of a value or a property that the page gets.
const maxText = 2000

func shorten(text string) string { return shortenTo(maxText, text) }

func shortenTo(limit int, text string) string {
	if len(text) <= limit {
		return text
	}
	end := limit
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + "…"
}

// properties sorts a map into pairs, without secrets.
func properties(m map[string]string) [][2]string {
	pairs := make([][2]string, 0, len(m))
	for _, name := range slices.Sorted(maps.Keys(m)) {
		pairs = append(pairs, [2]string{name, shorten(secret.Redact(name, m[name]))})
	}
	return pairs
}

func formatID(id int64) string { return strconv.FormatInt(id, 10) }
