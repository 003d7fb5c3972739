package record

import (
	"os"
	"testing"

	"example.com/installer/test/cluster"
)

func TestMain(m *testing.M) { os.Exit(cluster.Main(m)) }
