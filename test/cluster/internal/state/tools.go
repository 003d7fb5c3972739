package state

import (
	"os"
	"os/exec"
	"path/filepath"
)

// toolsDir is where hack/tools.sh installs. It is fixed at start, since tests may change HOME.
var toolsDir = func() string {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = "/var/cache"
	}
	return filepath.Join(cache, "installer", "tools", "bin")
}()

// SearchPath is PATH for the cluster's programs: the installed tools come first.
func SearchPath() string {
	return toolsDir + ":" + os.Getenv("PATH") + ":/usr/sbin:/sbin"
}

// Tool returns the path of a program on SearchPath, or its bare name if there is none.
func Tool(name string) string {
	for _, dir := range filepath.SplitList(SearchPath()) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path
		}
	}
	return name
}
