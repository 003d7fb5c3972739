package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"os"
	"strings"
)

// serve answers 200 on any path. /file and /env let a test see, through the API
// server's pod proxy, what the container sees.
func serve() error {
	mux := http.NewServeMux()
	mux.HandleFunc("/", ok)
	mux.HandleFunc("GET /file", readFile)
	mux.HandleFunc("PUT /file", writeFile)
	mux.HandleFunc("GET /env", readEnv)

	failed := make(chan error)
	for port := range strings.SplitSeq(cmp.Or(os.Getenv("PORTS"), "8080"), ",") {
		address := ":" + strings.TrimSpace(port)
		log.Println("serving on", address)
		go func() { failed <- http.ListenAndServe(address, mux) }()
	}
	return <-failed
}

func ok(w http.ResponseWriter, _ *http.Request) {
	_, _ = fmt.Fprintln(w, "ok")
}

func readFile(w http.ResponseWriter, r *http.Request) {
	data, err := os.ReadFile(r.URL.Query().Get("path"))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		http.Error(w, err.Error(), http.StatusNotFound)
	case err != nil:
		http.Error(w, err.Error(), http.StatusInternalServerError)
	default:
		_, _ = w.Write(data)
	}
}

func writeFile(w http.ResponseWriter, r *http.Request) {
	data, err := io.ReadAll(r.Body)
	if err == nil {
		err = os.WriteFile(r.URL.Query().Get("path"), data, 0o644)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

func readEnv(w http.ResponseWriter, r *http.Request) {
	value, set := os.LookupEnv(r.URL.Query().Get("name"))
	if !set {
		http.Error(w, "not set", http.StatusNotFound)
		return
	}
	_, _ = io.WriteString(w, value)
}
