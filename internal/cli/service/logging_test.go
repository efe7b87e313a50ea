package service

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/bergfs/bergfs/internal/base/terminal"
)

func TestLogIsInertAndHoldsNoSecret(t *testing.T) {
	for _, asJSON := range []bool{false, true} {
		for _, text := range []string{"\x1b[2J", "a\nlevel=ERROR", "\r", "\x7f", "\u009b2J", "\u202e", "\u2028", "\x9b"} {
			var out strings.Builder
			LogSettings{JSON: asJSON}.Logger(&out).Warn(text, "path", text,
				"error", errors.New(text+" https://me:hunter2@host/a?sig=hunter2"))
			line := strings.TrimSuffix(out.String(), "\n")
			if !strings.Contains(line, "host/a") || terminal.Escape(line) != line || strings.Contains(line, "hunter2") {
				t.Errorf("logged %q", line)
			}
			var record struct{ Path string }
			if err := json.Unmarshal([]byte(line), &record); asJSON && (err != nil || record.Path != strings.ToValidUTF8(text, "\ufffd")) {
				t.Errorf("%q reads back as %q, %v", line, record.Path, err)
			}
		}
	}
}
