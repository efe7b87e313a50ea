package output

import (
	"io"
	"sync"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/bergfs/bergfs/internal/base/terminal"
)

// progressInterval is the least time between two plain lines of progress.
const progressInterval = 5 * time.Second

// A Progress shows how far some work has come: as a bar on a terminal, and
// elsewhere as a line now and then. It is safe for parallel use.
type Progress struct {
	w      io.Writer
	total  int64
	format func(int64) string

	bars *mpb.Progress // nil without a terminal
	bar  *mpb.Bar

	mu      sync.Mutex
	done    int64
	printed time.Time
}

// NewProgress starts to show progress towards total. The caller stops it.
func NewProgress(w io.Writer, total int64, format func(int64) string) *Progress {
	p := &Progress{w: w, total: total, format: format, printed: time.Now()}
	if terminal.Is(w) {
		p.startBar()
	}
	return p
}

func (p *Progress) startBar() {
	p.bars = mpb.New(mpb.WithOutput(p.w), mpb.WithWidth(40))
	p.bar = p.bars.AddBar(p.total, mpb.BarRemoveOnComplete(),
		mpb.AppendDecorators(decor.Any(func(s decor.Statistics) string { return p.describe(s.Current) })))
}

// Aside takes the bar away while print writes to the terminal. No other call may run meanwhile.
func (p *Progress) Aside(print func() error) error {
	if p.bar != nil {
		done := p.bar.Current()
		p.Stop()
		defer func() {
			p.startBar()
			p.bar.SetCurrent(done)
		}()
	}
	return print()
}

func (p *Progress) describe(done int64) string { return p.format(done) + " of " + p.format(p.total) }

// Add counts n more units of work as done.
func (p *Progress) Add(n int64) {
	if p.bar != nil {
		p.bar.IncrInt64(n)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.done += n; time.Since(p.printed) >= progressInterval {
		p.printed = time.Now()
		Linef(p.w, "%s", p.describe(p.done))
	}
}

// Stop takes the bar away, whether or not the work is complete.
func (p *Progress) Stop() {
	if p.bar != nil {
		p.bar.Abort(true)
		p.bars.Wait()
	}
}
