package s3server

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/bergfs/bergfs/snapshotfs"
)

// Bucket is the name of the only bucket.
const Bucket = "lake"

// Together with the size of a buffer and of a page, these bound the server's memory.
const (
	maxHeaderBytes = 16 << 10
	maxConnections = 2048 // a further one is closed
	maxInFlight    = 256  // a further request waits

	readTimeout  = 20 * time.Second // for a whole request, since none has a body
	writeTimeout = 2 * time.Minute  // for each part of an answer
	idleTimeout  = 2 * time.Minute  // longer than clients keep a connection
)

// Keys are what a client signs its requests with.
type Keys struct{ AccessKeyID, SecretAccessKey string }

// Options configures a [Server].
type Options struct {
	// Keys must both be set, or every S3 request is refused.
	Keys Keys

	// Logger gets each request at the level Debug, and faults of the server itself.
	// The tree logs its own failures. It may be nil.
	Logger *slog.Logger

	// TLS, if not nil, holds the certificate with which to serve HTTPS.
	TLS *tls.Config
}

// A Server serves one tree.
type Server struct {
	tree      *snapshotfs.Tree
	keys      Keys
	log       *slog.Logger
	indexPath string
	http      *http.Server
	useTLS    bool

	connections atomic.Int64
	inFlight    chan struct{}
	cursors     cursors
	files       openFiles
}

// New returns a server of tree. The caller closes the tree after [Server.Shutdown].
func New(tree *snapshotfs.Tree, opts Options) *Server {
	s := &Server{
		tree:      tree,
		keys:      opts.Keys,
		log:       opts.Logger,
		indexPath: browsePrefix + rand.Text() + "/",
		useTLS:    opts.TLS != nil,
		inFlight:  make(chan struct{}, maxInFlight),
	}
	if s.log == nil {
		s.log = slog.New(slog.DiscardHandler)
	}
	s.http = &http.Server{
		Handler:        http.HandlerFunc(s.handle),
		TLSConfig:      opts.TLS,
		Protocols:      new(http.Protocols),
		MaxHeaderBytes: maxHeaderBytes,
		ReadTimeout:    readTimeout,
		IdleTimeout:    idleTimeout,
		ConnState:      s.countConnection,
		ErrorLog:       slog.NewLogLogger(s.log.Handler(), slog.LevelDebug), // anyone can cause these without end
	}
	s.http.Protocols.SetHTTP1(true) // as S3; with HTTP/2, one connection could hold any number of requests
	return s
}

// IndexPath returns the path of the page for browsers. It is a secret: whoever
// has it can see the metadata of every table.
func (s *Server) IndexPath() string { return s.indexPath }

// Serve answers requests on l, and closes it. It returns nil after [Server.Shutdown].
func (s *Server) Serve(l net.Listener) (err error) {
	if s.useTLS {
		err = s.http.ServeTLS(l, "", "")
	} else {
		err = s.http.Serve(l)
	}
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// Shutdown stops listening and waits for the requests in flight. If ctx ends
// first, it breaks their connections and returns ctx's error.
func (s *Server) Shutdown(ctx context.Context) error {
	err := s.http.Shutdown(ctx)
	if err != nil {
		err = errors.Join(err, s.http.Close())
	}
	s.files.close()
	return err
}

func (s *Server) countConnection(c net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		if s.connections.Add(1) > maxConnections {
			_ = c.SetDeadline(time.Now()) // or closing a TLS connection could wait for the peer
			_ = c.Close()
		}
	case http.StateClosed:
		s.connections.Add(-1)
	}
}

// admit waits for a request's turn, and returns the function that ends it.
func (s *Server) admit(ctx context.Context) (done func(), err error) {
	select {
	case s.inFlight <- struct{}{}:
		return func() { <-s.inFlight }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// allowWrite gives the client writeTimeout to take what is written next. One
// deadline for a whole answer would cut off a large file, or a slow store.
func allowWrite(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout)) // the write fails too
}
