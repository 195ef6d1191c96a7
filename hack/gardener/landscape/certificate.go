package landscape

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"path/filepath"
	"time"
)

// certificate is self-signed, and serves as authority, as every server's certificate, and as the
// one with which kube-apiserver calls gardener-apiserver. Its key also signs tokens.
type certificate struct {
	pem           []byte
	file, keyFile string
}

func newCertificate(dir string) (certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return certificate{}, err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "landscape"},
		DNSNames:              []string{"gardener-apiserver.kube-system.svc"},
		IPAddresses:           []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().Add(24 * time.Hour),
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		BasicConstraintsValid: true,
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return certificate{}, err
	}
	encodedKey, err := x509.MarshalECPrivateKey(key)
	if err != nil {
		return certificate{}, err
	}
	c := certificate{
		pem:     pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}),
		file:    filepath.Join(dir, "tls.crt"),
		keyFile: filepath.Join(dir, "tls.key"),
	}
	return c, writeFiles(dir, map[string]string{
		"tls.crt": string(c.pem),
		"tls.key": string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: encodedKey})),
	})
}
