package main

import (
	"crypto/tls"
	"encoding/json"
	"log"
	"net/http"
)

// serveTLS reads the certificate for each handshake, so a renewed one is served
// as soon as the kubelet has written it.
func serveTLS(mux *http.ServeMux) error {
	load := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair("/tls/tls.crt", "/tls/tls.key")
		return &pair, err
	}
	if _, err := load(nil); err != nil {
		return err
	}
	mux.HandleFunc("/healthz", ok)
	server := http.Server{Addr: ":8443", Handler: mux, TLSConfig: &tls.Config{GetCertificate: load}}
	log.Println("serving TLS on", server.Addr)
	return server.ListenAndServeTLS("", "")
}

type object = map[string]any

func reply(w http.ResponseWriter, code int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	if err := json.NewEncoder(w).Encode(body); err != nil {
		log.Println("replying:", err)
	}
}
