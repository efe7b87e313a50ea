package iceberg

import "encoding/json"

// MetadataLog returns the locations of the earlier metadata files that m
// remembers, oldest first. The files may have been deleted since.
func (m *Metadata) MetadataLog() []string {
	var doc struct {
		Log []struct {
			File string `json:"metadata-file"`
		} `json:"metadata-log"`
	}
	_ = json.Unmarshal(m.JSON, &doc) // The log is optional, so a malformed one is as good as none.
	locations := make([]string, len(doc.Log))
	for i, e := range doc.Log {
		locations[i] = e.File
	}
	return locations
}
