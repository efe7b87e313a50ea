package resolve

import "github.com/bergfs/bergfs/internal/resolve/project"

// WithPlainTypes returns a Resolver whose files hold variants as JSON text, and
// geometries and geographies as unannotated WKB. Rows are still read, filtered
// and compared in the table's own types.
func (r *Resolver) WithPlainTypes() *Resolver {
	plain := *r
	plain.plain = true
	return &plain
}

// plainTarget returns nil unless plain types change the files of v.
func (v *View) plainTarget() *project.Target {
	target, err := v.target()
	if err != nil {
		return nil // each read reports it
	}
	plain, err := project.NewPlainTarget(v.schema.Fields, v.files.Table.NameMapping)
	if err != nil || plain.Schema.Root.Equal(target.Schema.Root) {
		return nil
	}
	return plain
}

// withServedTypes returns v with the schema of the served files as its target.
func (v *View) withServedTypes() *View {
	if v.plain() == nil {
		return v
	}
	withServedTypes := *v
	withServedTypes.target = func() (*project.Target, error) { return v.plain(), nil }
	return &withServedTypes
}
