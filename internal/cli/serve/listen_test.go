package serve

import (
	"crypto/x509"
	"net"
	"testing"
)

func TestCertifiedHost(t *testing.T) {
	cert := &x509.Certificate{DNSNames: []string{"*.example.com", "lake.example.com"}, IPAddresses: []net.IP{net.IPv6loopback}}
	for host, want := range map[string]string{"::1": "::1", "a.example.com": "a.example.com", loopback: "lake.example.com"} {
		if got := certifiedHost(cert, host); got != want {
			t.Errorf("%s is printed as %s, want %s", host, got, want)
		}
	}
}
