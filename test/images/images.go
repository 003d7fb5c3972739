// Package images builds container images from the Go programs below this
// folder, so that tests pull nothing.
package images

import (
	"archive/tar"
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"
)

// Spec describes an image that holds one static program.
type Spec struct {
	// Program is a folder below test/images, such as "app".
	Program string
	// Entrypoint is the program's absolute path in the image.
	Entrypoint string
	// Aliases are further absolute paths of the same program.
	Aliases []string
}

// The images that the test cluster knows.
var (
	App   = Spec{Program: "app", Entrypoint: "/app"}
	Pause = Spec{Program: "pause", Entrypoint: "/pause"}
	// ArgoCDStandin has every command that Argo CD's install manifest names.
	ArgoCDStandin = Spec{
		Program:    "argocd-standin",
		Entrypoint: "/usr/local/bin/entrypoint",
		Aliases: []string{
			"/bin/cp", "/bin/ln", "/bin/sh",
			"/usr/local/bin/argocd",
			"/usr/local/bin/argocd-application-controller",
			"/usr/local/bin/argocd-applicationset-controller",
			"/usr/local/bin/argocd-notifications",
			"/usr/local/bin/argocd-repo-server",
			"/usr/local/bin/argocd-server",
		},
	}
)

// Build compiles the program and packs it. The same source gives the same
// digest. The caller removes the scratch folder dir.
func Build(ctx context.Context, dir string, spec Spec) (*Image, error) {
	binary := filepath.Join(dir, spec.Program)
	if err := Compile(ctx, spec.Program, binary); err != nil {
		return nil, err
	}
	program, err := os.ReadFile(binary)
	if err != nil {
		return nil, err
	}
	layer, err := pack(spec, program)
	if err != nil {
		return nil, fmt.Errorf("packing %s: %w", spec.Program, err)
	}
	return newImage(spec.Entrypoint, layer)
}

// Compile writes a static Linux build of a program below test/images to output.
func Compile(ctx context.Context, program, output string) error {
	_, source, _, _ := runtime.Caller(0) // tests may have left their working folder
	cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", output, "./"+program)
	cmd.Dir = filepath.Dir(source)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOTMPDIR="+filepath.Dir(output))
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("compiling %s: %w\n%s", program, err, out)
	}
	return nil
}

func pack(spec Spec, program []byte) ([]byte, error) {
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	relative := func(name string) string { return strings.TrimPrefix(path.Clean(name), "/") }
	if err := addFile(archive, relative(spec.Entrypoint), program); err != nil {
		return nil, err
	}
	headers := []tar.Header{{Typeflag: tar.TypeDir, Name: "tmp/", Mode: 0o1777}}
	for _, alias := range spec.Aliases {
		headers = append(headers, tar.Header{Typeflag: tar.TypeSymlink, Name: relative(alias), Linkname: spec.Entrypoint, Mode: 0o777})
	}
	for _, header := range headers {
		if err := archive.WriteHeader(&header); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return layer.Bytes(), err
}

func addFile(archive *tar.Writer, name string, data []byte) error {
	if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(data))}); err != nil {
		return err
	}
	_, err := archive.Write(data)
	return err
}
