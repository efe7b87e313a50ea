package explorer

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"io/fs"
	"strings"
	"sync"
)

//go:embed web
var web embed.FS

// partsMark is where in the page a bundle's parts go.
const partsMark = "<!-- parts -->"

// Page returns explorer.html. The caller must not modify it.
var Page = sync.OnceValue(func() []byte {
	// The scripts share one scope. Nothing in them runs before start does.
	script := "\n'use strict';\n" + join("web/*.js") + "start();\n"
	style := "\n" + join("web/*.css")
	// Should text from a table ever be taken for markup, it can neither run nor fetch.
	policy := fmt.Sprintf("default-src 'none'; script-src 'self' file: %s; style-src %s; img-src data:; base-uri 'none'; form-action 'none'",
		hashSource(script), hashSource(style))
	return []byte(strings.NewReplacer("{{version}}", pageVersion(), "{{policy}}", policy, "{{style}}", style, "{{script}}", script).Replace(join("web/page.html")))
})

// pageVersion changes with the page's sources. By it, a page from a browser's cache finds that bergfs was upgraded.
var pageVersion = sync.OnceValue(func() string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(join("web/*")))) })

// join concatenates embedded files, which cannot fail to be read.
func join(pattern string) string {
	var all strings.Builder
	names, _ := fs.Glob(web, pattern)
	for _, name := range names {
		text, _ := web.ReadFile(name)
		all.Write(text)
	}
	// A browser hashes the text after turning a checkout's CRLF into LF.
	return strings.ReplaceAll(all.String(), "\r\n", "\n")
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
