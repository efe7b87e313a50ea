package monitor

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/bergfs/bergfs/snapshotfs"
)

// A collector turns one status into metrics at each scrape, so they agree with
// `bergfs status` and cost a reader nothing.
type collector func() snapshotfs.Status

func (c collector) Describe(out chan<- *prometheus.Desc) { prometheus.DescribeByCollect(c, out) }

func (c collector) Collect(out chan<- prometheus.Metric) {
	s := c()
	emit := func(kind prometheus.ValueType, name, help string, value int64, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("bergfs_"+name, help, nil, labels), kind, float64(value))
	}
	counter := func(name, help string, value int64) { emit(prometheus.CounterValue, name+"_total", help, value, nil) }
	gauge := func(name, help string, value int64) { emit(prometheus.GaugeValue, name, help, value, nil) }

	emit(prometheus.GaugeValue, "build_info", "Always 1; the label has the version.", 1, prometheus.Labels{"version": s.Version})
	counter("errors", "Failures to serve a table, a directory or a file.", s.ErrorCount)
	gauge("stale_directories", "Tables and namespaces served from their last known state.", int64(len(s.Stale)))

	counter("opens", "Files opened.", s.Traffic.Opens)
	counter("reads", "Reads that the kernel did not answer by itself.", s.Traffic.Reads)
	counter("read_bytes", "Bytes returned by those reads.", s.Traffic.BytesRead)

	counter("remote_requests", "Requests to object storage, without their retries.", s.Cache.RemoteRequests)
	counter("remote_bytes", "Bytes fetched from object storage.", s.Cache.RemoteBytes)

	gauge("cache_disk_bytes", "Disk space that the cache takes.", s.Cache.DiskBytes)
	gauge("cache_disk_limit_bytes", "The value of --cache-size.", s.Cache.DiskLimit)
	gauge("cache_disk_entries", "Entries in the cache on disk.", int64(s.Cache.DiskEntries))
	gauge("cache_memory_bytes", "The part of the memory budget that is in use.", s.Cache.MemoryBytes)
	gauge("cache_memory_limit_bytes", "The value of --memory.", s.Cache.MemoryLimit)
	gauge("cache_memory_entries", "Entries in the cache in memory.", int64(s.Cache.MemoryEntries))
	counter("cache_block_hits", "Blocks of remote files found in memory or on disk.", s.Cache.BlockHits)
	counter("cache_memo_hits", "Plans, footers and other values found in memory.", s.Cache.MemoHits)
	counter("cache_memo_misses", "Such values that had to be computed.", s.Cache.MemoMisses)
	counter("cache_file_hits", "Built files found on disk.", s.Cache.FileHits)
	counter("cache_file_builds", "Files that had to be built.", s.Cache.FileBuilds)
	counter("cache_damaged", "Times that an entry on disk failed its check.", s.Cache.FileDamaged)
}
