package warehouse

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"
	"testing"
	"time"
)

// selfSigned returns a certificate for an address, which is its own authority, and its PEM.
func selfSigned(address string) (tls.Certificate, string) {
	key := ed25519.NewKeyFromSeed([]byte(rand.Text() + rand.Text())[:ed25519.SeedSize])
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.ParseIP(address)}, IsCA: true, BasicConstraintsValid: true}
	der := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

// behindTLS gives the test's server, which has no TLS, an address that has.
func (d testDatabase) behindTLS(certificate tls.Certificate) testDatabase {
	listener, u := must(net.Listen("tcp", "127.0.0.1:0")), must(url.Parse(d.address))
	d.Cleanup(func() { listener.Close() })
	backend, start := u.Host, map[string]func(client, server net.Conn, secure *tls.Conn){"postgres": startPostgresTLS, "mariadb": startMySQLTLS}[d.kind]
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go func() {
				server := must(net.Dial("tcp", backend))
				secure := tls.Server(client, &tls.Config{Certificates: []tls.Certificate{certificate}})
				defer server.Close()
				defer secure.Close()
				start(client, server, secure)
				go func() { _, _ = io.Copy(secure, server) }()
				_, _ = io.Copy(server, secure)
			}()
		}
	}()
	u.Host = listener.Addr().String()
	d.address = u.String()
	return d
}

// In these two, an error shows as the driver's failure to connect.
func startPostgresTLS(client, _ net.Conn, _ *tls.Conn) {
	_, _ = io.CopyN(io.Discard, client, 8)
	_, _ = client.Write([]byte("S"))
}

func startMySQLTLS(client, server net.Conn, secure *tls.Conn) {
	const sequence, tlsFlag = 3, 0x08 // the place of a packet's number, and a bit of the second byte of the capabilities
	relay := func(to io.Writer, from io.Reader, change func(packet []byte)) {
		packet := make([]byte, 4)
		if _, err := io.ReadFull(from, packet); err == nil {
			packet = append(packet, make([]byte, int(packet[0])|int(packet[1])<<8)...)
			_, _ = io.ReadFull(from, packet[4:])
			change(packet)
			_, _ = to.Write(packet)
		}
	}
	relay(client, server, func(greeting []byte) { greeting[5+strings.IndexByte(string(greeting[5:]), 0)+15] |= tlsFlag })
	relay(io.Discard, client, func([]byte) {}) // The server does not see the request for TLS, so it counts one packet fewer.
	relay(server, secure, func(login []byte) { login[sequence]--; login[5] &^= tlsFlag })
	if secure.ConnectionState().HandshakeComplete {
		relay(secure, server, func(answer []byte) { answer[sequence]++ })
	}
}

func TestCAFileDemandsACertificateForTheHostFromThatAuthority(t *testing.T) {
	onDatabases(t, "postgres mariadb", func(d testDatabase) {
		d.fill("text", "date", dated("12-03")...)
		right, rightPEM := selfSigned("127.0.0.1")
		otherHost, otherPEM := selfSigned("127.0.0.2")
		withCA := func(d testDatabase, text string) *Source {
			return d.source(daysQuery, fmt.Sprintf("ca_file: %q", save(d.T, d.TempDir(), "ca.pem", text, evening)))
		}
		secured, read := d.behindTLS(right), gives(dpd(1, "12-03 23:59"))

		read.from(d, withCA(secured, rightPEM), day)
		read.from(d, withCA(secured, "\uFEFF"+strings.ReplaceAll(rightPEM+otherPEM, "\n", "\r\n")), day)
		gives().andError("set the source's ca_file").from(d, withCA(secured, otherPEM), day)
		gives().andError("not 127.0.0.1").from(d, withCA(d.behindTLS(otherHost), otherPEM), day)
		gives().andError("holds no certificate").from(d, withCA(secured, "not PEM"), day)
		gives().andError("ca_file cannot be read").from(d, secured.source(daysQuery, "ca_file: absent.pem"), day)

		// Neither driver may fall back to plain text.
		d.address = strings.Split(d.address, "?")[0] + map[string]string{"postgres": "?sslmode=prefer", "mariadb": "?tls=preferred"}[d.kind]
		read.from(d, d.source(daysQuery, ""), day)
		gives().andError("TLS").from(d, withCA(d, rightPEM), day)
	})
}
