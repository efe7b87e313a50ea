package serve

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/service"
)

const loopback = "127.0.0.1"

// listenSettings say where a server listens, and with which certificate.
type listenSettings struct {
	address           service.Address
	certFile, keyFile string
}

func (s *listenSettings) addFlags(cmd *cobra.Command) {
	s.address = loopback + ":9000"
	f := cmd.Flags()
	f.Var(&s.address, "listen", "listen there; a bare PORT is on loopback, and 0 is any free one")
	f.StringVar(&s.certFile, "tls-cert", "", "serve HTTPS with the certificate chain in `FILE`, in PEM")
	f.StringVar(&s.keyFile, "tls-key", "", "read that certificate's private key from `FILE`")
}

// A port is where a server listens.
type port struct {
	net.Listener
	tls *tls.Config // nil for plain HTTP
	url *url.URL    // for clients
}

func (p port) isLoopback() bool { return p.Addr().(*net.TCPAddr).IP.IsLoopback() }

func (s listenSettings) open() (p port, err error) {
	if p.tls, err = s.loadCertificate(); err != nil {
		return p, err
	}
	if p.Listener, err = net.Listen("tcp", string(s.address)); err != nil {
		return p, fault.Wrap(err).WithRemedy("give --listen a free port of this machine, or 0 for any")
	}
	bound := p.Addr().(*net.TCPAddr)
	scheme := "http"
	host, _, _ := net.SplitHostPort(string(s.address)) // the flag has checked it
	if bound.IP.IsUnspecified() {
		host = loopback
	}
	if p.tls != nil {
		scheme, host = "https", certifiedHost(p.tls.Certificates[0].Leaf, host)
	}
	p.url = &url.URL{Scheme: scheme, Host: net.JoinHostPort(host, strconv.Itoa(bound.Port))}
	return p, nil
}

func (s listenSettings) loadCertificate() (*tls.Config, error) {
	if s.certFile == "" && s.keyFile == "" {
		return nil, nil
	}
	if s.certFile == "" || s.keyFile == "" {
		return nil, command.Usagef("--tls-cert and --tls-key go together")
	}
	certFile, err := command.ResolvePath(s.certFile)
	if err != nil {
		return nil, err
	}
	keyFile, err := command.ResolvePath(s.keyFile)
	if err != nil {
		return nil, err
	}
	cert, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fault.Errorf("--tls-cert and --tls-key: %w", err).WithRemedy("give a certificate and its unencrypted key, both in PEM")
	}
	return &tls.Config{Certificates: []tls.Certificate{cert}, MinVersion: tls.VersionTLS12}, nil
}

// certifiedHost returns host, or else a name that clients will accept for cert.
func certifiedHost(cert *x509.Certificate, host string) string {
	if cert == nil || cert.VerifyHostname(host) == nil {
		return host
	}
	for _, name := range cert.DNSNames {
		if !strings.Contains(name, "*") {
			return name
		}
	}
	return host
}
