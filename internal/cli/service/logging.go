package service

import (
	"io"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/internal/base/secret"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/output"
)

// LogSettings say what a service logs, and how.
type LogSettings struct {
	Level slog.Level
	JSON  bool
}

// DefaultLogLevel leaves the log of a healthy service empty.
const DefaultLogLevel = slog.LevelWarn

func (s *LogSettings) addFlags(cmd *cobra.Command) {
	command.AddChoice(cmd, &s.Level, "log-level", strings.ToLower(DefaultLogLevel.String()), "the least severe records to log",
		map[string]slog.Level{"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError})
	command.AddChoice(cmd, &s.JSON, "log-format", "text", "how to write each line of the log", map[string]bool{"text": false, "json": true})
}

// Logger returns a logger that writes to w.
func (s LogSettings) Logger(w io.Writer) *slog.Logger {
	opts := &slog.HandlerOptions{Level: s.Level, ReplaceAttr: redactAttr}
	if s.JSON {
		return slog.New(slog.NewJSONHandler(escapingWriter{w}, opts))
	}
	return slog.New(slog.NewTextHandler(escapingWriter{w}, opts))
}

// redactAttr is a second line of defence: errors are meant to hold no secret,
// but may quote a location that a table's writer signed.
func redactAttr(_ []string, a slog.Attr) slog.Attr {
	switch v := a.Value.Any().(type) {
	case string:
		return slog.String(a.Key, secret.Redact(a.Key, v))
	case error:
		return slog.String(a.Key, secret.Redact(a.Key, v.Error()))
	}
	return a
}

// An escapingWriter escapes the control characters that slog lets through. It
// relies on slog writing each record whole.
type escapingWriter struct{ w io.Writer }

func (w escapingWriter) Write(record []byte) (int, error) {
	if _, err := w.w.Write(output.EscapeJSON(record)); err != nil {
		return 0, err
	}
	return len(record), nil
}
