package warehouse

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"os"

	"github.com/despatchfeed/despatch/internal/plain"
)

// readAuthorities reads a source's ca_file, afresh for each query. With no file it returns nil.
func readAuthorities(path string) (*x509.CertPool, error) {
	if path == "" {
		return nil, nil
	}
	saved, err := os.ReadFile(path)
	if err == nil {
		saved, err = io.ReadAll(plain.Decode(bytes.NewReader(saved)))
	}
	if err != nil {
		return nil, fmt.Errorf("ca_file cannot be read: %w; check its name and permissions", err)
	}
	authorities := x509.NewCertPool()
	if !authorities.AppendCertsFromPEM(saved) {
		return nil, fmt.Errorf("ca_file %s holds no certificate; it must be in PEM form, with a line -----BEGIN CERTIFICATE-----", path)
	}
	return authorities, nil
}

// verifiedBy demands a certificate for host from one of the authorities. It keeps any client certificate that the URL gave.
func verifiedBy(authorities *x509.CertPool, host string, fromURL *tls.Config) *tls.Config {
	verified := &tls.Config{RootCAs: authorities, ServerName: host, MinVersion: tls.VersionTLS12}
	if fromURL != nil {
		verified.Certificates, verified.NextProtos = fromURL.Certificates, fromURL.NextProtos
	}
	return verified
}
