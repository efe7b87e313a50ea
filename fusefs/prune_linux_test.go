package fusefs

import (
	"fmt"
	"io"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestSurplusIsTheOldestInodes(t *testing.T) {
	table := newInodeTable(dirOf("root", 0, nil))
	table.keep = 3
	var ids []uint64
	for i := range 5 {
		if i == 2 && (len(table.crowded) > 0 || len(table.surplus()) > 0) {
			t.Error("crowded within its limit")
		}
		ids = append(ids, table.addFile(t.Context(), &fakeFile{named: named(fmt.Sprint(i))}).nodeID)
	}
	if got := table.surplus(); !slices.Equal(got, ids[:2]) || len(table.crowded) == 0 {
		t.Errorf("surplus %v of %v, with %d signals", got, ids, len(table.crowded))
	}
}

func TestKernelForgetsUnusedInodes(t *testing.T) {
	var system unix.Utsname
	var release [2]int
	must(t, unix.Uname(&system))
	_, err := fmt.Sscanf(unix.ByteSliceToString(system.Release[:]), "%d.%d", &release[0], &release[1])
	must(t, err)
	prunes := slices.Compare(release[:], []int{6, 18}) >= 0

	m := mount(t)
	held := m.open("endless/held")
	for i := range 2 * testInodes {
		m.stat(fmt.Sprint("endless/", i))
	}
	// The first of them has to be looked up again.
	before := m.count("endless.lookup")
	for deadline := time.Now().Add(time.Minute); prunes && m.count("endless.lookup") == before; time.Sleep(5 * time.Millisecond) {
		if m.stat("endless/0"); time.Now().After(deadline) {
			t.Fatal("the kernel still knows the oldest file")
		}
	}
	if got, err := io.ReadAll(held); err != nil || !slices.Equal(got, content) {
		t.Errorf("the open file gave %d bytes, %v", len(got), err)
	}
}
