package fusefs

import (
	"maps"
	"slices"

	"github.com/hanwen/go-fuse/v2/fuse"
)

const (
	pruneSlack = 8    // the table may outgrow its limit by one part in this many
	pruneBatch = 4096 // inodes in one notification
)

// noteGrowth is called with t.mu held, for each new inode.
func (t *inodeTable) noteGrowth() {
	if t.keep > 0 && len(t.byNodeID) > t.keep && t.lastNodeID%uint64(t.keep/pruneSlack+1) == 0 {
		select {
		case t.crowded <- struct{}{}:
		default:
		}
	}
}

// surplus returns the oldest inodes, beyond those to keep.
func (t *inodeTable) surplus() []uint64 {
	t.mu.RLock()
	ids := slices.AppendSeq(make([]uint64, 0, len(t.byNodeID)), maps.Keys(t.byNodeID))
	t.mu.RUnlock()
	slices.Sort(ids)
	return ids[1:max(1, len(ids)-t.keep)] // the first is the root
}

// prune asks the kernel to forget surplus inodes that are not in use, until done
// is closed. By itself it does so only when the whole machine is short of memory.
//
// Before Linux 6.18 the only means is to invalidate names. That waits for the
// directory's lock, which a lookup holds while it waits for us, so a server that
// is killed just then would never end. Such kernels keep their inodes.
func (t *inodeTable) prune(conn *fuse.Server, done <-chan struct{}) {
	for {
		select {
		case <-done:
			return
		case <-t.crowded:
		}
		for batch := range slices.Chunk(t.surplus(), pruneBatch) {
			if conn.PruneNotify(batch) == fuse.ENOSYS {
				return
			}
		}
	}
}
