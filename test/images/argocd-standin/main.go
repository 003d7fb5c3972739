// Argocd-standin takes the place of every image in Argo CD's install manifest.
// It does what the manifest's pods depend on, chosen by the name it is run under.
package main

import (
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// ports are those that each server declares or is probed on.
var ports = map[string][]string{
	"argocd-application-controller":    {"8082"},
	"argocd-applicationset-controller": {"7000", "8080"},
	"argocd-dex":                       {"5556", "5557", "5558"},
	"argocd-notifications":             {"9001"},
	"argocd-repo-server":               {"8081", "8084"},
	"argocd-server":                    {"8080", "8083"},
	"redis-server":                     {"6379"},
}

func main() {
	if err := run(os.Args); err != nil {
		log.Fatal(err)
	}
}

func run(command []string) error {
	if len(command) == 0 {
		return errors.New("empty command")
	}
	name, args := filepath.Base(command[0]), command[1:]
	switch {
	case name == "entrypoint" && len(args) > 0 && !strings.HasPrefix(args[0], "-"):
		return run(args)
	case name == "entrypoint": // only flags, as the Redis image takes them
		return serve(ports["redis-server"])
	case name == "argocd" && slices.Equal(args, []string{"admin", "redis-initial-password"}):
		return createRedisPassword()
	case name == "sh":
		return shell(args)
	case name == "cp":
		return copyFile(args)
	case name == "ln":
		return link(args)
	case ports[name] != nil:
		return serve(ports[name])
	default:
		return fmt.Errorf("no stand-in for %q", command)
	}
}

func serve(ports []string) error {
	http.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	failed := make(chan error)
	for _, port := range ports {
		go func() { failed <- http.ListenAndServe(":"+port, nil) }()
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT)
	select {
	case err := <-failed:
		return err
	case <-stop:
		return nil
	}
}
