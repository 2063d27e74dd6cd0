package dbtest

import (
	"io"
	"net"
	"sync"
	"testing"
)

// A Relay stands for the network and the DNS name between a client and its database.
type Relay struct {
	// Host is the relay's own host and port.
	Host string

	mu     sync.Mutex
	target string
	open   []net.Conn
	// flowing is closed unless the relay is frozen.
	flowing chan struct{}
}

// NewRelay leads to the server of a URL, for the length of a test.
func NewRelay(t testing.TB, location string) *Relay {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require(t, err)
	r := &Relay{Host: listener.Addr().String(), target: Host(location), flowing: make(chan struct{})}
	r.Thaw()
	t.Cleanup(func() {
		listener.Close()
		r.Cut()
		r.Thaw()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go r.carry(client)
		}
	}()
	return r
}

func (r *Relay) carry(client net.Conn) {
	defer client.Close()
	r.mu.Lock()
	target := r.target
	r.open = append(r.open, client)
	r.mu.Unlock()
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		defer client.Close()
		r.copy(client, server)
	}()
	r.copy(server, client)
}

// copy holds back the end of a connection too, while the relay is frozen.
func (r *Relay) copy(to io.Writer, from io.Reader) {
	buffer := make([]byte, 32<<10)
	for {
		n, readErr := from.Read(buffer)
		r.mu.Lock()
		flowing := r.flowing
		r.mu.Unlock()
		<-flowing
		if _, err := to.Write(buffer[:n]); err != nil || readErr != nil {
			return
		}
	}
}

// Lead sends new connections to the server of another URL. Those that are open stay as they are.
func (r *Relay) Lead(location string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.target = Host(location)
}

// Cut closes the connections that are open.
func (r *Relay) Cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.open {
		c.Close()
	}
	r.open = nil
}

// Freeze makes the server seem stopped: connections are accepted, and nothing is answered.
func (r *Relay) Freeze() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.flowing = make(chan struct{})
}

// Thaw lets all that was held back through.
func (r *Relay) Thaw() {
	r.mu.Lock()
	defer r.mu.Unlock()
	select {
	case <-r.flowing:
	default:
		close(r.flowing)
	}
}
