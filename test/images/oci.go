package images

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

const mediaTypePrefix = "application/vnd.oci.image."

// Image is an OCI image of one layer, uncompressed because that loads fastest.
type Image struct {
	manifest, config, layer []byte
}

type object = map[string]any

func newImage(entrypoint string, layer []byte) (*Image, error) {
	config, err := json.Marshal(object{
		"os":           "linux",
		"architecture": runtime.GOARCH,
		// A numeric user lets pods say runAsNonRoot without naming one.
		"config": object{"Entrypoint": []string{entrypoint}, "Env": []string{"PATH=/usr/local/bin:/bin"}, "User": "65532"},
		"rootfs": object{"type": "layers", "diff_ids": []string{digest(layer)}},
	})
	if err != nil {
		return nil, err
	}
	manifest, err := json.Marshal(object{
		"schemaVersion": 2,
		"mediaType":     mediaTypePrefix + "manifest.v1+json",
		"config":        describe("config.v1+json", config),
		"layers":        []object{describe("layer.v1.tar", layer)},
	})
	return &Image{manifest: manifest, config: config, layer: layer}, err
}

// Archive returns the image as a tar file in OCI layout, named ref.
func (i *Image) Archive(ref string) ([]byte, error) {
	entry := describe("manifest.v1+json", i.manifest)
	entry["annotations"] = object{"io.containerd.image.name": ref}
	index, err := json.Marshal(object{"schemaVersion": 2, "manifests": []object{entry}})
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{"index.json": index, "oci-layout": []byte(`{"imageLayoutVersion":"1.0.0"}`)}
	for _, blob := range [][]byte{i.manifest, i.config, i.layer} {
		files["blobs/"+strings.Replace(digest(blob), ":", "/", 1)] = blob
	}
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for name, data := range files {
		if err := addFile(archive, name, data); err != nil {
			return nil, err
		}
	}
	err = archive.Close()
	return out.Bytes(), err
}

// Publish stores the image below root, where the registry program serves it.
func (i *Image) Publish(root, repository, tag string) error {
	files := []struct {
		kind, name string
		data       []byte
	}{
		{"blobs", digest(i.layer), i.layer},
		{"blobs", digest(i.config), i.config},
		{"manifests", digest(i.manifest), i.manifest},
		{"manifests", tag, i.manifest}, // last, so that a tag never leads to missing content
	}
	for _, file := range files {
		if err := replaceFile(filepath.Join(root, "v2", repository, file.kind, file.name), file.data); err != nil {
			return fmt.Errorf("publishing %s:%s: %w", repository, tag, err)
		}
	}
	return nil
}

// replaceFile never shows a reader half a file.
func replaceFile(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(name), ".new-")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err != nil {
		return err
	}
	return os.Rename(file.Name(), name)
}

func describe(kind string, data []byte) object {
	return object{"mediaType": mediaTypePrefix + kind, "size": len(data), "digest": digest(data)}
}

func digest(data []byte) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256(data))
}
