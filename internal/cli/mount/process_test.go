package mount

import (
	"runtime"
	"testing"

	"github.com/bergfs/bergfs/internal/base/parallel"
)

func TestSpareProcsAreNotCountedAsProcessors(t *testing.T) {
	before, processors := runtime.GOMAXPROCS(0), parallel.Processors()
	undo := addSpareProcs()
	if procs := runtime.GOMAXPROCS(0); procs <= processors+2 || parallel.Processors() != processors {
		t.Errorf("%d processors became %d, with a GOMAXPROCS of %d", processors, parallel.Processors(), procs)
	}
	if undo(); runtime.GOMAXPROCS(0) != before {
		t.Errorf("GOMAXPROCS was %d and stays %d", before, runtime.GOMAXPROCS(0))
	}
}
