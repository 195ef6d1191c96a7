package main

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/yaml"
)

const poolCount = 20

func benchWebhook(binary, dir string) error {
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return err
	}
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "tls.crt"), certificate, 0o600), os.WriteFile(filepath.Join(dir, "tls.key"), key, 0o600)); err != nil {
		return err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}

	old, r := shoot{Name: "large", Project: "p", Profile: "CloudProfile", Kubernetes: "1.34.2"}, rand.New(rand.NewPCG(1, 0))
	for range poolCount {
		old.Pools = append(old.Pools, randomPool(r, 3))
	}
	fmt.Print("| Edit | Warnings | Median | p99 | CPU for each |\n|---|---|---|---|---|\n")
	for _, c := range []struct {
		name string
		edit func(*shoot)
	}{
		{"A higher maximum", func(s *shoot) { s.Pools[0].Maximum++ }},
		{"One machine type", func(s *shoot) { s.Pools[0].Type = "other" }},
		{"A minor version, which rolls all pools", func(s *shoot) { s.Kubernetes = "1.35.0" }},
	} {
		edited := old
		edited.Pools = slices.Clone(old.Pools)
		c.edit(&edited)
		body, err := review(old, edited)
		if err != nil {
			return err
		}
		row, err := measure(binary, dir, client, body)
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %s |\n", c.name, row)
	}
	return nil
}

func review(old, edited shoot) ([]byte, error) {
	request := map[string]any{"uid": "1", "operation": "UPDATE", "kind": map[string]string{"group": "core.gardener.cloud", "kind": "Shoot"}}
	for field, s := range map[string]shoot{"oldObject": old, "object": edited} {
		var text bytes.Buffer
		if err := shootTemplate.Execute(&text, s); err != nil {
			return nil, err
		}
		object, err := yaml.YAMLToJSON(text.Bytes())
		if err != nil {
			return nil, err
		}
		request[field] = json.RawMessage(object)
	}
	return json.Marshal(map[string]any{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
}

// measure sends one review again and again to a new server, over one connection.
func measure(binary, dir string, client *http.Client, body []byte) (string, error) {
	server := exec.Command(binary, "webhook", "--bind-address=127.0.0.1:0", "--log-format=json",
		"--tls-cert-file="+filepath.Join(dir, "tls.crt"), "--tls-private-key-file="+filepath.Join(dir, "tls.key"))
	log, err := server.StderrPipe()
	if err != nil {
		return "", err
	}
	if err := server.Start(); err != nil {
		return "", err
	}
	defer server.Process.Kill()
	var started struct{ Address string }
	if line, _ := bufio.NewReader(log).ReadBytes('\n'); json.Unmarshal(line, &started) != nil {
		return "", fmt.Errorf("the webhook did not start: %s", line)
	}

	var times []time.Duration
	var reply []byte
	for range *reviewCount {
		began := time.Now()
		response, err := client.Post("https://"+started.Address+"/webhooks/shoots", "application/json", bytes.NewReader(body))
		if err != nil {
			return "", err
		}
		reply, err = io.ReadAll(response.Body)
		if err := errors.Join(err, response.Body.Close()); err != nil || response.StatusCode != http.StatusOK {
			return "", fmt.Errorf("%s: %s: %v", response.Status, reply, err)
		}
		times = append(times, time.Since(began))
	}
	var answer struct{ Response struct{ Warnings []string } }
	if err := errors.Join(json.Unmarshal(reply, &answer), server.Process.Signal(syscall.SIGTERM), server.Wait()); err != nil {
		return "", err
	}
	slices.Sort(times)
	cpu, _ := usage(server)
	ms := func(d time.Duration) float64 { return d.Seconds() * 1000 }
	return fmt.Sprintf("%d | %.1f ms | %.1f ms | %.1f ms", len(answer.Response.Warnings),
		ms(times[len(times)/2]), ms(times[len(times)*99/100]), ms(cpu)/float64(len(times))), nil
}
