// Registry serves published images, read-only. It runs on the node, so that
// pods with imagePullPolicy: Always start too.
//
//	registry ADDRESS FOLDER
package main

import (
	"log"
	"net/http"
	"os"
	"path"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: registry ADDRESS FOLDER")
	}
	files := http.FileServer(http.Dir(os.Args[2]))
	http.HandleFunc("GET /v2/", func(w http.ResponseWriter, r *http.Request) {
		if path.Base(path.Dir(r.URL.Path)) == "manifests" {
			w.Header().Set("Content-Type", "application/vnd.oci.image.manifest.v1+json")
		}
		files.ServeHTTP(w, r)
	})
	log.Fatal(http.ListenAndServe(os.Args[1], nil))
}
